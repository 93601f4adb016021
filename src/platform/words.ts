import { stemmer } from "stemmer"
import { isStopWord } from "./stop-words.ts"

const LONGEST_WORD = 24
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu

/** Scripts written without spaces are read as overlapping pairs of characters. */
const inPairs = (run: string): string => {
  const characters = Array.from(run)
  return ` ${characters.map((character, at) => character + (characters[at + 1] ?? "")).join(" ")} `
}

const withoutAccents = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")

/** Every run of letters and digits, in lower case and without accents. `parseHttpDate` is three. */
export const wordsOf = (text: string): ReadonlyArray<string> => {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase()
  const words = /[\u00c0-\u1fff\u2e80-\ud7ff\uf900-\uffff]/.test(spaced)
    ? withoutAccents(spaced)
        .replace(UNSPACED, inPairs)
        .match(/[\p{L}\p{M}\p{N}]+/gu)
    : spaced.match(/[a-z0-9]+/g)
  return words ?? []
}

/** False for words that say nothing of a subject: grammar, pleasantries, numbers, hashes and ids. */
export const isTopical = (word: string): boolean =>
  word.length > 1 && word.length <= LONGEST_WORD && !isStopWord(word) && !/^\d|\d.*\d.*\d.*\d|\d\D+\d/.test(word)

/** The form that a lower-case English word shares with its relatives, by Porter's rules. Stored indexes are made of it. */
export const stem = (word: string): string => (/\d/.test(word) ? word : stemmer(word))
