import { stripControls } from "../style.ts"
import { addressRules } from "./addresses.ts"
import { assignments } from "./assignments.ts"
import { codeRules } from "./code.ts"
import { commandRules } from "./commands.ts"
import { formatRules } from "./formats.ts"
import { lazyPattern, type Redact, type Rule } from "./rule.ts"
import { privateKeys, redactTokens, TOKEN_CLUE } from "./tokens.ts"

const RULES: ReadonlyArray<Rule> = [...addressRules, ...commandRules, ...formatRules, ...codeRules, assignments]

const CLUES = [...new Set(RULES.map(({ clue }) => clue.source))].join("|")
const anyClue = lazyPattern(CLUES, "g")
const byClue = RULES.map(({ clue, redact }) => ({ clue: lazyPattern(clue.source, "y"), redact }))
const tokenClue = lazyPattern(TOKEN_CLUE.source, "")

/** In any letter case, it matches every text that redaction would change, also as JSON spells that text. */
export const SECRET_CLUE: string = String.raw`${CLUES}|${privateKeys.clue.source}|${TOKEN_CLUE.source}|\\u00|[\x00-\x08\x0e-\x1f\x7f-\x9f]`

const searchFrom = (pattern: RegExp, text: string, at: number): number | undefined => {
  pattern.lastIndex = at
  return pattern.exec(text)?.index
}

/** The text is read once, for any clue, and each rule's own is tried only where one begins. */
const rulesCalledFor = (lower: string): typeof byClue => {
  const starts: Array<number> = []
  for (let at = searchFrom(anyClue(), lower, 0); at !== undefined; at = searchFrom(anyClue(), lower, at + 1))
    starts.push(at)
  if (starts.length === 0) return []
  return byClue.filter(({ clue }) => starts.some((at) => searchFrom(clue(), lower, at) !== undefined))
}

/** A short name or a time, as most of an answer's texts are. No secret fits in one. */
const PLAIN = /^(?:[\w.-]{0,19}|[\d-]{10}T[\d:.]{12}Z)$/

// biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the purpose
const HAS_CONTROLS = /[\x00-\x08\x0e-\x1f\x7f-\x9f]/

/** Replaces each secret with `[redacted]`, in time linear in the text. Applying it twice changes nothing more. */
export const redactorWith = (redactVendorTokens: Redact): Redact => {
  const redact: Redact = (text) => {
    const lower = text.toLowerCase()
    const keyless = privateKeys.clue.test(lower) ? privateKeys.redact(text) : text
    const tokenless = tokenClue().test(keyless) ? redactVendorTokens(redactTokens(keyless)) : keyless
    return rulesCalledFor(lower).reduce((safe, { redact }) => redact(safe), tokenless)
  }
  return (text) => {
    if (PLAIN.test(text)) return text
    if (!HAS_CONTROLS.test(text)) return redact(text)
    // A colour can begin within a secret, or between it and its name. Such a text loses its colours.
    const plain = stripControls(text)
    const safe = redact(plain)
    return safe === plain ? redact(text) : safe
  }
}
