import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Feedback, Problem, Redactor } from "../../contract/mod.ts"
import { Embedder, fuseRankings, type ModelError } from "../../model/mod.ts"
import { isStopWord } from "../../platform/mod.ts"
import type { LocalDatabases, Store } from "../../store/mod.ts"
import { storedModel } from "../analysis/embeddings/store.ts"
import { readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault, EmbeddingMismatch, NoEmbeddings } from "../errors.ts"
import type { Querying } from "../sql/views.ts"
import { type Hit, hitsOf } from "./hits.ts"
import { keywordMatches, type SearchQuery } from "./keywords.ts"
import { termsIn } from "./text.ts"
import { vectorHits } from "./vectors.ts"

export const MATCH_MODES = ["lexical", "vector", "hybrid"] as const
type MatchMode = (typeof MATCH_MODES)[number]

interface Results {
  readonly hits: ReadonlyArray<Hit>
  readonly match_mode: MatchMode
  /** Why keywords answered alone although an embedding model is set. */
  readonly failure?: Problem
}

/** Each ranking is read this deep before they are fused. */
const FUSION_DEPTH = 30

const keywordHits = (wanted: SearchQuery, terms = termsIn(wanted.text)) =>
  terms.length === 0
    ? Effect.succeed([])
    : Effect.flatMap(keywordMatches(wanted, terms), (matches) => hitsOf(matches, terms))

const fuse = (byWords: ReadonlyArray<Hit>, byVector: ReadonlyArray<Hit>): ReadonlyArray<Hit> => {
  const keyOf = (hit: Hit) => `${hit.session_id} ${hit.uuid} ${hit.kind === "message" ? "" : hit.snippet}`
  const sims = new Map(byVector.map((hit) => [keyOf(hit), hit.sim]))
  const hits = new Map([...byVector, ...byWords].map((hit) => [keyOf(hit), hit]))
  return fuseRankings(Arr.dedupe(byWords.map(keyOf)), byVector.map(keyOf)).flatMap(([key, score]) => {
    const hit = hits.get(key)
    return hit ? { ...hit, sim: sims.get(key) ?? null, score: Number(score.toPrecision(4)) } : []
  })
}

/** With no mode: hybrid if an embedding model is set and answers, else keywords. */
export const searchCorpus = Effect.fnUntraced(function* (
  wanted: SearchQuery,
  mode: MatchMode | undefined,
): Effect.fn.Return<
  Results,
  NoEmbeddings | EmbeddingMismatch | ModelError | CorpusFault,
  Querying | Embedder | Redactor | LocalDatabases | Feedback | Store
> {
  const lexical = Effect.map(keywordHits(wanted), (hits): Results => ({ hits, match_mode: "lexical" }))
  if (mode === "lexical") return yield* lexical
  const { load } = yield* Embedder
  if (mode && (yield* readCatalog(storedModel))?.isOutdated && (yield* load).builtIn)
    yield* (yield* Effect.promise(() => import("../analysis/embeddings/embed.ts"))).embedSteps({})
  if (mode === "vector") return { hits: yield* vectorHits(yield* load, wanted), match_mode: mode }

  const deeper = { ...wanted, limit: Math.max(wanted.limit, FUSION_DEPTH) }
  const byVector = yield* Effect.either(
    Effect.flatMap(load, (model) => (mode || !model.builtIn ? vectorHits(model, deeper) : Effect.succeed(undefined))),
  )
  if (byVector._tag === "Left") {
    if (mode) return yield* Effect.fail(byVector.left)
    return { ...(yield* lexical), failure: byVector.left }
  }
  if (byVector.right === undefined) return yield* lexical
  // A match on "the" would otherwise count for as much as the nearest vector.
  const terms = termsIn(wanted.text).filter((term) => !isStopWord(term.toLowerCase()))
  return {
    hits: fuse(yield* keywordHits(deeper, terms), byVector.right).slice(0, wanted.limit),
    match_mode: "hybrid",
  }
})
