import { stemmer } from "stemmer"
import { isStopWord } from "./stop-words.ts"

const LONGEST_WORD = 24

/** Scripts written without spaces are read as overlapping pairs of characters. */
const inPairs = (run: string): string => {
  const characters = Array.from(run)
  return ` ${characters.map((character, at) => character + (characters[at + 1] ?? "")).join(" ")} `
}

/** Most text is of these characters, and is spared the patterns of Unicode's tables, which are slow to compile. */
const PLAIN = /^[\t-~\u2010-\u2027]*$/

const paired = (text: string): string =>
  PLAIN.test(text) ? text : text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu, inPairs)

export const withoutAccents = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")

/** The tokeniser: every run of letters, digits and underscores, without accents. Stored indexes are made of these. */
export const writtenWords = (text: string): ReadonlyArray<string> =>
  (PLAIN.test(text) ? text.match(/\w+/g) : withoutAccents(text).match(/[\p{L}\p{M}\p{N}_]+/gu)) ?? []

/** The words in lower case, with identifiers taken apart: `parseHttpDate` is three. */
export const wordsOf = (text: string): ReadonlyArray<string> =>
  writtenWords(paired(text.replace(/([a-z])([A-Z])|_/g, "$1 $2").toLowerCase()))

/** False for words that say nothing of a subject: grammar, pleasantries, numbers, hashes and ids. */
export const isTopical = (word: string): boolean =>
  word.length > 1 && word.length <= LONGEST_WORD && !isStopWord(word) && !/^\d|\d.*\d.*\d.*\d|\d\D+\d/.test(word)

/** The form that a lower-case English word shares with its relatives, by Porter's rules. Stored indexes are made of it. */
export const stem = (word: string): string => (/\d/.test(word) ? word : stemmer(word))
