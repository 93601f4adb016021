import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { counted, type Style } from "../../contract/mod.ts"
import { CatalogOperations } from "../../graph/mod.ts"
import { Lesson } from "../lessons/lesson.ts"
import { learnList } from "../lessons/operations/list.ts"
import { lessonRows } from "../lessons/text.ts"

export const MemoryDigest = Schema.Struct({
  entities: Schema.Number,
  claims: Schema.Number,
  lessons_waiting: Schema.Number,
  /** The newest of them. */
  lessons: Schema.Array(Lesson),
})
type MemoryDigest = typeof MemoryDigest.Type

const LESSONS_SHOWN = 3

export const memoryDigest = Effect.gen(function* () {
  const { entities, claims } = (yield* CatalogOperations.status.serve({})).counts
  const { lessons } = yield* learnList.serve({})
  return { entities, claims, lessons_waiting: lessons.length, lessons: lessons.slice(0, LESSONS_SHOWN) }
}).pipe(Effect.catchTag("usage", Effect.die))

export const memorySection = (
  { entities, claims, lessons_waiting, lessons }: MemoryDigest,
  style: Style,
): ReadonlyArray<string> => {
  const tally = [
    ...(claims > 0 ? [`${counted(claims, "claim")} about ${counted(entities, "entity", "entities")}`] : []),
    ...(lessons_waiting > 0 ? [`${counted(lessons_waiting, "lesson")} waiting for review`] : []),
  ]
  return tally.length === 0
    ? []
    : [`${style.bold("Memory")} ${style.dim(tally.join(", "))}`, ...lessonRows(lessons, style)]
}
