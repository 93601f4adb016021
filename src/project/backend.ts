import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Machine } from "./machine.ts"
import { type Setting, setting } from "./setting.ts"
import { Settings } from "./settings.ts"

/** Where the `Store` can live. */
export const backends = {
  sqlite: { summary: "one file under ORLOP_HOME", durable: true },
  memory: { summary: "kept only as long as one process runs", durable: false },
  postgres: { summary: "the database at ORLOP_DATABASE_URL, which many servers can share", durable: true },
  hosted: { summary: "an Orlop server: the one that you logged in to, or ORLOP_URL", durable: true },
} as const

export const BackendName = Schema.Literal("sqlite", "memory", "postgres", "hosted")

export const backendSetting: Setting<typeof BackendName.Type> = setting({
  key: "backend",
  description: "where projects, tasks and memory are stored: sqlite, memory, postgres or hosted",
  schema: BackendName,
  fallback: "sqlite",
})

export const databaseUrlSetting: Setting<string | null> = setting({
  key: "database_url",
  description: "the PostgreSQL database, as postgres://USER:PASSWORD@HOST/NAME",
  schema: Schema.NullOr(
    Schema.String.pipe(Schema.filter((url) => /^postgres(ql)?:\/\//.test(url) && URL.canParse(url))),
  ),
  fallback: null,
  secret: true,
})

/**
 * The backend and what chose it. `ORLOP_URL` chooses `hosted`, unless `ORLOP_BACKEND` says otherwise. With no choice
 * saved, `ORLOP_DATABASE_URL` chooses `postgres`, so that no server quietly keeps its data in a file instead.
 */
export const chosenBackend = Effect.gen(function* () {
  const { ORLOP_URL, ORLOP_BACKEND, ORLOP_DATABASE_URL } = (yield* Machine).env
  if (ORLOP_URL !== undefined && ORLOP_BACKEND === undefined) return { value: "hosted" as const, source: "ORLOP_URL" }
  const saved = yield* (yield* Settings).explain(backendSetting)
  return saved.source === "default" && ORLOP_DATABASE_URL !== undefined
    ? { value: "postgres" as const, source: "ORLOP_DATABASE_URL" }
    : saved
})
