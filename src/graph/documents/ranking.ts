// The sections that answer a question. The score is memory's BM25F, with a heading as the title.
import * as Effect from "effect/Effect"
import { isUnder, mapInTurns, sumOf } from "../../platform/mod.ts"
import { EVERYDAY, type Statistics, scorer, TITLE_WEIGHT, unseenWeightAt, worthOf } from "../retrieval/relevance.ts"
import { termsOf } from "../retrieval/terms.ts"
import type { DocumentFile } from "./files.ts"
import { folderRuledBy } from "./kinds.ts"
import { passagesOf, plainText, type Section, sectionsOf, statusOf } from "./sections.ts"
import { type Skimmer, skimmer, type Tally } from "./skimming.ts"
import { wordingOf } from "./wording.ts"

/** A section, or one part of a long one, that has some of the question. */
interface Passage {
  readonly file: DocumentFile
  readonly section: Section
  readonly from: number
  readonly to: number
  readonly tally: Tally
  /** The terms of the question that its heading has. */
  readonly headed: ReadonlyArray<string>
}

export interface Ranked extends Passage {
  readonly score: number
  readonly status: string | undefined
  /** How much of the question a line of it has. */
  readonly worthOfLine: (line: string) => number
}

/** The section is only a decision record's date or status. It would match by the record's title, and say nothing. */
const isOnlyALabel = (text: string, { heading, bodyStart, end }: Section): boolean =>
  /^status$/i.test(heading) || !/^(?![-* ]{0,4}(?:date|status|deciders)\b).*\w/im.test(text.slice(bodyStart, end))

const passagesIn = (reader: Skimmer, stored: DocumentFile): ReadonlyArray<Passage> => {
  const name = stored.kind === "instructions" && !stored.path.includes("/") ? "" : stored.path.replace(/\.\w+$/, "")
  const skim = reader.skimFor(stored.text) ?? (reader.skimFor(name) && reader.skim)
  if (!skim) return []
  const file = { ...stored, text: plainText(stored.text) }
  const passages: Array<Passage> = []
  for (const section of sectionsOf(file.text)) {
    if (file.kind === "decision" && isOnlyALabel(file.text, section)) continue
    const context = `${name}\n${section.above.join("\n")}`
    for (const [from, to] of passagesOf(file.text, section)) {
      const heading = skim(section.heading, TITLE_WEIGHT)
      const headed = heading ? [...heading.counts.keys()] : []
      const tally = reader.skim(context, 1, skim(file.text.slice(from, to), 1, heading))
      if (tally) passages.push({ file, section, from, to, tally, headed })
    }
  }
  return passages
}

/** How much of its heading the question has. */
const shareOfHeading = ({ section, headed }: Passage): number =>
  headed.length && Math.min(1, headed.length / termsOf(section.heading).length)

/** Whether a passage has enough of the question's subject to be shown. Long prose has any one word by chance. */
const relatedness = (subject: ReadonlyArray<string>, worth: ReadonlyMap<string, number>, statistics: Statistics) => {
  const everyday = new Set(termsOf(`${EVERYDAY} app build time`))
  const worthOfAll = (terms: ReadonlyArray<string>) => sumOf(terms, (term) => worth.get(term) ?? 0)
  const whole = worthOfAll(subject)
  const unseen = worthOfAll(subject.filter((term) => !statistics.holding.has(term)))
  // A few pages lack many ordinary words, so there an unseen one says less of the subject.
  const findable = whole - unseen * (1 - Math.max(0.4, unseenWeightAt(statistics.documents)))
  // The longer a question, the less of it any one answer repeats.
  const enough = Math.min(0.55, 1.1 / Math.sqrt(subject.length))
  return (passage: Passage): boolean => {
    const { tally, headed } = passage
    const matched = subject.filter((term) => tally.counts.has(term))
    const telling = matched.filter((term) => !everyday.has(term))
    const found = worthOfAll(matched)
    const isItsTopic = matched.some((term) => headed.includes(term)) && shareOfHeading(passage) === 1
    if (isItsTopic && found / findable >= enough * 0.6) return true
    if (telling.length === 0) return found / whole >= 0.7
    const isInHeading = telling.some((term) => headed.includes(term))
    if (telling.length === 1 && !isInHeading) return found / whole >= Math.min(0.6, enough * 1.1)
    return found / findable >= enough * (isInHeading ? 0.8 : 1)
  }
}

/** How likely a passage is the answer, at most 1: more if its heading says little but what was asked. */
const focusOf = (passage: Passage): number => {
  const { file, section, from } = passage
  if (file.kind === "decision" && /^decision\b/i.test(section.heading)) return 1
  // A long section's heading says most about its beginning.
  const part = section.isLeadIn ? 0.85 : from > section.bodyStart ? 0.9 : 1
  return part * (0.75 + 0.25 * shareOfHeading(passage))
}

