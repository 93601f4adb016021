import { distance } from "fastest-levenshtein"

type Word = string | number | undefined

/** Quotes one word for a POSIX shell. */
export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`

const quoteWords = (value: Word | ReadonlyArray<Word>): string =>
  [value]
    .flat()
    .flatMap((word) => (word === undefined ? [] : [shellQuote(String(word))]))
    .join(" ")

/**
 * A runnable `orlop` command line. Each value is quoted as one word, a list as several, `undefined` as none.
 * The contract test checks every use of this tag against the command tree.
 */
export const command = (parts: TemplateStringsArray, ...values: ReadonlyArray<Word | ReadonlyArray<Word>>): string =>
  values.reduce<string>((line, value, index) => {
    const words = quoteWords(value)
    return (words === "" ? line.trimEnd() : line + words) + parts[index + 1]
  }, `orlop ${parts[0]}`)

/** The candidates that the caller most likely meant, best first. */
export const nearMatches = (wanted: string, candidates: Iterable<string>, limit = 3): ReadonlyArray<string> => {
  const target = wanted.toLowerCase().slice(0, 200)
  const tolerance = Math.max(2, Math.floor(target.length / 3))
  return Array.from(candidates, (candidate) => {
    const name = candidate.toLowerCase()
    const edits = distance(target, name)
    return { candidate, edits: target.length > 2 && name.includes(target) ? Math.min(edits, 2) : edits }
  })
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, limit)
    .map(({ candidate }) => candidate)
}

/** The tail of a "not found" message: "; did you mean a, b?" or nothing. */
export const didYouMean = (matches: ReadonlyArray<string>): string =>
  matches.length === 0 ? "" : `; did you mean ${matches.join(", ")}?`
