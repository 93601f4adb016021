// How well a document answers a query: BM25F over a title and a body, with credit for words that stand together.
import { sumAll } from "effect/Number"
import { sumOf } from "../../platform/mod.ts"
import { type Document, documentOf, termsOf } from "./terms.ts"

// The textbook values of BM25 and of sequential dependence. None is fitted to a data set.
const K1 = 1.2
const B = 0.75
export const TITLE_WEIGHT = 3
const PAIR_WEIGHT = 0.15

/** Keeps the rarity of a term sensible while memory holds only a few documents. */
const UNSEEN_DOCUMENTS = 10
const MOST_TERMS = 256

export interface Question {
  /** Each term's weight. A query has a title too, and what it repeats matters more. */
  readonly terms: ReadonlyMap<string, number>
  /** For each term, those that directly follow it. */
  readonly followers: ReadonlyMap<string, ReadonlySet<string>>
}

const saturated = (count: number, lengthNorm = 1): number => count / (count + K1 * lengthNorm)

export const questionOf = (text: string): Question => {
  const { title, body } = documentOf(text)
  const all = [...title, ...body]
  // In a script without spaces one character means too little, unless it is all that was asked.
  const inPairs = new Set(all.flatMap((term) => (term.length === 2 && term >= "\u0e00" ? [...term] : [])))
  const counts = new Map<string, number>()
  const followers = new Map<string, Set<string>>()
  for (const [at, term] of all.entries()) {
    if (inPairs.has(term) || (counts.size >= MOST_TERMS && !counts.has(term))) continue
    counts.set(term, (counts.get(term) ?? 0) + (at < title.length ? TITLE_WEIGHT : 1))
    const next = all[at + 1]
    if (next !== undefined) followers.set(term, (followers.get(term) ?? new Set<string>()).add(next))
  }
  return { terms: new Map(Array.from(counts, ([term, count]) => [term, saturated(count)])), followers }
}

/** How many documents there are, and how many hold each of a question's terms. */
export interface Statistics {
  readonly documents: number
  readonly holding: ReadonlyMap<string, number>
}

/** What each of the question's terms is worth: its weight times its rarity. */
export const worthOf = ({ terms }: Question, { documents, holding }: Statistics): ReadonlyMap<string, number> =>
  new Map(
    Array.from(terms, ([term, weight]) => {
      const count = Math.min(documents, holding.get(term) ?? 0)
      return [term, weight * Math.log(1 + (documents + UNSEEN_DOCUMENTS - count + 0.5) / (count + 0.5))]
    }),
  )

/** Words of nearly every programming task. They help to rank, but do not make two texts related. */
export const EVERYDAY = `add bug change code create error fail failure file fix get issue make need new problem run set support
  test update use work`

/** The number of documents at which a word that memory has never seen is half-way to meaning "another subject". */
const VOCABULARY_SETTLES = 300

export const unseenWeightAt = (documents: number): number =>
  0.15 + (0.85 * documents) / (documents + VOCABULARY_SETTLES)

/** Whether a document shares enough of the question to be shown at all. */
const relatedness = (worth: ReadonlyMap<string, number>, { documents, holding }: Statistics) => {
  const everyday = new Set(termsOf(EVERYDAY))
  const unseenWeight = unseenWeightAt(documents)
  const seen = sumAll(Array.from(worth, ([term, value]) => (holding.get(term) ? value : 0)))
  const unseen = sumAll(worth.values()) - seen
  // The longer a question, the less of it any one answer repeats.
  const enough = Math.min(0.34, 0.9 / Math.sqrt(worth.size))
  return (matched: ReadonlyArray<string>, titleShare: number): boolean => {
    const found = sumAll(matched.map((term) => worth.get(term) ?? 0))
    if (matched.every((term) => everyday.has(term))) return found >= 0.6 * (seen + unseen)
    const share = found / (seen + unseen * unseenWeight)
    // One word in passing is chance, unless it is most of the question.
    if (matched.length === 1 && titleShare === 0) return share >= 0.5
    const isOnTopic = seen >= 2 * unseen * unseenWeight
    return share >= enough || (isOnTopic && share * titleShare >= 0.04)
  }
}

/** A claim's document with those of its entities. Text that they repeat counts once. */
type Candidate = ReadonlyArray<Document>

const lengthOf = (candidate: Candidate): number =>
  Math.max(1, ...candidate.map(({ title, body }) => title.length + body.length))

/** What a text has of a question. */
export interface Match {
  /** How often it holds each term, a title's weighing more. */
  readonly counts: ReadonlyMap<string, number>
  /** The question's neighbouring terms that stand together in it too, as `first second`. */
  readonly pairs: ReadonlySet<string>
}

/** Scores matches from 0 to 1. A text's length is given as a multiple of the usual. */
export const scorer = (
  { followers }: Question,
  worth: ReadonlyMap<string, number>,
): ((match: Match, length: number) => number) => {
  const worthOfTerm = (term: string) => worth.get(term) ?? 0
  const pairWorth = new Map<string, number>()
  for (const [term, next] of followers)
    for (const to of next) pairWorth.set(`${term} ${to}`, (worthOfTerm(term) + worthOfTerm(to)) / 2)
  const best = sumAll(worth.values()) + PAIR_WEIGHT * sumAll(pairWorth.values())
  return ({ counts, pairs }, length) => {
    const words = sumOf(counts, ([term, count]) => worthOfTerm(term) * saturated(count, 1 - B + B * length))
    return (words + PAIR_WEIGHT * sumOf(pairs, (pair) => pairWorth.get(pair) ?? 0)) / best
  }
}

/** Each candidate's relevance, from 0 to 1. It is 0 for one that is unrelated. */
export const relevanceOf = (
  question: Question,
  statistics: Statistics,
  candidates: ReadonlyArray<Candidate>,
): ReadonlyArray<number> => {
  const worth = worthOf(question, statistics)
  const isRelated = relatedness(worth, statistics)
  const scoreOf = scorer(question, worth)
  const usualLength = sumAll(candidates.map(lengthOf)) / candidates.length

  return candidates.map((candidate) => {
    const strength = new Map<string, number>()
    const pairs = new Set<string>()
    let titleShare = 0
    for (const { title, body } of candidate) {
      const counts = new Map<string, number>()
      const tally = (terms: ReadonlyArray<string>, weight: number) => {
        let previous = ""
        for (const term of terms) {
          const asked = worth.has(term)
          if (asked) counts.set(term, (counts.get(term) ?? 0) + weight)
          if (asked && question.followers.get(previous)?.has(term)) pairs.add(`${previous} ${term}`)
          previous = term
        }
      }
      tally(title, TITLE_WEIGHT)
      titleShare = Math.max(titleShare, counts.size / Math.max(1, title.length))
      tally(body, 1)
      for (const [term, count] of counts) strength.set(term, Math.max(count, strength.get(term) ?? 0))
    }
    if (strength.size === 0 || !isRelated([...strength.keys()], titleShare)) return 0
    return scoreOf({ counts: strength, pairs }, lengthOf(candidate) / usualLength)
  })
}
