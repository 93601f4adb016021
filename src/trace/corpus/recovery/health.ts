// What `doctor` asks of the corpus. It reads every file, and changes none.

import * as Effect from "effect/Effect"
import { findNumber } from "../../../store/mod.ts"
import { requireSoundIndex } from "../../search/index.ts"
import { Corpus, readCatalog } from "../corpus.ts"
import { refuseDamaged } from "./damage.ts"
import { damagedFiles } from "./mending.ts"
import { requireAgreement } from "./spare-catalog.ts"

/** Fails with the first thing that is wrong and its cure. Otherwise it counts the files that match their checksums. */
export const verifyCorpus = Effect.gen(function* () {
  const corpus = yield* Corpus
  if (!corpus.exists) return 0
  yield* requireAgreement
  yield* refuseDamaged(corpus, yield* damagedFiles)
  yield* requireSoundIndex
  return yield* readCatalog(findNumber`
    select (select count(distinct path) from blobs) + count(*) as files
      from segments, json_each(checksums) where name in (select segment from pieces)`)
})
