// Secrets in config files, SQL and prose, where something other than `name = value` says what they are.
import { isStopWord } from "../stop-words.ts"
import {
  following,
  lazyPattern,
  NAME_END,
  NEW_LINE,
  QUOTE,
  RANDOM,
  REDACTED,
  type Rule,
  rule,
  SECRET_NAME,
  SHORT_WORD,
  WORD,
  WORD_START,
} from "./rule.ts"
import { couldBePassword, isPlaceholder, isQuotedSecret, looksRandom } from "./secret-values.ts"

const { raw } = String

const SPACE = raw`(?:\s|\\{1,4}[nrt])`
const LINE_END = raw`${QUOTE}?[ \t]{0,40}(?:${NEW_LINE}|$)`
const BASE64 = raw`[A-Za-z\d+/]{16,}={0,2}`

const isPassword = (word: string): boolean => couldBePassword(word) || looksRandom(word, 6)

/** A field's name, and what gives it its value, in JSON, YAML, HCL, XML's attributes or a flag. */
const field = (names: string): string =>
  raw`(?:(?<![a-z])|(?<=\\n))(?:${names})${QUOTE}?[ \t]{0,20}[:=][ \t]{0,20}${QUOTE}?`
const NAME_FIELD = raw`${field("name|key|ParameterKey|OptionName")}[\w./:-]{0,100}?(?:${SECRET_NAME}|(?:app|auth|license)[_-]?key)${QUOTE}?`
const VALUE_FIELD = field("value|ParameterValue")
/** From one field to the next, over a short one such as `"type": "SecureString"`. */
const NEXT_FIELD = raw`(?:[,;]|${SPACE}){1,80}(?:${QUOTE}?${field("type")}\w{1,20}${QUOTE}?(?:[,;]|${SPACE}){1,80})?${QUOTE}?`

