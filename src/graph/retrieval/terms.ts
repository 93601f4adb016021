// Text as search sees it. Documents and queries both pass through here, and what comes out is letters and digits only.
import { isGrammar, stem, writtenWords } from "../../platform/mod.ts"

const LONGEST_TERM = 48
const REMEMBERED_WORDS = 50_000
const remembered = new Map<string, ReadonlyArray<string>>()

const stems = (words: ReadonlyArray<string>) =>
  words
    .map((word) => word.toLowerCase().slice(0, LONGEST_TERM))
    .filter((word) => word !== "" && !isGrammar(word))
    .map(stem)

/** An identifier is found by its parts and as a whole, however it is cased: `maxRetries` is `MAX_RETRIES`. */
const identifierTerms = (word: string): ReadonlyArray<string> => {
  const parts = word.split(/_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=\d+$)/)
  return stems(parts.filter(Boolean).length > 1 ? [...parts, parts.join("")] : parts)
}

/** Scripts that are written without spaces. */
const UNSPACED = /([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+)/

/** Each character, and each pair of neighbours. */
const characterTerms = (run: string) =>
  Array.from(run).flatMap((character, at, all) => (at === 0 ? [character] : [all[at - 1] + character, character]))

const termsOfWord = (word: string): ReadonlyArray<string> => {
  const known = remembered.get(word)
  if (known) return known
  const terms = UNSPACED.test(word)
    ? word.split(UNSPACED).flatMap((run, at) => (at % 2 === 1 ? characterTerms(run) : identifierTerms(run)))
    : identifierTerms(word)
  if (remembered.size >= REMEMBERED_WORDS) remembered.clear()
  remembered.set(word, terms)
  return terms
}

/** The terms of a text, in order. Paths, dotted names and stack frames come apart at their punctuation. */
export const termsOf = (text: string): Array<string> => {
  const terms: Array<string> = []
  for (const word of writtenWords(text)) for (const term of termsOfWord(word)) terms.push(term)
  return terms
}

export interface Document {
  readonly title: ReadonlyArray<string>
  readonly body: ReadonlyArray<string>
}

const LONGEST_TITLE = 200

/** The first line is the title, or as much of it as a title could be. */
export const documentOf = (text: string): Document => {
  const trimmed = text.trim()
  const line = trimmed.split("\n", 1)[0] ?? ""
  const cut = line.length <= LONGEST_TITLE ? line.length : Math.max(0, line.lastIndexOf(" ", LONGEST_TITLE))
  return { title: termsOf(trimmed.slice(0, cut)), body: termsOf(trimmed.slice(cut)) }
}
