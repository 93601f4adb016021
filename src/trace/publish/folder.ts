// One machine's part of a published folder. It writes under its own name only, so machines need no lock between them.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed } from "../../contract/mod.ts"
import { flushFile, Machine, slashed, throughDraft } from "../../platform/mod.ts"
import { privateFile } from "../../project/mod.ts"
import { Ids } from "../../store/mod.ts"
import { Corpus } from "../corpus/corpus.ts"
import { hashOf, Manifest } from "./plan.ts"
import { machineFolder, writtenTables } from "./tables.ts"

export const MANIFESTS = "_manifests"
const ManifestJson = Schema.parseJson(Manifest)
const OWN_FILE = /^month=[\w-]+\/\.?[\w-]+\.parquet$/
const ANY_FILE = /^machine=([\w-]+)[\\/]month=[\w-]+[\\/][\w-]+\.parquet$/

const identity = privateFile("publisher.json", Schema.Struct({ user: Schema.String, seed: Schema.String }))

/** The name that this corpus publishes under. Host names repeat, so it has a random part. */
export const machineName = Effect.gen(function* () {
  const saved = yield* identity.read
  const known = saved ?? { user: (yield* Machine).userName, seed: yield* (yield* Ids).hex(32) }
  if (!saved) yield* identity.write(known)
  const user = known.user.toLowerCase().replace(/[^a-z0-9]+/g, "") || "user"
  return `${user}-${hashOf(known.seed + (yield* Corpus).root).slice(0, 8)}`
})

export const openFolder = Effect.fnUntraced(function* (root: string, machine: string) {
  const fs = yield* FileSystem
  const { join, dirname, basename } = yield* Path
  const failing = Effect.mapError(ioFailed(`publish to ${root}`))
  const pathOf = (table: string, file = "") => join(root, machineFolder(table, machine), file)
  for (const folder of [join(root, MANIFESTS), ...writtenTables.map(({ name }) => pathOf(name))])
    yield* failing(fs.makeDirectory(folder, { recursive: true }))

  /** Readers skip a name that begins with a dot, so they never meet half a file. */
  const replace = <E>(path: string, write: (draft: string) => Effect.Effect<void, E>) => {
    const draft = join(dirname(path), `.${basename(path)}`)
    const written = Effect.all([fs.makeDirectory(dirname(path), { recursive: true }), write(draft), flushFile(draft)])
    return failing(throughDraft({ draft, path }, written))
  }

  const ownManifest = join(root, MANIFESTS, `${machine}.json`)
  return {
    machine,
    ownManifest,
    manifests: Effect.gen(function* () {
      const found = new Map<string, Manifest>()
      for (const file of yield* fs.readDirectory(join(root, MANIFESTS))) {
        if (!/^[\w-]+\.json$/.test(file)) continue
        const manifest = Schema.decodeOption(ManifestJson)(yield* fs.readFileString(join(root, MANIFESTS, file)))
        if (Option.isSome(manifest)) found.set(basename(file, ".json"), manifest.value)
      }
      return found
    }).pipe(failing),
    saveManifest: (manifest: Manifest) =>
      replace(ownManifest, (draft) => fs.writeFileString(draft, Schema.encodeSync(ManifestJson)(manifest))),
    /** This machine's files of a table, with any drafts that a killed run left. */
    files: (table: string) =>
      fs.readDirectory(pathOf(table), { recursive: true }).pipe(
        Effect.map((files) => files.map((file) => slashed(file)).filter((file) => OWN_FILE.test(file))),
        failing,
      ),
    /** Every machine's files of a table. */
    everyFile: (table: string) =>
      fs.readDirectory(join(root, table), { recursive: true }).pipe(
        Effect.map((files) =>
          files.flatMap((file) => {
            const writer = ANY_FILE.exec(file)?.[1]
            return writer === undefined ? [] : [{ machine: writer, path: join(root, table, file) }]
          }),
        ),
        failing,
      ),
    put: <E>(table: string, file: string, write: (draft: string) => Effect.Effect<void, E>) =>
      replace(pathOf(table, file), write),
    remove: (table: string, file: string) => failing(fs.remove(pathOf(table, file), { force: true })),
  }
})

export type Folder = Effect.Effect.Success<ReturnType<typeof openFolder>>
