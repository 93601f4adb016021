// Trino's client protocol: https://trino.io/docs/current/develop/client-protocol.html

import * as Effect from "effect/Effect"
import * as Encoding from "effect/Encoding"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { command, type Table } from "../../contract/mod.ts"
import {
  backoff,
  callHttp,
  type HttpAnswer,
  type HttpCall,
  inRealTime,
  Machine,
  oneLine,
  retryAfterSeconds,
  truncate,
  withoutEndSlash,
} from "../../platform/mod.ts"
import { PrivateUrl, Settings } from "../../project/mod.ts"
import {
  QueryTooLarge,
  SandboxRefused,
  SqlInvalid,
  SqlSyntax,
  TrinoDenied,
  TrinoNotSet,
  TrinoUnavailable,
} from "../errors.ts"
import { trinoCatalog, trinoPassword, trinoSchema, trinoUrl, trinoUser } from "../settings.ts"
import { checkAnswerSize, checkStatementSize, withinTimeLimit } from "../sql/limits.ts"
import { partitionSync, publishedTables } from "./tables.ts"

const TIMEOUT_MS = 60_000

/** A gateway in front of Trino asks in this way to be tried again shortly. */
const isBusy = ({ status }: HttpAnswer): boolean => [429, 502, 503, 504].includes(status)

const whileBusy = () =>
  Schedule.passthrough(
    backoff({
      attempts: 6,
      firstMs: 100,
      longestMs: 1000,
      isTransient: isBusy,
      askedSeconds: ({ headers }) => retryAfterSeconds(headers),
    }),
  )

const Failure = Schema.Struct({ message: Schema.String, errorName: Schema.String, errorType: Schema.String })

const Results = Schema.Struct({
  nextUri: Schema.optional(Schema.String),
  columns: Schema.optional(Schema.Array(Schema.Struct({ name: Schema.String, type: Schema.String }))),
  data: Schema.optional(Schema.Array(Schema.Array(Schema.Unknown))),
  error: Schema.optional(Failure),
})

const classified = ({ message, errorName, errorType }: typeof Failure.Type) => {
  if (errorName === "SYNTAX_ERROR") return new SqlSyntax({ message })
  if (errorName === "PERMISSION_DENIED") return new TrinoDenied({ message })
  if (/^(CATALOG|SCHEMA|TABLE)_NOT_FOUND$/.test(errorName)) {
    const names = publishedTables.map(({ name }) => name).join(", ")
    return new SqlInvalid({
      message: `${message}; once defined, the tables are ${names}`,
      hint: command`trace ddl --help`,
    })
  }
  if (errorType === "USER_ERROR") return new SqlInvalid({ message })
  if (errorName.startsWith("EXCEEDED_")) return new QueryTooLarge({ message })
  return new TrinoUnavailable({ message: `Trino failed: ${message}` })
}

/** A cell as DuckDB's would be: times in ISO 8601, and decimals as numbers. */
const cellOf = (type: string, cell: unknown): unknown => {
  if (typeof cell !== "string") return cell
  if (type.startsWith("decimal")) return Number(cell)
  return type.startsWith("timestamp") ? cell.replace(/^(\S+) (\S+)( UTC)?$/, "$1T$2Z") : cell
}

/** Quotes the integers that a JSON number cannot hold. */
export const withExactIntegers = (json: string): string =>
  /\d{16}/.test(json)
    ? json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
        /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
      )
    : json

/** `count(*), count(*)` may have one name twice, and a JSON row may not. */
const distinct = (names: ReadonlyArray<string>): ReadonlyArray<string> =>
  names.map((name, at) => (names.indexOf(name) === at ? name : `${name}:${at}`))

export const trinoPlace = Effect.flatMap(Settings, ({ get }) =>
  Effect.all({ catalog: get(trinoCatalog), schema: get(trinoSchema) }),
)

