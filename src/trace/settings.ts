import * as Schema from "effect/Schema"
import { NonBlank, wholeNumber } from "../contract/mod.ts"
import { type Setting, setting } from "../project/mod.ts"

export const excludeSetting: Setting<ReadonlyArray<string>> = setting({
  key: "trace.exclude",
  description: "folders whose transcripts are never read: those that agents worked in, or that hold the files",
  schema: Schema.Array(
    Schema.String.pipe(
      Schema.filter((path) => /^(?:\/|~(?:\/|$)|[A-Za-z]:[\\/])/.test(path) || "must begin with / or ~/"),
    ),
  ),
  fallback: [],
})

export const keepDaysSetting: Setting<number | null> = setting({
  key: "trace.keep_days",
  description: "erase a session this many days after its last step; none keeps all",
  schema: Schema.NullOr(wholeNumber(1, 100_000)),
  fallback: null,
})

export const corpusRootSetting: Setting<string | null> = setting({
  key: "trace.corpus_root",
  description: "the corpus's folder; none is `trace` under ORLOP_HOME",
  schema: Schema.NullOr(NonBlank),
  fallback: null,
})

export const queryMemorySetting: Setting<number> = setting({
  key: "trace.query_memory_mb",
  description: "the most memory that one SQL query may use, in MB",
  schema: wholeNumber(64),
  fallback: 2000,
})

export const maxSessionsSetting: Setting<number> = setting({
  key: "trace.max_sessions",
  description: "the most sessions that each model stage of trace analyze takes in one run",
  schema: wholeNumber(1),
  fallback: 50,
})

export const traceSettings: ReadonlyArray<Setting> = [
  maxSessionsSetting,
  excludeSetting,
  keepDaysSetting,
  corpusRootSetting,
  queryMemorySetting,
]
