import * as Effect from "effect/Effect"
import { byteSize, grouped } from "../../contract/mod.ts"
import { QueryTooLarge } from "../errors.ts"

const MOST_ROWS = 1_000_000
const MOST_ANSWER_BYTES = 200_000_000

/** An answer is held in memory, whichever engine gives it. */
export const checkAnswerSize = (rows: number, bytes: number): Effect.Effect<void, QueryTooLarge> =>
  rows <= MOST_ROWS && bytes <= MOST_ANSWER_BYTES
    ? Effect.void
    : new QueryTooLarge({
        message: `the answer is over the limit of ${grouped(MOST_ROWS)} rows or ${byteSize(MOST_ANSWER_BYTES)}; add a LIMIT or select less`,
      })

const MOST_STATEMENT_CHARACTERS = 200_000

export const checkStatementSize = (sql: string): Effect.Effect<void, QueryTooLarge> =>
  sql.length <= MOST_STATEMENT_CHARACTERS
    ? Effect.void
    : new QueryTooLarge({
        message: `the statement is over the limit of ${grouped(MOST_STATEMENT_CHARACTERS)} characters`,
      })
