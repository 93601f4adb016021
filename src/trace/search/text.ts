import { oneLine, parseJson } from "../../platform/mod.ts"

/** Tried only where a word begins, and not again at each of its letters. */
const BASE64_RUN = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}={0,2}/g
const UNSPACED = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/g

const HALF_A_RUN = /[A-Za-z0-9+/]{100}/y

/** Any run holds 100 characters that begin at a multiple of 100. Looking only there takes a tenth as long. */
const mayHoldBase64 = (text: string): boolean => {
  for (let at = 0; at + 100 <= text.length; at += 100) {
    HALF_A_RUN.lastIndex = at
    if (HALF_A_RUN.test(text)) return true
  }
  return false
}

const stringsIn = (value: unknown): ReadonlyArray<string> =>
  typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [String(value)]

/** What a reader would see of a stored text: a call's arguments without their JSON, and no base64. */
export const readableText = (kind: string, stored: string): string => {
  const text = kind === "tool_call" ? stringsIn(parseJson(stored)).join("\n") : stored
  return mayHoldBase64(text) ? text.replace(BASE64_RUN, " ") : text
}

/** Scripts without spaces are indexed a character at a time, and asked for as phrases. */
export const indexable = (text: string): string => text.replace(UNSPACED, " $& ")

const MOST_TERMS = 32

/** The words of a query. Those within double quotes stay together. */
export const termsIn = (query: string): ReadonlyArray<string> =>
  [...new Set(Array.from(query.matchAll(/"([^"]+)"|\S+/g), ([word, phrase]) => phrase ?? word))]
    .filter((term) => /[\p{L}\p{N}]/u.test(term))
    .slice(0, MOST_TERMS)

/** A shorter start of a word would find far too much. */
const MAY_BEGIN_A_WORD = /[\p{L}\p{N}]{4}$/u

export type Matching = "every term" | "every start" | "any term"

/** Each term is quoted, so nothing in it is FTS syntax. */
export const matchExpression = (terms: ReadonlyArray<string>, matching: Matching): string =>
  terms
    .map((term) => {
      const isStart = matching === "every start" && MAY_BEGIN_A_WORD.test(term)
      return `"${indexable(term).replace(/["\0]/g, " ")}"${isStart ? "*" : ""}`
    })
    .join(matching === "any term" ? " OR " : " AND ")

const SNIPPET_CHARACTERS = 200
const LEAD_CHARACTERS = 50
const MOST_HITS_WEIGHED = 500

const folded = (text: string): string => text.replace(/[^\0-\x7f]/g, (letter) => letter.normalize("NFD")[0] ?? letter)

/** Matches a term however it is punctuated or inflected, as the index does. */
const termPattern = (term: string): string =>
  (folded(term).match(/[\p{L}\p{N}]+/gu) ?? [])
    .slice(0, MOST_TERMS)
    .map((word) => (word.length > 4 ? word.replace(/(?:ing|ed|es|s|e|y)$/i, "") : word))
    .join("\\p{L}{0,4}[^\\p{L}\\p{N}]{1,9}")

/** A regular expression's source for each term of a query, which finds it at the start of a word. */
export const patternsOf = (terms: ReadonlyArray<string>): ReadonlyArray<string> =>
  terms.map((term) => `${/^\w/.test(term) ? "(?<![a-z0-9])" : ""}${termPattern(term)}`)

/** The stretch of `text` that holds the most of the terms, on one line. */
export const snippetOf = (text: string, terms: ReadonlyArray<string>): string => {
  const flat = oneLine(text)
  const plain = folded(flat)
  const hits = patternsOf(terms).flatMap((source, which) => {
    const pattern = new RegExp(source, "giu")
    const found: Array<{ readonly at: number; readonly which: number }> = []
    for (const { index } of plain.matchAll(pattern))
      if (found.push({ at: index, which }) * terms.length >= MOST_HITS_WEIGHED) break
    return found
  })
  const termsAfter = (start: number) =>
    new Set(
      hits
        .filter(({ at }) => at >= start && at < start + SNIPPET_CHARACTERS - LEAD_CHARACTERS - 20)
        .map(({ which }) => which),
    ).size
  const best =
    hits.map(({ at }) => ({ at, terms: termsAfter(at) })).sort((a, b) => b.terms - a.terms || a.at - b.at)[0]?.at ?? 0
  const start = best <= LEAD_CHARACTERS ? 0 : Math.min(best, flat.indexOf(" ", best - LEAD_CHARACTERS) + 1 || best)
  const end = start + SNIPPET_CHARACTERS - 2
  const stretch = flat.slice(start, end).replace(/[\ud800-\udbff]$/, "")
  return `${start > 0 ? "…" : ""}${stretch}${end < flat.length ? "…" : ""}`
}
