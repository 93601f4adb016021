// Secrets in source code and tables, where a name is near its value but `name = value` does not say so.
// Much else is written in these ways, so the value must look the part.
import { following, NAME_END, NEW_LINE, QUOTE, RANDOM, type Rule, rule, SECRET_NAME, WORD_START } from "./rule.ts"
import { couldBePassword, looksRandom } from "./secret-values.ts"

const { raw } = String

const VALUE = raw`[^\s"'\x60\\]{6,400}`
const OPENING = raw`(?:${QUOTE}|\x60)`
const LITERAL = `${VALUE}(?=${OPENING})`

const looksSecret = (value: string): boolean =>
  looksRandom(value, 6) && (couldBePassword(value) || /^[A-Za-z\d+/]{20,}={0,2}$/.test(value))

const after = (lead: string, secret = LITERAL, flags = "i") => following(lead, secret, { flags, when: looksSecret })

/** What lies between a name and the quotation mark that opens its value, with its clue. */
const GAPS: ReadonlyArray<readonly [clue: string, gap: string]> = [
  // A type: `password: str = "…"`.
  [": &?(?:secret)?str", raw`: &?(?:Secret)?str(?:ing)? ?= ?`],
  // A default: `env.API_KEY || "…"`.
  [raw`[\\"'\])]* (?:\|\||\?\?|or) [\\"'\x60]`, raw`${QUOTE}?[\])]? (?:\|\||\?\?|or) `],
  // A line that a formatter broke.
  [raw`[\\"']* ?[:=](?:\r|\n|\\+[rn])`, raw`${QUOTE}? ?[:=]${NEW_LINE}[ \t]{1,40}`],
  // A template literal.
  [raw` ?[:=] ?\x60`, raw`(?:: | ?= ?)(?=\x60)`],
  // C's `#define`, and Gradle.
  [raw` +\\*["']`, raw`(?<=#define \w{1,60}|(?:store|key)Password) {1,40}`],
  // Terraform's variables.
  [raw`\\*" \{`, raw`${QUOTE} \{[^{}]{0,200}?default {0,20}= `],
]

export const codeRules: ReadonlyArray<Rule> = [
  rule(
    new RegExp(`${NAME_END}(?:${GAPS.map(([clue]) => clue).join("|")})`),
    after(`${SECRET_NAME}(?:${GAPS.map(([, gap]) => gap).join("|")})${OPENING}`),
  ),
  // A pair: `("DB_PASSWORD", "…")`.
  rule(
    /password\\*["'],/,
    after(raw`[[(]${QUOTE}\w{0,60}?password${QUOTE}, ?${QUOTE}`, raw`${VALUE}(?=${QUOTE}[\])])`),
  ),
  // A user's name, then the password.
  rule(
    /(?:auth ?= ?|basicauth|digestauth|\.login)\(/,
    after(raw`(?:\bauth ?= ?|(?:Basic|Digest)Auth|\.login)\(${QUOTE}[^\s"'\\]{1,100}${QUOTE}, ?${QUOTE}`),
  ),
  // Alone, these words are also a test's result and a folder.
  rule(
    /(?:pass|pwd)[\\"']* ?[:=]/,
    after(`${WORD_START}(?:pass|pwd)${QUOTE}? ?[:=] ?${QUOTE}`, LITERAL, ""),
    after(`${WORD_START}(?:PASS=${QUOTE}?|pass=)`, raw`[^\s"'\x60\\&;,]{6,400}`, ""),
    after(raw`(?:^|\n|\\n) {0,40}pass: `, `${VALUE}(?=${NEW_LINE}|$)`, ""),
  ),
  // A row of a table of variables.
  rule(
    /_(?:password|secret|token|key)(?:\t|\\+t| +\|)/,
    after(raw`_(?:PASSWORD|SECRET|TOKEN|API_KEY)(?:\t|\\{1,4}t| {1,60}\| {1,60})`, VALUE, ""),
  ),
  // A variable that says last what it is for: `API_KEY_BILLING`.
  rule(
    /(?:password|secret|token|api_key)_\w{1,40}=/,
    following(
      raw`(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z\d_]{1,40}(?<!ID|UR[LI]|PATH|FILE|DIR|NAME|ARN|HASH|SHA\d*|ADDRESS|MINT|VERSION|MODEL)=${QUOTE}?`,
      RANDOM,
      { when: looksSecret },
    ),
  ),
]