const isValue = (value: string): boolean =>
  !/^(?:[[{(|>]|[A-Za-z_][\w.]*\(|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+\W?$)/.test(value) &&
  (isPassword(value.replace(/[,;})]+$/, "")) || (value.includes(" ") && isQuotedSecret("password", value)))

const pairs = rule(
  /value[\\"']*[ \t]*[:=>]|--value/,
  following(NAME_FIELD + NEXT_FIELD + VALUE_FIELD, WORD, { flags: "i", when: isValue }),
  following(VALUE_FIELD, `${SHORT_WORD}(?=${QUOTE}?${NEXT_FIELD}${NAME_FIELD}(?![\\w-]))`, {
    flags: "i",
    when: isValue,
  }),
  following(raw`${SECRET_NAME}<\/(?:name|key)>${SPACE}{0,80}<value>`, raw`[^<\n]{1,400}(?=<\/)`, { flags: "i" }),
  following(raw`--name[ =]${QUOTE}?[\w./-]{0,100}?${SECRET_NAME}${QUOTE}? [^\n]{0,100}?--value[ =]${QUOTE}?`, WORD, {
    flags: "i",
    when: isValue,
  }),
)

const dataBlock = lazyPattern(
  raw`${WORD_START}(?:data|stringData):(?:${NEW_LINE}[ \t]{1,40}[\w.-]{1,200}: [^\r\n\\]{1,20000}){1,200}`,
  "g",
)

/** Every value in a Kubernetes Secret is one, whatever its name. */
const redactKubernetesSecrets = (text: string): string =>
  text
    .split(/(?<=\n---\r?\n)/)
    .map((document) =>
      /kind: Secret\b/.test(document)
        ? document.replace(dataBlock(), (block) =>
            block.replace(/(: )([^\r\n\\]+)/g, (whole, colon: string, value: string) =>
              /^[|>]/.test(value) || isPlaceholder(value.replace(/^["']|["']$/g, "")) ? whole : colon + REDACTED,
            ),
          )
        : document,
    )
    .join("")

export const formatRules: ReadonlyArray<Rule> = [
  pairs,
  rule(/kind: secret/, redactKubernetesSecrets),
  rule(/base64:/, following(raw`KEYS?${QUOTE}? ?(?:=>|[:=]) ?${QUOTE}?`, `base64:${BASE64}`, { flags: "i" })),
  rule(
    /(?:key-?data|\.key|dockerconfigjson)[\\"']*[ \t]*[:=]/,
    following(field(raw`key-?data|[\w-]{1,40}\.key|dockerconfigjson`), raw`${BASE64}(?![\w.-])`, {
      flags: "i",
      when: (value) => looksRandom(value, 16),
    }),
  ),
  // .pgpass: host, port, database, user, password.
  rule(
    /:(?:5432|6432|\*):/,
    following(
      raw`(?:(?<![^\s"'])|(?<=\\n))[\w.*-]{1,200}:(?:5432|6432|\*):[\w*-]{1,100}:[\w.@*-]{1,100}:`,
      raw`[^\s"'\\]{3,200}`,
    ),
  ),
  rule(
    /requirepass|masterauth/,
    following(
      raw`${WORD_START}(?:requirepass|masterauth) +${QUOTE}?`,
      `${SHORT_WORD}(?=${LINE_END}|${QUOTE}|\x60| -)`,
      { flags: "i" },
    ),
  ),
  rule(
    /pass(?:word|phrase)[\s*:\\]/,
    // .netrc, on one line or several. Other programs' files have such a line of their own too.
    following(
      raw`${WORD_START}(?:machine [\w.:-]{1,200}|default)(?:${SPACE}{1,40}(?:login|account|port) [^\s\\]{1,200}){0,3}(?<!default)${SPACE}{1,40}password[ \t]{1,40}${QUOTE}?`,
      WORD,
      { when: (word) => !isStopWord(word) },
    ),
    following(raw`${WORD_START}login [^\s\\]{1,200}${SPACE}{1,40}password[ \t]{1,40}`, WORD, {
      when: (word) => looksRandom(word, 6),
    }),
    following(raw`(?:^|\n|\\n|\d[\t→])[ \t]{0,40}password[ \t]{1,40}${QUOTE}?`, `${SHORT_WORD}(?=${LINE_END})`, {
      when: (word) => looksRandom(word, 6),
    }),
    following(raw`\bpass(?:word|phrase) is ["'\x60]?`, raw`(?=[^\s"'\x60]{0,40}\d)[^\s"'\x60]{5,}[^\s"'\x60.,]`, {
      flags: "i",
    }),
    following(raw`\bpass(?:word|phrase)(?:\**:\** \x60| is ["'\x60])`, raw`[^\s"'\x60]{4,200}`, {
      flags: "i",
      when: (word) => couldBePassword(word.replace(/[,.]$/, "")),
    }),
  ),
  rule(
    /(?:password|by) '/,
    following(raw`\b(?:PASSWORD|IDENTIFIED (?:WITH \w{1,40} )?BY) '`, raw`[^'\n]{1,200}(?=')`),
    following(
      raw`\b(?:(?:user|role) [^\n;]{1,100}? password|identified (?:with \w{1,40} )?by) '`,
      raw`[^'\n]{1,200}(?=')`,
      { flags: "i" },
    ),
  ),
  rule(
    new RegExp(raw`${NAME_END}(?:>|\\*["'],|:| is )`),
    following(raw`<(?:[\w.:-]{0,60}?${SECRET_NAME})>`, raw`[^<\n]{1,400}(?=<\/)`, { flags: "i" }),
    // `define("DB_PASSWORD", "…")`, `os.getenv("API_TOKEN", "…")`.
    following(
      raw`(?:define|env|setenv|environ\.get|setdefault|Property|Variable|Header)\( ?${QUOTE}[\w.-]{0,60}?${SECRET_NAME}${QUOTE}, ?${QUOTE}`,
      WORD,
      {
        flags: "i",
        when: isPassword,
      },
    ),
    // YAML's value on a line of its own.
    following(raw`${SECRET_NAME}: [|>][+-]?${NEW_LINE}[ \t]{1,40}`, `${SHORT_WORD}(?=${LINE_END})`, {
      flags: "i",
      when: isPassword,
    }),
    // Without the `|` it could be code or prose, so it must look random.
    following(raw`${SECRET_NAME}:${NEW_LINE}[ \t]{1,40}`, raw`[\w+/=!@#%^-]{1,200}(?=${LINE_END})`, {
      flags: "i",
      when: (value) => looksRandom(value, 8),
    }),
    following(raw`\b(?:api key|token|secret) is ["'\x60]?`, RANDOM, { flags: "i" }),
  ),
  rule(
    /(?:psk|rediscli_auth|sshpass)=/,
    following(raw`${WORD_START}(?:psk|REDISCLI_AUTH|SSHPASS)=${QUOTE}?`, WORD, { when: isPassword }),
  ),
  // These names are as often something else's, so the value must look the part.
  rule(
    /(?:_key|_salt|auth|credentials?)[\\"']* ?[:=]/,
    following(raw`(?:_KEY|_SALT|AUTH|CREDENTIALS?|(?:\b|\b_)auth|\bcredentials?)${QUOTE}? ?[:=] ?${QUOTE}?`, RANDOM),
  ),
]
