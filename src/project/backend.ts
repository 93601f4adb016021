import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Machine } from "./machine.ts"
import { type Setting, setting } from "./setting.ts"
import { Settings } from "./settings.ts"

/** Where the `Store` can live. */
export const backends = {
  sqlite: { summary: "one file under ORLOP_HOME", durable: true },
  memory: { summary: "kept only as long as one process runs", durable: false },
  hosted: { summary: "an Orlop server: the one that you logged in to, or ORLOP_URL", durable: true },
} as const

export const BackendName = Schema.Literal("sqlite", "memory", "hosted")

export const backendSetting: Setting<typeof BackendName.Type> = setting({
  key: "backend",
  description: "where projects, tasks and memory are stored: sqlite, memory or hosted",
  schema: BackendName,
  fallback: "sqlite",
})

/** The backend and what chose it. `ORLOP_URL` chooses `hosted`, unless `ORLOP_BACKEND` says otherwise. */
export const chosenBackend = Effect.gen(function* () {
  const { ORLOP_URL, ORLOP_BACKEND } = (yield* Machine).env
  if (ORLOP_URL !== undefined && ORLOP_BACKEND === undefined) return { value: "hosted" as const, source: "ORLOP_URL" }
  return yield* (yield* Settings).explain(backendSetting)
})
