import * as Effect from "effect/Effect"
import { counted, type Fault } from "../contract/mod.ts"
import { type Materializing, materialize } from "./corpus/materialize.ts"

/** Work that cron runs on a schedule. */
export interface Lane {
  readonly name: string
  readonly schedule: string
  readonly run: Effect.Effect<{ readonly outcome: "ran" | "skipped"; readonly note: string }, Fault, Materializing>
}

export const lanes: ReadonlyArray<Lane> = [
  {
    name: "materialize",
    schedule: "*/10 * * * *",
    run: Effect.map(materialize(), ({ materialized, unreadable }) => ({
      outcome: "ran",
      note: [`read ${counted(materialized, "session")}`, ...unreadable.map(({ path }) => `cannot read ${path}`)].join(
        "; ",
      ),
    })),
  },
]
