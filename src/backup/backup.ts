import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  ioFailed,
  NonBlank,
  operation,
  optional,
  required,
  toggle,
} from "../contract/mod.ts"
import {
  byteSize,
  counted,
  deletePath,
  exists,
  isoNow,
  labelled,
  resolvePath,
  type Style,
  statOf,
} from "../platform/mod.ts"
import { chosenBackend, stagingBeside } from "../project/mod.ts"
import { copyTables, countRows, dataTables, LocalDatabases, query, Store, storeMigrations } from "../store/mod.ts"
import { copyCorpus, corpusErrors, inCorpus } from "../trace/mod.ts"
import { Archives, ENTRIES, Manifest, Part, WouldReplace } from "./archive.ts"
import { savedSettings } from "./settings.ts"

const isSqlite = query((sql) => Effect.succeed(sql.onDialectOrElse({ sqlite: () => true, orElse: () => false })))

/** Says whether SQLite could copy the store's file whole, which is several times as quick as copying its rows. */
const copyFile = Effect.fnUntraced(function* (path: string) {
  const store = yield* Store
  if (!(yield* store.read(isSqlite)) || !(yield* exists(store.location))) return false
  return yield* (yield* LocalDatabases).snapshot(store.location, path).pipe(
    Effect.as(true),
    // If only an index is damaged, the rows can still be saved.
    Effect.catchTag("store_damaged", () => Effect.as(deletePath(path), false)),
  )
})

/** Copies one snapshot of the store into a new SQLite file, whatever the backend. */
const copyStore = Effect.fnUntraced(function* (path: string) {
  const [store, isCopied] = [yield* Store, yield* copyFile(path)]
  const copy = yield* (yield* LocalDatabases).open(path, storeMigrations)
  const tables = yield* copy.read(dataTables(storeMigrations))
  if (!isCopied) yield* copy.write(query((to) => store.read(query((from) => copyTables(tables, { from, to })))))
  return { location: store.location, rows: yield* copy.read(countRows(tables)) }
}, Effect.scoped)

/** Writes a backup in one step: a crash leaves the old file or the new. */
export const writeBackup = Effect.fnUntraced(function* (
  file: string,
  { only, note }: { readonly only?: Part | undefined; readonly note?: string },
) {
  const fs = yield* FileSystem
  const { join } = yield* Path
  const { progress } = yield* Feedback
  const { contents, draft } = yield* stagingBeside(file)
  const written = Effect.mapError(ioFailed(`write ${file}`))
  yield* progress("copying")
  const manifest: Manifest = {
    format: "orlop-backup/1",
    created_at: yield* isoNow,
    note,
    store: only === "transcripts" ? null : yield* copyStore(join(contents, ENTRIES.store)),
    sessions: only === "store" ? null : yield* inCorpus(undefined)(copyCorpus(join(contents, ENTRIES.corpus))),
    settings: yield* savedSettings,
  }
  yield* written(fs.writeFileString(join(contents, ENTRIES.manifest), JSON.stringify(manifest, null, 2)))
  yield* progress("compressing")
  yield* (yield* Archives).pack(contents, draft)
  const { size } = yield* written(Effect.zipRight(fs.rename(draft, file), fs.stat(file)))
  return { file, bytes: Number(size), ...manifest }
}, Effect.scoped)

/** Nobody should think that their data is safe, or restored, when it is on a server or is kept nowhere. */
export const requireOwnStore = Effect.fnUntraced(function* (only: Part | undefined, instead: string) {
  const backend = only === "transcripts" ? undefined : (yield* chosenBackend).value
  if (backend === "memory")
    yield* new BadUsage({ message: "the memory backend keeps nothing", hint: command`backend use sqlite` })
  if (backend === "hosted") {
    yield* new BadUsage({
      message: "your tasks and memory are on a server; run this there, or log out to use this machine's own store",
      hint: instead,
    })
  }
})

export const contentsText = (
  { store, sessions }: Pick<Manifest, "store" | "sessions">,
  settings: ReadonlyArray<string>,
  style: Style,
): ReadonlyArray<string> => {
  const { projects = 0, tasks = 0, graph_claims: claims = 0 } = store?.rows ?? {}
  const held = `${counted(projects, "project")}, ${counted(tasks, "task")}, ${counted(claims, "claim revision")}`
  return labelled(
    style,
    [
      ["store", store && `${held} ${style.dim(`(${store.location})`)}`],
      ["transcripts", sessions !== null && counted(sessions, "session")],
      ["settings", settings.length > 0 && settings.join(", ")],
    ],
    2,
  )
}

export const backup = operation({
  path: "backup",
  description: "write the store and the transcript corpus to one file, which any home or backend can restore",
  effect: "reads",
  lengthy: true,
  localOnly: true,
  grants: true,
  input: Schema.Struct({
    file: required(NonBlank, "the file to write, a gzipped tar"),
    only: optional(Part, "leave the other part out"),
    overwrite: toggle("replace the file if it exists"),
  }),
  cli: { positionals: ["file"] },
  output: Schema.Struct({ file: Schema.String, bytes: Schema.Int, ...Manifest.fields }),
  errors: [...corpusErrors, BadUsage, WouldReplace],
  run: Effect.fnUntraced(function* ({ file, only, overwrite }) {
    yield* requireOwnStore(only, command`backup ${file} --only transcripts`)
    const path = yield* resolvePath(file)
    const there = yield* statOf(path)
    if (file === "-" || (there && there.type !== "File"))
      return yield* new BadUsage({ message: `${file} is not a file`, hint: command`backup orlop-backup.tgz` })
    if (there && !overwrite) {
      const hint = command`backup ${file} ${only ? ["--only", only] : []} --overwrite`
      return yield* new WouldReplace({ message: `${file} already exists`, hint })
    }
    return yield* writeBackup(path, { only })
  }),
  render: (made, style, { file }) => [
    `Wrote ${made.file} (${byteSize(made.bytes)}).`,
    ...contentsText(made, Object.keys(made.settings), style),
    made.sessions
      ? "Transcripts are in it as they are, secrets included, so keep it private."
      : Boolean(made.store?.rows.ledger_sources) &&
        "The secrets of the ledger's webhooks are in it, so keep it private.",
    style.next(command`restore ${file}`),
  ],
})
