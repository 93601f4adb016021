// Whether what follows a secret's name is a secret, or code, prose or a place for one.
import { isStopWord } from "../stop-words.ts"

/** What a test is given for want of a secret, and what switches a setting. */
const STAND_IN =
  /^(?:(?:test|dummy|fake|mock|unused|placeholder)(?:[_-](?:api[_-]?)?(?:key|token|secret))?|[01]|on|off|yes|no)$/i

/** A reference to a secret, or a place for one. */
export const isPlaceholder = (value: string): boolean =>
  STAND_IN.test(value) ||
  /^(?:\$[{(]|\$[A-Z_]+\b|\$[a-z_]+$|\{[{\w]\S*\}|\{\{|<[\w -]*>?$|%\(?\w+[%)]|%s$|\[redacted\]|[*x.…]+$|your[_ -]|(?:true|false|null|none|undefined)\b)/i.test(
    value,
  )

/** Lexers, models and cursors have tokens too, and labels have spaces. */
export const isQuotedSecret = (name: string, value: string): boolean =>
  /pass|_pw/i.test(name)
    ? !/pass(?:word|phrase)\b|^\s/i.test(value) || /\d/.test(value)
    : /^(?!\d+$)\S{8,}$/.test(value)

/** Types, the usual names of variables, and what prose says of a password. */
const ORDINARY_WORDS: ReadonlySet<string> = new Set(
  `string text bytes char varchar unknown object bool boolean integer number void never symbol buffer binary option
  value input hash data field param args body config credentials plain plaintext current form user
  optional empty blank invalid incorrect wrong correct valid unset hidden weak strong present absent mismatch default
  success error sorry permission flag argument parameter switch prompt`.split(/\s+/),
)

/** `userPassword`, `SecretStr` and `password_hash` name a password, where `mypassword` is one. */
const namesSecret = (word: string): boolean =>
  word
    .split(/[_-]|(?<=[a-z])(?=[A-Z])/)
    .some((part, _, { length }) =>
      (length > 1
        ? /^(?:pass\w*|pwd?|secret|token|key|str|string|hash|field|input|value)$/i
        : /^(?:password|passwd|passphrase)$/i
      ).test(part),
    )

/** A word that could be a weak password, and is not one that code or prose would put in its place. */
export const couldBePassword = (word: string): boolean =>
  /^[\p{L}\p{N}@#%^+][^\s()[\]{}<>|/\\:]{3,}$/u.test(word) &&
  !/^[A-Za-z]?[a-z]+(?:ed|ing)$/.test(word) &&
  !ORDINARY_WORDS.has(word.toLowerCase().replace(/[!?]$|(?<=flag|option|argument)s$/, "")) &&
  !isStopWord(word.toLowerCase()) &&
  !namesSecret(word)

/** A value without quotes, and some of its line on each side. */
interface Bare {
  readonly name: string
  readonly operator: string
  readonly value: string
  readonly before: string
  readonly after: string
}

const IN_CODE = /\{[^}]*$|\w\([^)]*$/
/** What `password = other` assigns to in code: a variable, a property, or one of several. */
const ASSIGNED = /(?:\b(?:const|let|var|val) |[\w)]\.|\w, )\w*$/
/** Where a value that stands alone ends. In prose, more of the sentence would follow. */
const VALUE_END = /^(?:\s*$|["'`]|\s+(?:#|and\b|then\b|[\w-]+[:=]))/
/** `first-pass: review` is a round of work. */
const ROUND = /\b(?:first|second|third|last|final|next|single|one|two|multi)$/i
const AFTER_USER_NAME = /\b(?:user(?: ?name)?|login|e-?mail)\**[:=]/i

/** `password: hunter`, where only the line around it tells a password from a type, a variable or a sentence. */
const isPlainPassword = ({ name, operator, value, before, after }: Bare): boolean => {
  if (/^.pass$/i.test(name) && ROUND.test(before)) return false
  const [written = "", ...laterLines] = value.split(/\\[rn]/)
  const word = written.replace(/[,.)]{1,3}$/, "")
  const isCode =
    IN_CODE.test(before) ||
    (operator.includes("=") && ASSIGNED.test(before)) ||
    /:=|=>/.test(operator) ||
    /[;}]$/.test(word) ||
    (written.endsWith(",") && after.trim() === "")
  const isWhole = laterLines.length > 0 || word !== written || VALUE_END.test(after) || AFTER_USER_NAME.test(before)
  return !isCode && isWhole && couldBePassword(word)
}

/** Letters alone, too many or too mixed in case to be a word or a name made of words. */
const isRandomLetters = (value: string): boolean =>
  /^[A-Za-z]{16,}$/.test(value) &&
  (/^[a-z]{16,}$/.test(value) || (value.match(/[a-z][A-Z]/g) ?? []).length > value.length / 5)

/** One word that no language has: letters with digits, or letters at random. */
export const looksRandom = (value: string, least: number): boolean =>
  value.length >= least && ((/\d/.test(value) && /[A-Za-z]/.test(value)) || isRandomLetters(value))

const TECHNICAL_TERM =
  /base(?:32|58|64)|sha-?\d+|md5|utf-?\d+|oauth\d|argon2|pbkdf2|[her]s(?:256|384|512)|aes-?\d+|x\.?509|ed25519|auth0|2fa|k8s|e2e|(?<![a-z\d])(?:s3|ec2|v\d)(?![a-z\d])/gi

/** What a title puts after a colon, digits and all: `Reset password: 2FA-enabled users`, a file, an issue's key. */
const isTopic = (value: string): boolean => {
  const word = value.replace(/[,.;)]+$/, "")
  const rest = word.replace(TECHNICAL_TERM, "-")
  return (
    (rest !== word && /^(?:[a-z]{0,12}[-/])+[a-z]{0,12}$/.test(rest)) ||
    /^[A-Z]{2,6}-\d{1,5}$|^(?:\.{0,2}\/)?(?:[\w.-]{1,30}\/){1,10}[\w.-]{1,40}\.[a-z]{1,5}(?::\d+)*$/.test(word)
  )
}

/** An unquoted value is as often code or prose as a secret: `token = next()`, `password: string`, `secret: it is`. */
export const isBareSecret = (bare: Bare): boolean => {
  const { name, operator, value } = bare
  if (/^[A-Za-z_][\w.?]*[([<]|^[([{]|^[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+[,;)!]*$/.test(value)) return false
  // A colour in a style sheet: `--pass: #34d399;`.
  if (name === "-pass" && /^#[\da-f]{3,8};?$/i.test(value)) return false
  const [isVariable, isPassword] = [name === name.toUpperCase(), /pass|pw/i.test(name)]
  if (operator.trim() === ":" && !isVariable && isTopic(value)) return false
  if (operator === "=" && isVariable) return true
  if (operator === "=" && isPassword && !/[,)]$/.test(value) && !namesSecret(value)) return true
  if (name === "PASSWORD" && !/^str(?:ing)?\b/.test(value)) return true
  if (value.length >= (isPassword ? 6 : 8) && /\d/.test(value) && /[A-Za-z]/.test(value)) return true
  if (isPassword) return isPlainPassword(bare)
  const isParameter = operator === "=" && /^[A-Za-z]{8,}$/.test(value) && !IN_CODE.test(bare.before)
  return (isParameter && couldBePassword(value)) || isRandomLetters(value.replace(/[,.]$/, ""))
}
