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

export const queryTimeSetting: Setting<number> = setting({
  key: "trace.query_seconds",
  description: "the longest that one SQL query may run, in seconds",
  schema: wholeNumber(1, 86_400),
  fallback: 60,
})

export const maxSessionsSetting: Setting<number> = setting({
  key: "trace.max_sessions",
  description: "the most sessions that each model stage of trace analyze takes in one run",
  schema: wholeNumber(1),
  fallback: 50,
})

export const trinoUrl: Setting<string | null> = setting({
  key: "trino.url",
  description: "the Trino that trace query --engine trino asks",
  schema: Schema.NullOr(
    Schema.String.pipe(
      Schema.filter(
        (url) => (URL.canParse(url) && /^https?:\/\/[^@?#]+$/.test(url)) || "must be a URL without a password",
      ),
    ),
  ),
  fallback: null,
})

export const trinoUser: Setting<string | null> = setting({
  key: "trino.user",
  description: "your name on Trino; none is your name on this machine",
  schema: Schema.NullOr(NonBlank),
  fallback: null,
})

export const trinoPassword: Setting<string | null> = setting({
  key: "trino.password",
  description: "your password on Trino, which is sent over https only",
  schema: Schema.NullOr(NonBlank),
  fallback: null,
  secret: true,
})

const TrinoName = Schema.String.pipe(
  Schema.filter((name) => /^[a-z\d_-]+$/.test(name) || "must be lower-case letters, digits, _ or -"),
)

export const trinoCatalog: Setting<string> = setting({
  key: "trino.catalog",
  description: "the Hive catalog that holds the published tables",
  schema: TrinoName,
  fallback: "hive",
})

export const trinoSchema: Setting<string> = setting({
  key: "trino.schema",
  description: "the schema of the published tables",
  schema: TrinoName,
  fallback: "orlop",
})

export const traceSettings: ReadonlyArray<Setting> = [
  maxSessionsSetting,
  excludeSetting,
  keepDaysSetting,
  corpusRootSetting,
  queryMemorySetting,
  queryTimeSetting,
  trinoUrl,
  trinoUser,
  trinoPassword,
  trinoCatalog,
  trinoSchema,
]
