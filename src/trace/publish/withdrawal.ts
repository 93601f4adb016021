// The folders that this machine has published to, so that a session which is forgotten leaves them at once.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { privateFile } from "../../project/mod.ts"
import { Corpus } from "../corpus/corpus.ts"
import { storedIds } from "../storage/sessions.ts"
import { MANIFESTS, machineName, openFolder } from "./folder.ts"
import { hashOf } from "./plan.ts"

const published = privateFile(
  "published.json",
  Schema.Array(Schema.Struct({ corpus: Schema.String, folder: Schema.String })),
)

export const notePublished = Effect.fnUntraced(function* (folder: string) {
  const { root: corpus } = yield* Corpus
  const known = (yield* published.readIfSound) ?? []
  if (!known.some((each) => each.corpus === corpus && each.folder === folder))
    yield* published.write([...known, { corpus, folder }])
})

const withdrawFrom = Effect.fnUntraced(function* (folder: string, forgotten: ReadonlyArray<string>) {
  const machine = yield* machineName
  // A share that is not mounted must not be made anew on this disk.
  yield* (yield* FileSystem).access((yield* Path).join(folder, MANIFESTS, `${machine}.json`))
  const { sessions = {} } = (yield* (yield* openFolder(folder, machine)).manifests).get(machine) ?? {}
  const isThere = (id: string) => hashOf(id) in sessions
  if (!forgotten.some(isThere)) return
  const { publish } = yield* Effect.promise(() => import("./publish.ts"))
  yield* publish(folder, { sessions: (yield* storedIds).filter(isThere) })
})

/** Publishes again what each folder holds, without what was forgotten. Says of each that it could not reach. */
export const withdraw = Effect.fnUntraced(function* (forgotten: ReadonlyArray<string>) {
  const { root } = yield* Corpus
  const folders = ((yield* published.readIfSound) ?? []).flatMap(({ corpus, folder }) =>
    corpus === root ? folder : [],
  )
  const [missed] = yield* Effect.partition(folders, (folder) =>
    Effect.mapError(
      withdrawFrom(folder, forgotten),
      () => `The published copy, which is out of reach, until: ${command`trace publish ${folder}`}`,
    ),
  )
  return missed
})
