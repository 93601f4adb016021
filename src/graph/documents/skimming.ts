// Finds a question's terms in text that has no index. Only the words that begin like one of them are tokenised.
import { withoutAccents } from "../../platform/mod.ts"
import { termsOf } from "../retrieval/terms.ts"
import type { Wording } from "./wording.ts"

export interface Tally {
  readonly counts: Map<string, number>
  readonly pairs: Set<string>
}

export interface Skimmer {
  /** A `skim` for the parts of a text, which is quicker if that has no accents. None if it has none of the question. */
  readonly skimFor: (whole: string) => Skimmer["skim"] | undefined
  /** Adds what a text has of the question to a tally, each occurrence with a weight. */
  readonly skim: (text: string, weight: number, tally?: Tally) => Tally | undefined
}

/** How every word with this stem begins. Stemming may have changed its last letter: "copy" is `copi`. */
const beginningOf = (term: string): string => (term.length > 2 ? term.replace(/i$|(?<=...)e$|(?<=..b)l$/, "") : term)

const ACCENTED = /[\u00c0-\u052f\u1e00-\u1fff\ufb00-\ufb06\uff01-\uff9f]/
const plain = (text: string): string => (ACCENTED.test(text) ? withoutAccents(text) : text)

/** Two terms with more between them than a few words of grammar do not stand together. */
const WIDEST_GAP = 12

/** What another word for a term counts. */
const OTHER_WORD = 0.6

const isLower = (code: number) => code >= 97 && code <= 122
const isUpper = (code: number) => code >= 65 && code <= 90

/** A capital may begin a part of an identifier. */
const beginsWord = (text: string, at: number): boolean => {
  const [before, own] = [text.charCodeAt(at - 1), text.charCodeAt(at)]
  if (isLower(own)) return !isLower(before) && !isUpper(before)
  return !isUpper(own) || !isUpper(before) || isLower(text.charCodeAt(at + 1))
}

export const skimmer = ({ sought, followers }: Wording): Skimmer => {
  // Terms are letters and digits only. The longest come first, for the scripts in which `\w` matches nothing.
  const beginnings = Array.from(sought.keys(), beginningOf).sort((a, b) => b.length - a.length)
  const clue = new RegExp(`(?:${beginnings.join("|")})\\w{0,48}`, "gi")
  const known = new Map<string, ReadonlyArray<readonly [term: string, share: number]>>()
  /** The asked terms that start where the word does. Its later parts are met in their turn. */
  const termsAt = (word: string) => {
    let found = known.get(word)
    if (!found) {
      const lower = word.toLowerCase().replaceAll("_", "")
      found = termsOf(word).flatMap((own) => {
        const meant = lower.startsWith(beginningOf(own)) ? (sought.get(own) ?? []) : []
        return meant.map((term) => [term, term === own ? 1 : OTHER_WORD] as const)
      })
      known.set(word, found)
    }
    return found
  }

  const skimPlain: Skimmer["skim"] = (text, weight, tally) => {
    let [previous, previousEnd] = ["", 0]
    clue.lastIndex = 0
    for (let found = clue.exec(text); found; found = clue.exec(text)) {
      const at = found.index
      clue.lastIndex = at + 1
      if (!beginsWord(text, at)) continue
      for (const [term, share] of termsAt(found[0])) {
        tally ??= { counts: new Map(), pairs: new Set() }
        tally.counts.set(term, (tally.counts.get(term) ?? 0) + weight * share)
        const follows = at - previousEnd <= WIDEST_GAP && followers.get(previous)?.has(term)
        if (follows && termsOf(text.slice(previousEnd, at)).length === 0) tally.pairs.add(`${previous} ${term}`)
        previous = term
        previousEnd = at + found[0].length
      }
    }
    return tally
  }
  const skim: Skimmer["skim"] = (text, weight, tally) => skimPlain(plain(text), weight, tally)
  const skimFor: Skimmer["skimFor"] = (whole) => {
    const text = plain(whole)
    if (text.search(clue) < 0) return undefined
    return text === whole ? skimPlain : skim
  }
  return { skim, skimFor }
}
