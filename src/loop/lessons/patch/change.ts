// What one file's section becomes.
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff"
import * as Either from "effect/Either"
import type { Redact } from "../../../platform/mod.ts"
import { fingerprintsOf, standsIn } from "../../nudges/loaded.ts"
import type { Lesson } from "../lesson.ts"
import type { Target } from "./files.ts"
import { codeIn, paragraphsOf, scan, withoutCode } from "./markdown.ts"
import { WARNS } from "./mentions.ts"
import type { LeftOut, Offer } from "./offers.ts"
import { sectionIn } from "./section.ts"

/** Every line costs every session of every agent. */
const MOST_LINES = 10

export interface Change {
  readonly path: string
  readonly before: string | undefined
  readonly after: string
  readonly lessons: ReadonlyArray<Offer>
  readonly leftOut: ReadonlyArray<LeftOut>
}

/** Whether a paragraph gives a lesson in other words: it names the same commands, and says the same of them. */
const paraphrases = (paragraph: string, { advice, remedy }: Lesson): boolean => {
  const [wanted, named] = [codeIn(advice ?? ""), codeIn(paragraph)]
  const sense =
    remedy?.kind === "first" ? /\b(?:before|first|fails?)\b/i : remedy?.kind === "folder" ? /\b(?:in|from)\b/i : WARNS
  const isEnough = wanted.length > 1 || remedy?.kind === "never"
  return isEnough && wanted.every((code) => named.includes(code)) && sense.test(withoutCode(paragraph))
}

export const changeTo = (
  { path, text, imported, isServed }: Target,
  offers: ReadonlyArray<Offer & { readonly lesson: Lesson }>,
): Either.Either<Change, string> =>
  Either.map(sectionIn(text ?? ""), ({ byPeople, wasTakenOver, withLines }) => {
    const said = new Set([byPeople, ...imported].flatMap(fingerprintsOf))
    const paragraphs = [byPeople, ...imported].flatMap((each) => paragraphsOf(scan(each).lines))
    const [lessons, leftOut]: [Array<Offer>, Array<LeftOut>] = [[], []]
    const advised = new Set<string>()
    for (const { id, line, lesson } of isServed ? [] : offers) {
      const advice = lesson.advice ?? line
      const isSaid = standsIn(said, line) || standsIn(said, advice) || paragraphs.some((it) => paraphrases(it, lesson))
      const reason =
        (advised.has(advice.toLowerCase()) && "another lesson says the same") ||
        (isSaid && `${path} says so already`) ||
        (wasTakenOver(line) && `a person changed or deleted its line in ${path}`) ||
        (lessons.length >= MOST_LINES && `the section is full, at ${MOST_LINES} lines`)
      advised.add(advice.toLowerCase())
      if (reason) leftOut.push({ id, reason })
      else lessons.push({ id, line })
    }
    return { path, before: text, after: withLines(lessons.map(({ line }) => line)), lessons, leftOut }
  })

/** A redacted line would not apply, so fewer lines are shown around a change that is near a secret. */
export const diffOf = ({ path, before, after }: Change, redact: Redact): string => {
  const from = before === undefined ? "/dev/null" : `a/${path}`
  const withContext = (context: number) =>
    createTwoFilesPatch(from, `b/${path}`, before ?? "", after, undefined, undefined, {
      context,
      headerOptions: FILE_HEADERS_ONLY,
    })
  return [3, 1].map(withContext).find((diff) => redact(diff) === diff) ?? withContext(0)
}
