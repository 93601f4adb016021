import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import { couldBePassword, isBareSecret, isPlaceholder, isQuotedSecret } from "./secret-values.ts"

const REDACTED = "[redacted]"

/** A key is redacted to its end line or, in an excerpt that has none, for as long as its body lasts. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-(?!----)){40,20000}-----END [A-Z ]{0,40}-----|(?:\s|\\[rn]){1,40}[A-Za-z\d+/]{20}[A-Za-z\d+/=\\\r\n]*)/g

/** Tokens known by their shape, which secretlint does not look for or finds only at one exact length. */
const TOKEN = new RegExp(
  String.raw`(?:(?<![\w-])|(?<=\\n))(?:${[
    /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
    /AIza[\w-]{35}/,
    /(?:ya29\.|GOCSPX-|pypi-AgE|github_pat_)[\w-]{20,}/,
    /(?:gh[pousr]|[sr]k_(?:live|test)|whsec|hf|gsk|orlop)_[A-Za-z\d]{20,}/,
    /sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{20,}/,
    /(?:sk|xai)-[A-Za-z\d]{20,}/,
    /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "g",
)

const SECRET_NAME = `(?:pass(?:word|wd|phrase)|[_.-]pass|[_;]pwd|secret|token|(?:api|access|secret|private|account|signing|encryption|master)[_-]?key)(?:_base)?`

/** Ends at the next query parameter or secret's name, so that a harmless value cannot swallow one that is not. */
const BARE_VALUE = String.raw`(?:(?!${SECRET_NAME} ?[:=])[^\s"'\x60&;]|[&;](?![\w-]{1,40}=|[\s&]|$)){1,20000}`

/** `name = value` in any of the ways that shells, config files, JSON and code write it. */
const ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_NAME})((?:\*\*|\\?["']?)[ \t]{0,8}(?::=|=>|=(?!=)|:(?!:)(?:\*\*(?= ))?)[ \t]{0,8})(?:(\\?["'])([^\r\n]{1,4000}?)(?<!\\)\3|(\\?["']?)(${BARE_VALUE}))`,
  "gi",
)

/** A value that no word or name looks like: long, with a digit and a letter. */
const RANDOM = String.raw`(?=[\w+/-]{0,40}\d)(?=[\d_+/-]{0,40}[A-Za-z])[\w+/=-]{20,}`

/** Secrets known by what comes before them. Each pattern captures that, then the secret. */
const INTRODUCED: ReadonlyArray<RegExp> = [
  /(:\/\/[^\s:/@]{0,200}:)([^\s/"']{1,400})(?=@)/g,
  /(\bauthorization\\?["']?[:=] ?\\?["']?(?:bearer|basic|token) )([\w.~+/=-]{8,})/gi,
  /(\bbearer )((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{16,})/gi,
  /(\s--(?:password|token|api-key|(?:client-)?secret) ["']?)((?=\S{0,40}\d)[^\s"']{6,})/g,
  /(\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,100}:)([^\s"']+)/g,
  /(\b(?:mysql\w*|mariadb)\b[^\n]{0,200}? -p["']?|\b(?:sshpass|docker login)\b[^\n]{0,200}? -p ["']?)([^\s"']+)/g,
  /(\b(?:PASSWORD|IDENTIFIED BY) ')([^'\n]{1,200})(?=')/g,
  /(<(?:password|secret|token|apikey)>)([^<\n]{1,400})(?=<\/)/gi,
  /(\b(?:password|passphrase) is ["'`]?)((?=[^\s"'`]{0,40}\d)[^\s"'`]{5,}[^\s"'`.,])/gi,
  /(\bcookie\\?["']?: ?\\?["']?)([\w.-]{1,100}=[^\r\n"'\\]{8,})/gi,
  new RegExp(String.raw`(:\/\/)(${RANDOM})(?=@)`, "g"),
  new RegExp(String.raw`(\b(?:api key|token|secret) is ["'\x60]?)(${RANDOM})`, "gi"),
  // These names are as often something else's, so the value must look the part.
  new RegExp(String.raw`((?:_KEY|AUTH|CREDENTIALS?|\bauth|\bcredentials?)\\?["']? ?[:=] ?\\?["']?)(${RANDOM})`, "g"),
  /([?&](?:sig|X-Amz-Signature)=)([\w%+/=-]{16,})/g,
]

/** Places where any word may be a password, but where prose also has its own: `the --password flag`. */
const BEFORE_WORD = /(\s--pass(?:word|phrase) ["']?|\bpass(?:word|phrase)(?:\**:\** `| is ["'`]))([^\s"'`]{4,200})/gi

const CONTEXT_CHARACTERS = 120

const redactAssignment = (
  whole: string,
  name: string,
  operator: string,
  quote: string | undefined,
  quoted: string | undefined,
  unclosedQuote: string,
  bare: string,
  at: number,
  text: string,
): string => {
  if (isPlaceholder(quoted ?? bare)) return whole
  if (quoted !== undefined) return isQuotedSecret(name, quoted) ? name + operator + quote + REDACTED + quote : whole
  const before =
    text
      .slice(Math.max(0, at - CONTEXT_CHARACTERS), at)
      .split(/[\r\n]/)
      .at(-1) ?? ""
  const [after = ""] = text.slice(at + whole.length, at + whole.length + CONTEXT_CHARACTERS).split(/[\r\n]/)
  return isBareSecret({ name, operator, value: bare, before, after })
    ? name + operator + unclosedQuote + REDACTED
    : whole
}

interface Finding {
  readonly range: readonly [number, number]
}

/** The part of secretlint's rule interface that its scanners use. Its core is not needed to run them. */
interface Scanner {
  readonly meta: { readonly id: string }
  create(
    context: { createTranslator(): () => string; report(finding: Finding): void },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): void }
}

/**
 * The preset's one filter is left out, since it lets `secretlint-disable` in the text hide a secret. So are the rules
 * for URLs, which take the host along with the password, and for AWS, which reports the wrong range.
 */
const scanners = (rules as ReadonlyArray<Scanner>).filter(
  ({ meta }) => !/-(?:filter-comments|aws|basicauth|database-connection-string)$/.test(meta.id),
)

const redactVendorTokens = (content: string): string => {
  // Every vendor's token has such a run. Most text has none, and is spared compiling their patterns.
  if (!/[\w+/=-]{20}/.test(content)) return content
  const findings: Array<Finding> = []
  const context = { createTranslator: () => () => "", report: (finding: Finding) => void findings.push(finding) }
  for (const scanner of scanners) scanner.create(context, {}).file({ content, filePath: "", ext: "" })
  let safe = ""
  let done = 0
  for (const [start, end] of findings.map(({ range }) => range).sort(([a], [b]) => a - b)) {
    if (start >= done) safe += content.slice(done, start) + REDACTED
    done = Math.max(done, end)
  }
  return safe + content.slice(done)
}

/** Replaces each secret with `[redacted]`, in time linear in the text. Applying it twice changes nothing more. */
export const redactSecrets = (text: string): string =>
  INTRODUCED.reduce(
    (safe, pattern) =>
      safe.replace(pattern, (whole, lead: string, secret: string) => (isPlaceholder(secret) ? whole : lead + REDACTED)),
    redactVendorTokens(text.replace(PRIVATE_KEY, REDACTED).replace(TOKEN, REDACTED)),
  )
    .replace(BEFORE_WORD, (whole, lead: string, word: string) =>
      couldBePassword(word.replace(/[,.]$/, "")) && !isPlaceholder(word) ? lead + REDACTED : whole,
    )
    .replace(ASSIGNMENT, redactAssignment)