const FOR_NEWCOMERS = /^(?:\.github\/|docs?\/)?(?:readme|contributing|develop(?:ment|ing)|hacking)\.\w+$/i
/** Changelogs, plans, fixtures and examples, which do not say what holds today. */
const OF_THE_PAST =
  /(?:^|\/)(?:change-?logs?|changes|history|release[-_]?notes|archived?|plans|fixtures|testdata|examples?)[/.]|\d{4}-\d\d-\d\d/i
const ENDED = ["rejected", "deprecated", "superseded"]

/** How much a match in this file counts, at most 1. Instructions count most where they apply. */
const authorityOf = ({ path, kind }: DocumentFile, status: string | undefined, place: string): number => {
  if (kind === "instructions") return folderRuledBy(path) === "" || isUnder(place, folderRuledBy(path)) ? 1 : 0.8
  if (kind === "decision") return ENDED.includes(status ?? "") ? 0.5 : 0.85
  return FOR_NEWCOMERS.test(path) ? 0.9 : OF_THE_PAST.test(path) ? 0.5 : 0.75
}

/** Characters in a section of real documents. */
const USUAL_LENGTH = 600
/** A match this far behind the best is noise. */
const LEAST_SHARE_OF_BEST = 0.5
/** A section of one line is no better an answer than one of half the usual length. */
const SHORTEST = 0.5

/** A rule is one line, so among the best, words in one line count for more than words strewn about. */
const READ_CLOSELY = 24
const ONE_LINE_SHARE = 0.4

const bestFirst = (a: { readonly score: number }, b: { readonly score: number }): number => b.score - a.score

/** The best passage of each section that answers, best first. `place` is the path that the caller works on. */
export const rankSections = Effect.fnUntraced(function* (
  files: ReadonlyArray<DocumentFile>,
  text: string,
  { place, limit }: { readonly place: string; readonly limit: number },
): Effect.fn.Return<ReadonlyArray<Ranked>> {
  const question = wordingOf(text)
  if (question.terms.size === 0) return []
  const reader = skimmer(question)
  const skimmed = yield* mapInTurns(files, (file) => passagesIn(reader, file))
  // Files that have none of the question are not divided, so their sections are reckoned by size.
  const reckoned = sumOf(files, ({ text }) => Math.ceil(text.length / USUAL_LENGTH))
  const documents = Math.max(
    reckoned,
    sumOf(skimmed, ({ length }) => length),
  )
  const holding = new Map<string, number>()
  for (const passages of skimmed)
    for (const { tally } of passages)
      for (const term of tally.counts.keys()) holding.set(term, (holding.get(term) ?? 0) + 1)

  const worth = worthOf(question, { documents, holding })
  const [scoreOf, isRelated] = [scorer(question, worth), relatedness(question.subject, worth, { documents, holding })]
  const worthOfLine = (line: string) => sumOf(reader.skim(line, 1)?.counts.keys() ?? [], (term) => worth.get(term) ?? 0)
  const wholeWorth = sumOf(worth.values(), (each) => each)
  const ranked = skimmed
    .flatMap((passages) => {
      const related = passages.filter(isRelated)
      const file = related[0]?.file
      if (!file) return []
      const status = file.kind === "decision" ? statusOf(file.text) : undefined
      const standing = authorityOf(file, status, place)
      return related.map((passage) => {
        const length = Math.max(SHORTEST, (passage.to - passage.from) / USUAL_LENGTH)
        return {
          passage,
          status,
          score: standing * focusOf(passage) * scoreOf(passage.tally, length),
        }
      })
    })
    .sort(bestFirst)
    .slice(0, Math.max(READ_CLOSELY, limit * 4))
    .map((each) => {
      const { file, section, from, to } = each.passage
      const lines = file.text.slice(from, to).split("\n")
      const together = Math.max(...lines.map((line) => worthOfLine(`${section.heading} ${line}`))) / wholeWorth
      return { ...each, score: each.score * (1 - ONE_LINE_SHARE + ONE_LINE_SHARE * together) }
    })
    .sort(bestFirst)

  const best: Array<Ranked> = []
  const seen = new Set<string>()
  for (const { passage, status, score } of ranked) {
    if (best.length === limit || score < (best[0]?.score ?? 0) * LEAST_SHARE_OF_BEST) break
    const body = passage.file.text.slice(passage.section.bodyStart, passage.section.end).trim()
    if (!seen.has(body)) best.push({ ...passage, status, score, worthOfLine })
    seen.add(body)
  }
  return best
})
