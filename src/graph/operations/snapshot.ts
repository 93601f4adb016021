import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  command,
  ioFailed,
  marked,
  NonBlank,
  operationWithLocalStep,
  required,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import {
  counted,
  escapeControls,
  fileErrors,
  resolvePath,
  StringOrNull,
  withoutSecrets,
  writeAtomically,
} from "../../platform/mod.ts"
import { NoProject, Projects } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { ConfirmationRequired, FileExists, InvalidSnapshot } from "../errors.ts"
import { writeMemory } from "../storage/reading.ts"
import { cypherOf } from "../transfer/cypher.ts"
import * as Snapshots from "../transfer/snapshots.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { nameOfFile, readJson } from "./files.ts"
import { redactBatch } from "./redaction.ts"
import { confirmed, readErrors } from "./shared.ts"

const LARGEST_SNAPSHOT_BYTES = 500_000_000

const format = withDefault(
  Schema.Literal("json", "cypher"),
  "json",
  "json can be imported again; cypher feeds Neo4j or FalkorDB",
)

const EXPORT_START = /^(\s{0,4}$|\s*\{\s*"format_version"|CREATE INDEX FOR \(orlop:|\/\/ Orlop project memory)/

/** An export replaces an earlier export, and no other file. */
const requireReplaceable = (path: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    if (!(yield* fs.exists(path))) return
    if ((yield* fs.stat(path)).type === "File") {
      const start = yield* (yield* fs.open(path)).readAlloc(100)
      if (EXPORT_START.test(new TextDecoder().decode(Option.getOrUndefined(start)))) return
    }
    return yield* new FileExists({ message: `${path} exists and is not an export; choose another name or delete it` })
  }).pipe(
    Effect.scoped,
    Effect.catchTag("SystemError", "BadArgument", (error) => ioFailed(`read ${path}`)(error)),
  )

export const exportGraph = operationWithLocalStep({
  path: "graph export",
  description: "write every entity and claim, with its history, to a file",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ format }),
  cli: { positionals: ["file"] },
  output: Schema.Struct({
    file: StringOrNull,
    entities: Schema.Number,
    claims: Schema.Number,
    snapshot: Schema.optional(Schema.Unknown),
    cypher: Schema.optional(Schema.String),
    ...envelopeFields,
  }),
  errors: [...readErrors, NoProject, FileExists],
  local: {
    args: Schema.Struct({
      file: marked("file", required(NonBlank, "where to write, or - for standard output")),
      format,
    }),
    run: Effect.fnUntraced(function* (args, send) {
      if (args.file === "-") return yield* send({ format: args.format })
      const file = yield* resolvePath(args.file)
      yield* requireReplaceable(file)
      const { snapshot, cypher, ...counts } = yield* send({ format: args.format })
      yield* writeAtomically(file, cypher ?? `${escapeControls(JSON.stringify(snapshot))}\n`)
      return { ...counts, file }
    }),
  },
  run: Effect.fnUntraced(function* (input) {
    const { id: project } = yield* (yield* Projects).get(undefined)
    const [snapshot, envelope] = yield* (yield* Store).read(
      Effect.all([Snapshots.take(project), envelopeOf({ project }, "graph export", command`graph status`)]),
    )
    const counts = {
      file: null,
      entities: snapshot.entities?.length ?? 0,
      claims: snapshot.claims.length,
      ...envelope,
    }
    return input.format === "cypher"
      ? { ...counts, cypher: cypherOf(yield* withoutSecrets(snapshot)) }
      : { ...counts, snapshot }
  }),
  json: (output) => output.snapshot ?? output,
  verbatim: true,
  unredacted: { cypher: "it is made of a redacted snapshot" },
  render: ({ file, entities, claims, snapshot, cypher }) =>
    file === null
      ? (cypher ?? escapeControls(JSON.stringify(snapshot)))
      : `Wrote ${counted(entities, "entity", "entities")} and ${counted(claims, "claim")} to ${file}.`,
})

const yes = toggle("confirm the import")

export const importGraph = operationWithLocalStep({
  path: "graph import",
  description: "restore a snapshot into an empty project, or merge it by key into one that has memory",
  effect: "destroys",
  access: { reach: "project" },
  bulk: true,
  input: marked("exact", Schema.Struct({ snapshot: required(Schema.Unknown, "what `graph export` wrote") })),
  cli: { positionals: ["file"], short: { yes: "y" } },
  output: Schema.Struct({ ...Snapshots.Imported.fields, ...envelopeFields }),
  errors: [...readErrors, ...fileErrors, InvalidSnapshot, ConfirmationRequired],
  local: {
    args: Schema.Struct({ file: marked("file", required(NonBlank, "the snapshot, or - for standard input")), yes }),
    run: Effect.fnUntraced(function* ({ file, yes }, send) {
      yield* confirmed(yes, `writes ${nameOfFile(file)} into memory unreviewed`, command`graph import ${file} --yes`)
      return yield* send({ snapshot: yield* readJson(file, LARGEST_SNAPSHOT_BYTES) })
    }),
  },
  run: Effect.fnUntraced(function* (input) {
    const snapshot = yield* Snapshots.decode(yield* redactBatch(input.snapshot))
    return yield* writeMemory(function* ({ id: project }) {
      const imported = yield* Snapshots.load(project, snapshot)
      return { ...imported, ...(yield* envelopeOf({ project }, "graph import", command`graph status`)) }
    })
  }),
  render: ({ mode, entities, claims, unchanged, conflicts, forgotten, ...answer }, style) => [
    `${mode === "restored" ? "Restored" : "Merged"} ${counted(entities, "entity", "entities")} and ${counted(claims, "claim")}.`,
    unchanged > 0 && `Memory already had ${counted(unchanged, "claim")}.`,
    forgotten > 0 && `Left out ${counted(forgotten, "claim")} that you erased.`,
    conflicts.length > 0 && `It kept its own, later version of ${counted(conflicts.length, "claim")}:`,
    ...conflicts.slice(0, 10).map((key) => `  ${key}`),
    nextLine(style, answer),
  ],
})