/** Runs any statement on the Trino of the settings. */
export const connectTrino = Effect.gen(function* () {
  const { get } = yield* Settings
  const [url, password, place] = [yield* get(trinoUrl), yield* get(trinoPassword), yield* trinoPlace]
  if (url === null)
    return yield* new TrinoNotSet({
      message: "no Trino is set",
      hint: command`config set trino.url http://localhost:8080`,
    })
  if (password !== null && !Schema.is(PrivateUrl)(url))
    return yield* new TrinoNotSet({ message: `${trinoPassword.key} is sent over https only, and ${url} is not that` })
  const user = (yield* get(trinoUser)) ?? (yield* Machine).userName
  const headers = {
    ...(password === null
      ? { "x-trino-user": encodeURIComponent(user).replaceAll("%40", "@") }
      : { authorization: `Basic ${Encoding.encodeBase64(`${user}:${password}`)}` }),
    "x-trino-catalog": place.catalog,
    "x-trino-schema": place.schema,
    "x-trino-source": "orlop",
    "x-trino-time-zone": "UTC",
  }

  const exchange = (call: HttpCall) =>
    Effect.mapError(
      callHttp({ timeoutMs: TIMEOUT_MS, ...call, headers }),
      (failure) => new TrinoUnavailable({ message: failure.from(url) }),
    )

  const fetchResults = Effect.fnUntraced(function* (call: HttpCall) {
    const answer = yield* inRealTime(Effect.repeat(exchange(call), whileBusy()))
    const message = `${url} answered ${answer.status}`
    if (answer.status === 401 || answer.status === 403)
      return yield* new TrinoDenied({ message: `${message}; check ${trinoUser.key} and ${trinoPassword.key}` })
    if (isBusy(answer) || answer.status >= 500) return yield* new TrinoUnavailable({ message })
    const results = Schema.decodeOption(Schema.parseJson(Results))(withExactIntegers(answer.text))
    if (answer.status === 200 && results._tag === "Some") return { ...results.value, bytes: answer.text.length }
    return yield* new TrinoNotSet({
      message: `${message}, and not as Trino does: ${truncate(oneLine(answer.text), 120)}`,
    })
  })

  const run = Effect.fnUntraced(function* (sql: string) {
    let next: string | undefined
    // A query that is left unread would go on running.
    yield* Effect.addFinalizer(() =>
      next ? Effect.ignore(exchange({ url: next, method: "DELETE", timeoutMs: 2000 })) : Effect.void,
    )
    const rows: Array<ReadonlyArray<unknown>> = []
    let columns: NonNullable<(typeof Results.Type)["columns"]> = []
    let bytes = 0
    let page = yield* fetchResults({ url: `${withoutEndSlash(url)}/v1/statement`, body: sql })
    for (;;) {
      next = page.nextUri?.startsWith(`${new URL(url).origin}/`) ? page.nextUri : undefined
      if (page.error) return yield* Effect.fail(classified(page.error))
      if (page.nextUri !== next)
        return yield* new TrinoNotSet({
          message: `${url} sent the rest of its answer to another address; behind a proxy, Trino needs http-server.process-forwarded=true`,
        })
      columns = page.columns ?? columns
      for (const row of page.data ?? []) rows.push(row.map((cell, at) => cellOf(columns[at]?.type ?? "", cell)))
      bytes += page.bytes
      yield* checkAnswerSize(rows.length, bytes)
      if (next === undefined) return { columns: distinct(columns.map(({ name }) => name)), rows } satisfies Table
      page = yield* fetchResults({ url: next })
    }
  }, Effect.scoped)

  return { url, place, run }
})

/** Trino takes one statement at a time, and its first words say what kind. EXPLAIN ANALYZE runs what it explains. */
export const isReading = (sql: string): boolean =>
  /^(?:explain (?:analyze (?:verbose )?|(?:type \w+ |format \w+ )*))?(?:select|with|values|table|show|describe|desc) /.test(
    `${sql.replace(/--[^\r\n]*|\/\*.*?(?:\*\/|$)/gs, " ").toLowerCase()} `.replace(/\W+/g, " ").trimStart(),
  )

/** Runs a user's reading statement, after Trino has looked for new machines and months in the tables that it names. */
export const queryTrino = (sql: string) =>
  Effect.gen(function* () {
    yield* checkStatementSize(sql)
    if (!isReading(sql))
      return yield* new SandboxRefused({ message: "only reading statements run here: SELECT, WITH, SHOW and DESCRIBE" })
    const { place, run } = yield* connectTrino
    const named = publishedTables.filter(({ name }) => new RegExp(`\\b${name}\\b`, "i").test(sql))
    const refresh = (table: string) =>
      Effect.catchTags(run(partitionSync(table, place)), {
        // The word may be no table's name, and if it is, the query says best what is wrong.
        sql_invalid: () => Effect.void,
        trino_denied: ({ message }) =>
          new TrinoDenied({ message: `${message}; without sync_partition_metadata, new months would be left out` }),
      })
    yield* Effect.forEach(named, ({ name }) => refresh(name), { concurrency: "unbounded" })
    return yield* run(sql.replace(/;\s*$/, ""))
  }).pipe(withinTimeLimit)
