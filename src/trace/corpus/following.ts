// A corpus that `--corpus-root` names may be someone else's, or hold chosen files only. It is kept up to date only if
// this machine filled it from the agents' own folders, which leaves a marker there.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { ioFailed } from "../../contract/mod.ts"
import { namesInFolder } from "../../platform/mod.ts"
import { privateFile } from "../../project/mod.ts"
import { Ids } from "../../store/mod.ts"
import type { CorpusFault } from "../errors.ts"
import { Corpus, type CorpusPlace, corpusFolder } from "./corpus.ts"
import type { Where } from "./planning/discovery.ts"

const MARKERS = "follows"
const EVERY_AGENT = "all"

/** Random, since the names of users and folders repeat from one machine to the next. */
const identity = privateFile("machine.json", Schema.Struct({ id: Schema.String }))

const isOwn = Effect.zipWith(Corpus, corpusFolder(undefined), ({ root }, own) => root === own)

/** From now on, readers bring this corpus up to date with one agent's transcripts, or with all. */
export const follow = Effect.fnUntraced(function* (
  agent: string | undefined,
): Effect.fn.Return<void, CorpusFault, Corpus | CorpusPlace | Ids> {
  if (yield* isOwn) return
  const saved = yield* identity.readIfSound
  const machine = saved ?? { id: yield* (yield* Ids).hex(16) }
  if (!saved) yield* identity.write(machine)
  const fs = yield* FileSystem
  const { join } = yield* Path
  const folder = (yield* Corpus).pathOf(MARKERS)
  yield* fs
    .makeDirectory(folder, { recursive: true, mode: 0o700 })
    .pipe(
      Effect.zipRight(fs.writeFileString(join(folder, `${machine.id}.${agent ?? EVERY_AGENT}`), "", { mode: 0o600 })),
      Effect.mapError(ioFailed(`write under ${folder}`)),
    )
})

/** The passes that bring this corpus up to date. There are none for one that does not follow this machine. */
export const followed: Effect.Effect<ReadonlyArray<Where>, CorpusFault, Corpus | CorpusPlace> = Effect.gen(
  function* () {
    if (yield* isOwn) return [{}]
    const machine = yield* identity.readIfSound
    if (!machine) return []
    const folder = (yield* Corpus).pathOf(MARKERS)
    const markers = yield* namesInFolder(folder)
    const agents = markers.filter((name) => name.startsWith(`${machine.id}.`)).map((name) => name.replace(/^\w+\./, ""))
    return agents.includes(EVERY_AGENT) ? [{}] : agents.map((agent) => ({ agent }))
  },
)
