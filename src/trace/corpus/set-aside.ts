// The copies of a corpus that restores have set aside.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Feedback } from "../../contract/mod.ts"
import { namesInFolder } from "../../platform/mod.ts"
import { SET_ASIDE, sweepStaging } from "../../project/mod.ts"
import { endedBefore } from "../storage/sessions.ts"
import { Corpus, holdLock, inCorpus, readCatalog, WRITER_LOCK } from "./corpus.ts"
import { finishErasing, removeSessions } from "./forgetting/erasure.ts"

/** The folders of the corpora that restores have moved out of this one's place. */
export const setAsideCorpora = Effect.gen(function* () {
  const { root } = yield* Corpus
  const { join, dirname, basename } = yield* Path
  yield* sweepStaging(dirname(root))
  const names = yield* namesInFolder(dirname(root))
  return names
    .filter((name) => name.startsWith(`${basename(root)}.${SET_ASIDE}`))
    .map((name) => join(dirname(root), name))
})

/** Applies `trace.keep_days` to them. One that cannot be read holds up no pass. */
export const expireSetAside = Effect.fnUntraced(function* (keepSince: number) {
  const { warn } = yield* Feedback
  const expire = Effect.gen(function* () {
    yield* holdLock(WRITER_LOCK)
    const ids = yield* readCatalog(endedBefore(keepSince))
    if (ids.length > 0) yield* removeSessions(ids, "expired")
    yield* finishErasing
  })
  for (const root of yield* setAsideCorpora)
    yield* Effect.catchAll(inCorpus(root, "write")(expire), ({ message }) =>
      warn(`old sessions stay in ${root} until you delete it: ${message}`),
    )
})
