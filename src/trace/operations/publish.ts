import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, NonBlank, notReadField, operation, required, toggle } from "../../contract/mod.ts"
import { counted, resolvePath, StringOrNull, Strings } from "../../platform/mod.ts"
import { Corpus } from "../corpus/corpus.ts"
import { corpusErrors, NothingToPublish, queryErrors, trinoErrors } from "../errors.ts"
import { SessionsLost } from "../publish/reading.ts"
import { notePublished } from "../publish/withdrawal.ts"
import { agentField, answering, filterErrors, filtersOf, readerFields } from "./shared.ts"

const isUrl = (text: string): boolean => /^[a-z][a-z\d]+:\/\//i.test(text)

export const tracePublish = operation({
  path: "trace publish",
  description: "write the corpus, redacted, as Parquet to a folder that many machines share; only changes are written",
  effect: "writes",
  localOnly: true,
  grants: true,
  input: Schema.Struct({
    dir: required(
      NonBlank.pipe(
        Schema.filter((text) => !isUrl(text) || "must be a folder; mount the bucket, or copy the folder to it"),
      ),
      "the shared folder",
    ),
    ...agentField,
    ...readerFields,
  }),
  cli: { positionals: ["dir"], negatable: ["refresh"] },
  output: Schema.Struct({
    folder: Schema.String,
    machine: Schema.String,
    sessions: Schema.Int,
    /** Sessions that were there and are no longer: forgotten, expired, not selected, or now another machine's. */
    withdrawn: Schema.Int,
    /** Sessions that another machine has published, or forgotten. */
    left_to_others: Schema.Int,
    days: Schema.Int,
    days_written: Schema.Int,
    ...notReadField,
  }),
  errors: [...filterErrors, NothingToPublish, SessionsLost],
  run: ({ dir, agent, ...input }) =>
    Effect.gen(function* () {
      if (!(yield* Corpus).exists)
        return yield* new NothingToPublish({
          message: "the corpus holds no session",
          hint: command`trace status`,
        })
      const { selection } = yield* filtersOf({ agent })
      const { publish } = yield* Effect.promise(() => import("../publish/publish.ts"))
      const folder = yield* resolvePath(dir)
      return yield* Effect.tap(publish(folder, selection), notePublished(folder))
    }).pipe(answering(input)),
  isPartial: isStale,
  render: ({ folder, machine, sessions, withdrawn, left_to_others, days, days_written }, style) => [
    `${folder} holds ${counted(sessions, "session")} from ${style.bold(machine)}.`,
    days_written > 0 ? `Wrote ${days_written} of ${counted(days, "day")}.` : withdrawn === 0 && "Nothing had changed.",
    withdrawn > 0 && `Withdrew ${counted(withdrawn, "session")}.`,
    left_to_others > 0 &&
      `Left out ${counted(left_to_others, "session")} that another machine has published or forgotten.`,
    style.next(command`trace ddl ${folder}`),
  ],
})

export const traceDdl = operation({
  path: "trace ddl",
  description: "print the Trino table definitions for a published folder, or create the tables",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    location: required(NonBlank, "the folder as Trino sees it: a path, or a URL such as s3://bucket/orlop"),
    create: toggle("run them on the Trino at trino.url"),
  }),
  cli: { positionals: ["location"] },
  output: Schema.Struct({ statements: Strings, trino: StringOrNull }),
  errors: [...corpusErrors, ...queryErrors, ...trinoErrors],
  run: ({ location, create }) =>
    Effect.gen(function* () {
      const { connectTrino, trinoPlace } = yield* Effect.promise(() => import("../publish/trino.ts"))
      const { definitionsFor, partitionSync, publishedTables } = yield* Effect.promise(
        () => import("../publish/tables.ts"),
      )
      const place = yield* trinoPlace
      const statements = [
        ...definitionsFor(isUrl(location) ? location : `file://${yield* resolvePath(location)}`, place),
        ...publishedTables.map(({ name }) => partitionSync(name, place)),
      ]
      if (!create) return { statements, trino: null }
      const { url, run } = yield* connectTrino
      yield* Effect.forEach(statements, run)
      return { statements, trino: url }
    }),
  verbatim: true,
  render: ({ statements, trino }, style) =>
    trino === null
      ? statements.map((statement) => `${statement};`)
      : [
          `The tables are defined on ${trino}.`,
          style.next(command`trace query --engine trino ${"select machine, count(*) from sessions group by 1"}`),
        ],
})
