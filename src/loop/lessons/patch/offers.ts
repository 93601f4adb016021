// Which accepted lessons are fit for an instruction file.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { bugsWithSignature, findClaims, type Moment, presentIn } from "../../../graph/mod.ts"
import { loadRedact } from "../../../platform/mod.ts"
import { currentProject } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { isLearned, isLearnedFix } from "../items.ts"
import { type Lesson, WHY_SILENCED } from "../lesson.ts"
import { storedLessons } from "../operations/shared.ts"
import { lineOf, objectionTo } from "./wording.ts"

export const Offer = Schema.Struct({ id: Schema.String, line: Schema.String })
export type Offer = typeof Offer.Type

export const LeftOut = Schema.Struct({ id: Schema.String, reason: Schema.String })
export type LeftOut = typeof LeftOut.Type

export const ENDED = "it was withdrawn from memory"
const MOST_CLAIMS = 50

const isInMemory = Effect.fnUntraced(function* (moment: Moment, { entity_key, signature }: Lesson) {
  if (entity_key === null) return false
  if (signature === null) {
    const claims = yield* findClaims(moment, { subjects: [entity_key] }, { order: "newest", limit: MOST_CLAIMS })
    return claims.some(({ value }) => isLearned(value))
  }
  return (yield* bugsWithSignature(moment, [signature], MOST_CLAIMS)).some(
    ({ key, claims }) => key === entity_key && claims.some(isLearnedFix),
  )
})

/** The best borne out first. */
export const offers = Effect.gen(function* () {
  const [project, redact] = [(yield* currentProject)?.id ?? "", yield* loadRedact]
  const accepted = (yield* storedLessons()).filter(({ status }) => status === "accepted")
  const live = yield* (yield* Store).read(
    Effect.flatMap(presentIn(project), (moment) => Effect.filter(accepted, (lesson) => isInMemory(moment, lesson))),
  )
  const [left_out, lessons] = Arr.partitionMap(accepted, (lesson): Either.Either<Offer, LeftOut> => {
    const { id, silenced } = lesson
    const line = lineOf(lesson)
    const reason =
      (!live.includes(lesson) && ENDED) ||
      (silenced && WHY_SILENCED[silenced]) ||
      (line === "" && "it names nothing to run") ||
      objectionTo(line, redact)
    return reason ? Either.left({ id, reason }) : Either.right({ id, line })
  })
  return { lessons, left_out }
})
