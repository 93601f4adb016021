import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Machine } from "../platform/mod.ts"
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

export const localBackendSetting: Setting<"sqlite" | "memory" | "postgres"> = setting({
  key: "local_backend",
  description: "this machine's own store while the backend is hosted, to which `logout` goes back",
  schema: BackendName.pipe(Schema.pickLiteral("sqlite", "memory", "postgres")),
  fallback: "sqlite",
})

/** A password with a bare `/`, `?` or `#` would be taken for a host and a path, and so be looked up and printed. */
const isDatabaseUrl = (url: string): boolean =>
  /^postgres(ql)?:\/\/[^/?#]*(\/[^@?#]*)?(\?(\w+=[^#]*)?)?$/i.test(url) && URL.canParse(url)

export const databaseUrlSetting: Setting<string | null> = setting({
  key: "database_url",
  description: "the PostgreSQL database, as postgres://USER:PASSWORD@HOST/NAME with the password percent-encoded",
  schema: Schema.NullOr(Schema.String.pipe(Schema.filter(isDatabaseUrl))),
  fallback: null,
  secret: true,
})

/** With no choice saved, `ORLOP_DATABASE_URL` chooses `postgres`, so that no server quietly keeps its data in a file. */
const choiceIn = Effect.fnUntraced(function* <Name>(choice: Setting<Name>) {
  const saved = yield* (yield* Settings).explain(choice)
  return saved.source === "default" && (yield* Machine).env.ORLOP_DATABASE_URL !== undefined
    ? { value: "postgres" as const, source: "ORLOP_DATABASE_URL" }
    : saved
})

/** The backend and what chose it. `ORLOP_URL` chooses `hosted`, unless `ORLOP_BACKEND` says otherwise. */
export const chosenBackend = Effect.gen(function* () {
  const { ORLOP_URL, ORLOP_BACKEND } = (yield* Machine).env
  if (ORLOP_URL !== undefined && ORLOP_BACKEND === undefined) return { value: "hosted" as const, source: "ORLOP_URL" }
  return yield* choiceIn(backendSetting)
})

/** This machine's own store, which `serve`, `cloud` and `--local` use even while other commands go to a server. */
export const ownBackend = Effect.gen(function* () {
  const { value } = yield* choiceIn(backendSetting)
  return value === "hosted" ? (yield* choiceIn(localBackendSetting)).value : value
})
