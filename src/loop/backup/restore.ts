import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  counted,
  Feedback,
  isoTime,
  NonBlank,
  operation,
  optional,
  required,
  toggle,
} from "../../contract/mod.ts"
import { reindex, SearchIndex } from "../../graph/mod.ts"
import { chosenBackend, FileNotFound, Machine, Projects, resolvePath } from "../../project/mod.ts"
import {
  copyTables,
  type Database,
  dataTables,
  LocalDatabases,
  Store,
  storeMigrations,
  tablesInUse,
} from "../../store/mod.ts"
import { corpusFolder, inCorpus, knownSessions, listSessions, replaceCorpus } from "../../trace/mod.ts"
import { Archives, ENTRIES, InvalidBackup, Manifest, Part, stagingBeside, WouldReplace } from "./archive.ts"
import { contentsText, requireOwnStore, writeBackup } from "./backup.ts"
import { adoptSettings } from "./settings.ts"

/** Unpacks a backup into a folder, and checks that it holds what its manifest says. */
const unpacked = (file: string, folder: string) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const { join } = yield* Path
    const path = yield* resolvePath(file)
    yield* Effect.mapError(fs.access(path), () => new FileNotFound({ message: `${file} does not exist` }))
    yield* (yield* Archives).unpack(path, folder)
    return yield* fs.readFileString(join(folder, ENTRIES.manifest)).pipe(
      Effect.flatMap(Schema.decode(Schema.parseJson(Manifest))),
      Effect.tap(({ store }) => store && fs.access(join(folder, ENTRIES.store))),
      Effect.tap(({ sessions }) => (sessions ? fs.access(join(folder, ENTRIES.corpus)) : Effect.void)),
      Effect.mapError(() => new InvalidBackup({ message: `${file} is not a backup that this Orlop can read` })),
    )
  })

/** Replaces every table in one transaction, in which `check` first sees which of them are in use. */
const loadStore = <E>(saved: Database, check: (inUse: ReadonlyArray<string>) => Effect.Effect<void, E>) =>
  Effect.gen(function* () {
    const tables = yield* saved.read(dataTables(storeMigrations))
    const { registry } = yield* Projects
    const store = yield* Store
    const load = Effect.gen(function* () {
      const to = yield* SqlClient
      yield* check(yield* tablesInUse(tables))
      for (const { id } of (yield* registry).projects) yield* (yield* SearchIndex).erase(id, "all")
      const rows = yield* saved.read(Effect.flatMap(SqlClient, (from) => copyTables(tables, { from, to })))
      for (const { id } of (yield* registry).projects) yield* reindex(id)
      return { location: store.location, rows }
    })
    return yield* store.write(load)
  })

/** What is to become of this home's corpus: it stays if it has all that the backup has, as after a change of backend. */
const corpusStanding = (saved: string) =>
  Effect.gen(function* () {
    const here = yield* inCorpus(undefined)(knownSessions)
    const lacking = (yield* inCorpus(saved)(listSessions({}))).filter(({ id }) => !here.has(id)).length
    return { isEmpty: here.size === 0, lacking }
  })

export const restore = operation({
  path: "restore",
  description: "load a backup into this home and its backend",
  effect: "destroys",
  localOnly: true,
  grants: true,
  input: Schema.Struct({
    file: required(NonBlank, "a file that `backup` wrote"),
    only: optional(Part, "leave the other part as it is"),
    force: toggle("replace what is here, which is first set aside"),
    message: optional(NonBlank, "why, which --force needs"),
  }),
  cli: { positionals: ["file"], short: { message: "m" } },
  output: Schema.Struct({
    created_at: Schema.String,
    store: Manifest.fields.store,
    /** Null where the corpus was left as it is. */
    sessions: Manifest.fields.sessions,
    settings: Schema.Array(Schema.String),
    set_aside: Schema.Array(Schema.String),
  }),
  errors: [BadUsage, FileNotFound, InvalidBackup, WouldReplace],
  run: ({ file, only, force, message }) =>
    Effect.gen(function* () {
      const { join } = yield* Path
      const { home } = yield* Machine
      const { progress } = yield* Feedback
      const isForced = force && message !== undefined
      const refuse = (why: string) =>
        new WouldReplace({
          message: `${why}; a restore replaces, and does not merge`,
          missing: [...(force ? [] : ["--force"]), ...(message ? [] : ["-m WHY"])],
          hint: command`restore ${file} ${only ? ["--only", only] : []} --force -m ${message ?? "going back to the backup"}`,
        })

      yield* requireOwnStore(only, command`restore ${file} --only transcripts`)
      if (only !== "transcripts" && (yield* chosenBackend).value === "memory")
        return yield* new BadUsage({
          message: "the memory backend would keep nothing",
          hint: command`backend use sqlite`,
        })
      const corpus = yield* corpusFolder(undefined)
      const folder = yield* stagingBeside(corpus)
      yield* progress("unpacking")
      const manifest = yield* unpacked(file, folder)
      if (only && (only === "store" ? manifest.store : manifest.sessions) === null)
        return yield* new InvalidBackup({ message: `${file} was written without the ${only}` })

      const savedCorpus = join(folder, ENTRIES.corpus)
      const standing = only !== "store" && manifest.sessions ? yield* corpusStanding(savedCorpus) : undefined
      if (standing && !standing.isEmpty && standing.lacking > 0 && !isForced)
        return yield* refuse(
          `this home has transcripts of its own, without ${counted(standing.lacking, "session")} of the backup (--only store leaves them be)`,
        )

      const stamp = `before-restore-${isoTime(yield* Clock.currentTimeMillis).replaceAll(":", "")}`
      const set_aside: Array<string> = []
      let store: Manifest["store"] = null
      if (only !== "transcripts" && manifest.store) {
        // Opening migrates the copy, so an older backup loads and a newer one is refused.
        const saved = yield* (yield* LocalDatabases).open(join(folder, ENTRIES.store), storeMigrations)
        if ((yield* saved.migrate).length === storeMigrations.length)
          return yield* new InvalidBackup({ message: `${file} holds no store, though it says that it does` })
        const { location } = yield* Store
        if (isForced)
          set_aside.push((yield* writeBackup(join(home, `${stamp}.tgz`), { only: "store", note: message })).file)
        yield* progress("loading the store")
        store = yield* loadStore(saved, (inUse) =>
          inUse.length === 0 || isForced ? Effect.void : refuse(`${location} is not empty`),
        )
      }

      const takesCorpus = standing !== undefined && (standing.lacking > 0 || isForced)
      if (takesCorpus) set_aside.push(...(yield* replaceCorpus(savedCorpus, `${corpus}.${stamp}`)))
      const settings = yield* adoptSettings(manifest.settings)
      return {
        created_at: manifest.created_at,
        store,
        sessions: takesCorpus ? manifest.sessions : null,
        settings,
        set_aside,
      }
    }).pipe(Effect.scoped),
  render: (restored, style) => [
    restored.store === null && restored.sessions === null
      ? "This home already has all of the backup's sessions."
      : `Restored the backup of ${restored.created_at}.`,
    ...contentsText(restored, restored.settings, style),
    ...restored.set_aside.map((path) => `What was here is in ${path}; delete it when you are sure.`),
    style.next(restored.store ? command`project list` : command`trace status`),
  ],
})
