import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { Graph } from "../../graph/mod.ts"
import { counted, type Style } from "../../platform/mod.ts"
import { Lesson } from "../lessons/lesson.ts"
import { learnList } from "../lessons/operations/list.ts"
import { lessonRows } from "../lessons/text.ts"

export const MemoryDigest = Schema.Struct({
  entities: Schema.Number,
  claims: Schema.Number,
  /** Rules and decisions that agents wrote, and no person has accepted. */
  rules_waiting: Schema.Number,
  lessons_waiting: Schema.Number,
  /** The newest of them. */
  lessons: Schema.Array(Lesson),
})
type MemoryDigest = typeof MemoryDigest.Type

const LESSONS_SHOWN = 3

export const memoryDigest = Effect.gen(function* () {
  const {
    counts: { entities, claims },
    rules_waiting,
  } = yield* Graph.status()
  const { lessons } = yield* learnList.serve({})
  return { entities, claims, rules_waiting, lessons_waiting: lessons.length, lessons: lessons.slice(0, LESSONS_SHOWN) }
}).pipe(Effect.catchTag("usage", Effect.die))

export const memorySection = (
  { entities, claims, rules_waiting, lessons_waiting, lessons }: MemoryDigest,
  style: Style,
): ReadonlyArray<string> => {
  const tally = [
    ...(claims > 0 ? [`${counted(claims, "claim")} about ${counted(entities, "entity", "entities")}`] : []),
    ...(lessons_waiting > 0 ? [`${counted(lessons_waiting, "lesson")} waiting for review`] : []),
  ]
  const waiting = `${counted(rules_waiting, "rule or decision from an agent waits", "rules and decisions from agents wait")} for you`
  return tally.length === 0
    ? []
    : [
        `${style.bold("Memory")} ${style.dim(tally.join(", "))}`,
        ...lessonRows(lessons, style),
        ...(rules_waiting > 0 ? [`  ${waiting}: ${command`graph rules --waiting`}`] : []),
      ]
}
