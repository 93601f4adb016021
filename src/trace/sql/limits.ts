import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { byteSize, counted, grouped, inRealTime } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import type { CorpusFault } from "../errors.ts"
import { QueryTooLarge, QueryTooSlow } from "../errors.ts"
import { queryMemorySetting, queryTimeSetting } from "../settings.ts"

const MOST_ROWS = 1_000_000
export const MOST_ANSWER_BYTES = 200_000_000

export const answerTooLarge = (): QueryTooLarge =>
  new QueryTooLarge({
    message: `the answer is over the limit of ${grouped(MOST_ROWS)} rows or ${byteSize(MOST_ANSWER_BYTES)}; add a LIMIT or select less`,
  })

/** About the bytes that a cell takes in memory. Even an empty one takes some, and so does each item within it. */
export const cellSize = (cell: unknown): number => {
  if (typeof cell !== "object" || cell === null) return Math.max(8, typeof cell === "string" ? cell.length : 0)
  const items: ReadonlyArray<unknown> = Array.isArray(cell) ? cell : Object.entries(cell).flat()
  return items.reduce<number>((sum, item) => sum + cellSize(item), 40)
}

/** An answer is held in memory, whichever engine gives it. */
export const checkAnswerSize = (rows: number, bytes: number): Effect.Effect<void, QueryTooLarge> =>
  rows <= MOST_ROWS && bytes <= MOST_ANSWER_BYTES ? Effect.void : answerTooLarge()

export const outOfMemory = (memoryMb: number): QueryTooLarge =>
  new QueryTooLarge({
    message: `the query needs more memory than the ${grouped(memoryMb)} MB that ${queryMemorySetting.key} allows, or than the machine has free; select fewer rows or columns, or raise it`,
    hint: command`config get ${queryMemorySetting.key}`,
  })

/** Interrupts a user's query once its time is up. */
export const withinTimeLimit = Effect.fnUntraced(function* <A, E, R>(
  query: Effect.Effect<A, E, R>,
): Effect.fn.Return<A, E | QueryTooSlow | CorpusFault, R | Settings> {
  const seconds = yield* (yield* Settings).get(queryTimeSetting)
  const tooSlow = new QueryTooSlow({
    message: `the query was stopped after the ${counted(seconds, "second")} that ${queryTimeSetting.key} allows; narrow it, or raise that`,
    hint: command`config get ${queryTimeSetting.key}`,
  })
  return yield* Effect.raceFirst(query, Effect.zipRight(inRealTime(Effect.sleep(seconds * 1000)), tooSlow))
})

const MOST_STATEMENT_CHARACTERS = 200_000

export const checkStatementSize = (sql: string): Effect.Effect<void, QueryTooLarge> =>
  sql.length <= MOST_STATEMENT_CHARACTERS
    ? Effect.void
    : new QueryTooLarge({
        message: `the statement is over the limit of ${grouped(MOST_STATEMENT_CHARACTERS)} characters`,
      })
