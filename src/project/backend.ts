import * as Schema from "effect/Schema"
import { type Setting, setting } from "./setting.ts"

/** Where the `Store` can live. */
export const backends = {
  sqlite: { summary: "one file under ORLOP_HOME", durable: true },
  memory: { summary: "kept only as long as one process runs", durable: false },
} as const

export const BackendName = Schema.Literal("sqlite", "memory")

export const backendSetting: Setting<typeof BackendName.Type> = setting({
  key: "backend",
  description: "where projects, tasks and memory are stored: sqlite or memory",
  schema: BackendName,
  fallback: "sqlite",
})
