// Class-based TF-IDF: each cluster is one document.
import { isTopical, stem, wordsOf } from "../../../platform/mod.ts"

const TOP_TERMS = 10
const MOST_CLUSTERS = 0.95
/** A phrase stands for a word in it if it accounts for this much of the word's use. */
const ABSORBED_AT = 0.7

interface Term {
  readonly term: string
  readonly weight: number
  readonly rank: number
}

/** The words of a message and the pairs that stand side by side, each once, so no long message outvotes the rest. */
const termsIn = (message: string): ReadonlySet<string> => {
  const terms = new Set<string>()
  for (const clause of message.split(/[\n,;:!?()[\]{}<>"`|*]|\.\s/)) {
    let previous = ""
    for (const word of wordsOf(clause)) {
      const topical = isTopical(word)
      if (topical) terms.add(word)
      if (topical && previous !== "" && previous !== word) terms.add(`${previous} ${word}`)
      previous = topical ? word : ""
    }
  }
  return terms
}

/** The share of a cluster's distinct messages that each term is in, for terms in two or more. */
const sharesIn = (messages: ReadonlyArray<string>): ReadonlyMap<string, number> => {
  const distinct = new Set(messages)
  const counts = new Map<string, number>()
  for (const message of distinct) for (const term of termsIn(message)) counts.set(term, (counts.get(term) ?? 0) + 1)
  const recurring = [...counts].filter(([, count]) => count >= Math.min(2, distinct.size))
  return new Map(recurring.map(([term, count]) => [term, count / distinct.size]))
}

/** The terms that set each cluster apart from the others, best first. */
export const topTerms = (clusters: ReadonlyArray<ReadonlyArray<string>>): ReadonlyArray<ReadonlyArray<Term>> => {
  const shares = clusters.map(sharesIn)
  const overall = new Map<string, { readonly share: number; readonly clusters: number }>()
  for (const [term, share] of shares.flatMap((each) => [...each])) {
    const known = overall.get(term)
    overall.set(term, { share: (known?.share ?? 0) + share, clusters: (known?.clusters ?? 0) + 1 })
  }

  return shares.map((own) => {
    const isAbsorbing = (phrase: string, share: number) =>
      phrase.split(" ").some((word) => share >= ABSORBED_AT * (own.get(word) ?? 0))
    const candidates = [...own]
      .filter(([term]) => (overall.get(term)?.clusters ?? 0) <= Math.max(1, MOST_CLUSTERS * clusters.length))
      .filter(([term, share]) => isAbsorbing(term, share))
      .map(([term, share]) => ({
        term,
        weight: share * Math.log(1 + clusters.length / 10 / (overall.get(term)?.share ?? share)),
      }))
      .sort(
        (a, b) =>
          b.weight - a.weight || b.term.split(" ").length - a.term.split(" ").length || (a.term < b.term ? -1 : 1),
      )

    // A term that repeats a word of a better one adds nothing to read.
    const said = new Set<string>()
    const terms: Array<Term> = []
    for (const { term, weight } of candidates) {
      const words = term.split(" ").map(stem)
      if (words.some((word) => said.has(word))) continue
      for (const word of words) said.add(word)
      if (terms.push({ term, weight, rank: terms.length + 1 }) === TOP_TERMS) break
    }
    return terms
  })
}
