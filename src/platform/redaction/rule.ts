import type { Redact } from "../../contract/mod.ts"
import { isPlaceholder } from "./secret-values.ts"

export const REDACTED = "[redacted]"

export type { Redact }

/** One way of finding secrets. */
export interface Rule {
  /** Matches the lower case of every text that the rule could change. DuckDB reads it too, so it cannot look around, and counted repeats slow it. */
  readonly clue: RegExp
  readonly redact: Redact
}

/** For a text of this length V8 compiles straight to machine code, five times sooner than by way of its bytecode. */
const LONG_TEXT = ".".repeat(1000)

const compiled = (pattern: RegExp): RegExp => {
  pattern.test(LONG_TEXT)
  return Object.assign(pattern, { lastIndex: 0 })
}

/** Compiled when first used, since most commands meet no clue. */
export const lazyPattern = (source: string, flags: string): (() => RegExp) => {
  let pattern: RegExp | undefined
  return () => (pattern ??= compiled(new RegExp(source, flags)))
}

/** Finds a secret by what comes before it. Neither source may capture. */
export const following = (
  lead: string,
  secret: string,
  { flags = "", when = () => true }: { readonly flags?: string; readonly when?: (value: string) => boolean } = {},
): Redact => {
  const pattern = lazyPattern(`(${lead})(${secret})`, `g${flags}`)
  return (text) =>
    text.replace(pattern(), (whole, before: string, value: string) =>
      !isPlaceholder(value) && when(value) ? before + REDACTED : whole,
    )
}

export const rule = (clue: RegExp, ...steps: ReadonlyArray<Redact>): Rule => ({
  clue,
  redact: (text) => steps.reduce((safe, step) => step(safe), text),
})

/** What may follow a secret's name, to tell it from another: `PASSWORD_PROD`, `API_KEY_2`. */
const VARIANT = String.raw`(?:_base|_\d|_(?:prod|production|staging|dev|test|live|ci|old|new|confirm|confirmation))?`

/** How the name of a secret ends. */
export const SECRET_NAME = `(?:pass(?:word[12]?|wd|phrase)|(?:[_.-]|db|sql|smtp|ftp|mail|admin|root)pass|[_;]pwd|_pw|secret(?:_?value|_?string)?|token|(?:api|access|secret|private|account|signing|encryption|master|preshared|subscription)[_-]?key)${VARIANT}`

/** The last word of such a name, in lower case. */
export const NAME_END = `(?:pass(?:word[12]?|wd|phrase)?|pwd|_pw|secret(?:_?value|_?string)?|token|key)${VARIANT}`

/** Such a name, before what gives it a value. */
export const NAME_CLUE: RegExp = new RegExp(String.raw`${NAME_END}[*\\"'\]]*[ \t]*[:=?]`)

/** A value that no word or name looks like: long, with a digit and a letter. */
export const RANDOM = String.raw`(?=[\w+/-]{0,40}\d)(?=[\d_+/-]{0,40}[A-Za-z])[\w+/=-]{20,}`

/** A quotation mark, which JSON within JSON may have escaped more than once. */
export const QUOTE = String.raw`(?:\\{0,7}["'])`

/** The start of a word, also after a line break or tab that JSON has escaped. */
export const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nt]))`

/** The end of a line, also as JSON escapes it. */
export const NEW_LINE = String.raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`

const QUOTED = String.raw`(?<=')[^'\r\n]{1,400}?(?=\\{0,7}')|(?<=")(?:[^"\r\n]|(?<=\\)"){1,400}?(?=\\{0,7}"(?!\w))`
const UNQUOTED = String.raw`(?:[^\s"'\x60\\]|\\(?!\\{0,7}[nr"'\s]))`

/** Follows an optional `QUOTE`: what is within the quotation marks, else one word. */
export const WORD = `(?:${QUOTED}|${UNQUOTED}{1,20000})`

/** As `WORD`, before something that may not be there: each failure costs the word's length. */
export const SHORT_WORD = `(?:${QUOTED}|${UNQUOTED}{1,200})`
