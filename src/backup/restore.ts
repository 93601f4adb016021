import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  NonBlank,
  operation,
  optional,
  problemJson,
  required,
  StoreNewer,
  toggle,
} from "../contract/mod.ts"
import { reindexStore } from "../graph/mod.ts"
import { counted, FileNotFound, isoNow, resolvePath, Strings } from "../platform/mod.ts"
import { homePath, SET_ASIDE, stagingBeside } from "../project/mod.ts"
import {
  copyTables,
  countRows,
  type Database,
  dataTables,
  findColumn,
  LocalDatabases,
  Store,
  storeMigrations,
  Text,
} from "../store/mod.ts"
import {
  corpusErrors,
  corpusFolder,
  inCorpus,
  knownSessions,
  listSessions,
  needsRebuild,
  replaceCorpus,
} from "../trace/mod.ts"
import { Archives, ENTRIES, InvalidBackup, Manifest, Part, WouldReplace } from "./archive.ts"
import { authorityToKeep, grantsAmong } from "./authority.ts"
import { contentsText, requireOwnStore, writeBackup } from "./backup.ts"
import { adoptSettings } from "./settings.ts"

/** Unpacks a backup into a folder, and checks that it holds what its manifest says. */
const unpacked = Effect.fnUntraced(function* (file: string, folder: string) {
  const fs = yield* FileSystem
  const { join } = yield* Path
  const path = yield* resolvePath(file)
  const { type } = yield* Effect.mapError(fs.stat(path), () => new FileNotFound({ message: `${file} does not exist` }))
  if (type === "Directory") return yield* new InvalidBackup({ message: `${file} is a folder, not a backup` })
  yield* (yield* Archives).unpack(path, folder)
  return yield* fs.readFileString(join(folder, ENTRIES.manifest)).pipe(
    Effect.flatMap(Schema.decode(Schema.parseJson(Manifest))),
    Effect.tap(({ store }) => store && fs.access(join(folder, ENTRIES.store))),
    Effect.tap(({ sessions }) => (sessions ? fs.access(join(folder, ENTRIES.corpus)) : Effect.void)),
    Effect.mapError(() => new InvalidBackup({ message: `${file} is not a backup that this Orlop can read` })),
  )
})

/** Opening migrates the copy, so an older backup loads and a newer one is refused. */
const savedStore = Effect.fnUntraced(function* (file: string, path: string) {
  const saved = yield* (yield* LocalDatabases).open(path, storeMigrations)
  const invalid = (why: string) => new InvalidBackup({ message: `the store in ${file} ${why}` })
  const applied = yield* Effect.catchTags(saved.migrate, {
    store_newer: (newer) =>
      new StoreNewer({
        ...problemJson(newer),
        message: `${file} was written by a newer Orlop; upgrade Orlop to restore it`,
      }),
    store_damaged: () => invalid("is damaged"),
  })
  return applied.length === storeMigrations.length ? yield* invalid("is missing") : saved
})

const projectIds = findColumn(Text)`select id from projects`

/** Replaces the tables in one transaction. If they hold anything, `makeWay` runs first, and no write comes between. */
const loadStore = Effect.fnUntraced(function* <E, R>(saved: Database, makeWay: Effect.Effect<unknown, E, R>) {
  const [all, incoming] = yield* saved.read(Effect.all([dataTables(storeMigrations), projectIds]))
  const store = yield* Store
  const load = Effect.gen(function* () {
    const [to, held] = [yield* SqlClient, yield* projectIds]
    // Compressing a large store is a longer silence than PostgreSQL allows other writers.
    yield* to.onDialectOrElse({
      pg: () => to`set local idle_in_transaction_session_timeout = 0`,
      orElse: () => Effect.void,
    })
    if (Object.keys(yield* countRows(all)).length > 0) yield* makeWay
    const sharesAProject = held.some((id) => incoming.includes(id))
    const loaded = yield* saved.read(
      Effect.gen(function* () {
        const stores = { from: yield* SqlClient, to }
        const { keepsTable, keepSecrets, ...kept } = yield* authorityToKeep(stores, sharesAProject)
        const replaced = all.filter(({ name }) => !keepsTable(name))
        yield* copyTables(replaced, stores)
        const rows = yield* countRows(replaced)
        return { store: { location: store.location, rows }, ...kept, webhooks_stopped: yield* keepSecrets }
      }),
    )
    yield* reindexStore(incoming)
    return loaded
  })
  return yield* store.write(load)
})

