// Whether two rules in English contradict each other, judged by their words alone. It would rather miss a pair than
// cry wolf: rules that are merely on one subject are no contradiction.
import { termsOf } from "../retrieval/terms.ts"

type Phrase = ReadonlyArray<string>

interface Stance {
  readonly wanted: Phrase
  readonly forbidden: ReadonlyArray<Phrase>
  /** What it picks among alternatives: the word after "use" or "with", and a number that sets a size. */
  readonly chosen: Phrase
}

const CLAUSE_END = /[,;:!]\s|\.(?:\s|$)|\bbut\b/i
const NEGATION = /\b(?:never|not|no longer|no|don['’]?t|mustn['’]?t|shouldn['’]?t|avoid|stop|instead of|rather than)\b/i
const CHOICE =
  /\b(?:use[sd]?|using|prefer|with|via)\s+(?:(?:a|an|the|only)\s+)?([\p{L}\p{N}_]+)|\b(?:at most|at least|up to|under|to|is)\s+(\d+)/giu
const FILLER = new Set(termsOf("always ever use used using prefer must please anymore again via"))

const phraseOf = (text: string): Phrase => termsOf(text).filter((term) => !FILLER.has(term))

export const stanceOf = (rule: string): Stance => {
  const clauses = rule
    .replace(/(\bprefer\b.*?)\bover\b/i, "$1 not")
    .split(CLAUSE_END)
    .map((clause) => clause.split(NEGATION))
  const wanted = clauses.map(([before = ""]) => before).join(" ")
  return {
    wanted: phraseOf(wanted),
    forbidden: clauses
      .flatMap(([, ...after]) => after.flatMap((text) => text.split(/\bn?or\b/i)))
      .map(phraseOf)
      .filter((phrase) => phrase.length > 0),
    chosen: Array.from(wanted.matchAll(CHOICE)).flatMap(([, word, number]) => phraseOf(word ?? number ?? "")),
  }
}

/** One forbids the very thing that the other is about, and not something that the other only mentions. */
const forbids = (one: Stance, { wanted, chosen }: Stance): boolean =>
  one.forbidden.some((phrase) => {
    const at = wanted.findIndex((_, from) => phrase.every((term, offset) => wanted[from + offset] === term))
    if (at < 0) return false
    const rest = wanted.filter((term) => !phrase.includes(term))
    const isOnlyAbout = rest.every((term) => one.wanted.includes(term))
    // "Use pnpm to install, not npm" leaves npm free for publishing.
    const isAnywhere = one.wanted.every((term) => one.chosen.includes(term))
    return isOnlyAbout || (isAnywhere && (at === 0 || phrase.every((term) => chosen.includes(term))))
  })

/** They say the same but for one choice. */
const choosesOtherwise = (one: Stance, other: Stance): boolean => {
  if (one.chosen.length === 0 || other.chosen.length === 0) return false
  const own = (a: Stance, b: Stance) => a.wanted.filter((term) => !b.wanted.includes(term))
  const [[mine, ...more], [theirs, ...further]] = [own(one, other), own(other, one)]
  if (mine === undefined || theirs === undefined || more.length + further.length > 0) return false
  return one.wanted.length > 1 && one.chosen.includes(mine) && other.chosen.includes(theirs)
}

export const contradict = (one: Stance, other: Stance): boolean =>
  forbids(one, other) || forbids(other, one) || choosesOtherwise(one, other)