/** What is to become of this home's corpus: it stays if it has all that the backup has, as after a change of backend. */
const compareCorpus = Effect.fnUntraced(function* (saved: string) {
  // Without a catalog in order, nothing shows that the corpus has what the backup has.
  const here = yield* Effect.catchIf(inCorpus(undefined)(knownSessions), needsRebuild, () => Effect.succeed(undefined))
  const lacking = (yield* inCorpus(saved)(listSessions({}))).filter(({ id }) => !here?.has(id)).length
  return { isEmpty: here?.size === 0, lacking }
})

const grantsLine = (grants: ReadonlyArray<string>) =>
  grants.length > 0 &&
  `These work as they did at the time of the backup: ${grants.join(", ")}. Revoke again any that you revoked since.`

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
    /** The backup is of this same store, whose API keys and webhook secrets were left as they are. */
    keys_kept: Schema.Boolean,
    /** The engine's grants, approvals, mode and records were left as they are. */
    engine_kept: Schema.Boolean,
    /** Sources that came back without the secret that they had. */
    webhooks_stopped: Strings,
    /** Null where the corpus was left as it is. */
    sessions: Manifest.fields.sessions,
    settings: Strings,
    set_aside: Strings,
  }),
  errors: [...corpusErrors, BadUsage, FileNotFound, InvalidBackup, WouldReplace],
  run: Effect.fnUntraced(function* ({ file, only, force, message }) {
    const { join } = yield* Path
    const { progress } = yield* Feedback
    const isForced = force && message !== undefined
    const refuse = (why: string) =>
      new WouldReplace({
        message: `${why}; a restore replaces, and does not merge`,
        missing: [...(force ? [] : ["--force"]), ...(message ? [] : ["-m WHY"])],
        hint: command`restore ${file} ${only ? ["--only", only] : []} --force -m ${message ?? "going back to the backup"}`,
      })

    yield* requireOwnStore(only, command`restore ${file} --only transcripts`)
    const corpus = yield* corpusFolder(undefined)
    const { contents: folder } = yield* stagingBeside(corpus)
    yield* progress("unpacking")
    const manifest = yield* unpacked(file, folder)
    if (only && (only === "store" ? manifest.store : manifest.sessions) === null)
      return yield* new InvalidBackup({ message: `${file} was written without the ${only}` })

    const savedCorpus = join(folder, ENTRIES.corpus)
    const comparison = only !== "store" && manifest.sessions ? yield* compareCorpus(savedCorpus) : undefined
    if (comparison && !comparison.isEmpty && comparison.lacking > 0 && !isForced)
      return yield* refuse(
        `this home has transcripts of its own, without ${counted(comparison.lacking, "session")} of the backup (--only store leaves them be)`,
      )

    const hadSessions = yield* Effect.match(inCorpus(undefined)(knownSessions), {
      onSuccess: ({ size }) => size > 0,
      onFailure: () => true,
    })
    const stamp = `${SET_ASIDE}${(yield* isoNow).replaceAll(":", "")}`
    const set_aside: Array<string> = []
    const makeWay = Effect.gen(function* () {
      if (!isForced) return yield* refuse(`${(yield* Store).location} is not empty`)
      set_aside.push((yield* writeBackup(yield* homePath(`${stamp}.tgz`), { only: "store", note: message })).file)
    })
    yield* progress("loading")
    const loaded =
      only !== "transcripts" && manifest.store
        ? yield* loadStore(yield* savedStore(file, join(folder, ENTRIES.store)), makeWay)
        : { store: null, keys_kept: false, engine_kept: false, webhooks_stopped: [] }

    const takesCorpus = comparison !== undefined && (comparison.lacking > 0 || isForced)
    if (takesCorpus) set_aside.push(...(yield* replaceCorpus(savedCorpus, `${corpus}.${stamp}`)))
    const settings = yield* adoptSettings(manifest.settings, hadSessions)
    return {
      created_at: manifest.created_at,
      ...loaded,
      sessions: takesCorpus ? manifest.sessions : null,
      settings,
      set_aside,
    }
  }, Effect.scoped),
  render: (restored, style) => [
    restored.store === null && restored.sessions === null
      ? "This home already has all of the backup's sessions."
      : `Restored the backup of ${restored.created_at}.`,
    ...contentsText(restored, restored.settings, style),
    restored.keys_kept && "API keys and webhook secrets stay as they were, so none that was revoked works again.",
    restored.engine_kept && "The engine stays as it was, with its mandates, enrollments, approvals and mode.",
    ...restored.webhooks_stopped.map(
      (name) =>
        `The webhook of ${name} has no secret here, and is refused until: ${command`ledger sources add ${name}`}`,
    ),
    !restored.keys_kept && grantsLine(grantsAmong(restored.store?.rows ?? {})),
    ...restored.set_aside.map((path) => `What was here is in ${path}; delete it when you are sure.`),
    style.next(restored.store ? command`project list` : command`trace status`),
  ],
})
