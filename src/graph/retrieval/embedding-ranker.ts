import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { command } from "../../contract/mod.ts"
import {
  type Budget,
  cosineWith,
  costCeiling,
  dot,
  Embedder,
  type EmbeddingModel,
  makeBudget,
  matrixOf,
  packVector,
  signedBytes,
} from "../../model/mod.ts"
import { Settings } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { factOf } from "../rules/model.ts"
import { dropOtherSizes, loadVectors, saveVector, type Unembedded, unembeddedClaims } from "../storage/vectors.ts"
import { SemanticRanker, type SemanticRanking } from "./semantic.ts"

/** A search embeds at most this many new claims before it answers. */
const CLAIMS_A_SEARCH = 80
const LONGEST_CLAIM = 2000
const MOST_MATCHES = 20
const LEAST_RELEVANCE = 0.15

/** Each model has its own cosine for "unrelated". A query's nearest among these bland notes shows where that lies. */
const YARDSTICKS = [
  "Something went wrong and we fixed it.",
  "The team decided to do it this way.",
  "This code does what the project needs.",
  "How do I do this?",
  "A note about the weather, food and travel.",
]

const textOf = ({ claim }: Unembedded): string => factOf(claim).slice(0, LONGEST_CLAIM)

/** Ranks claims by meaning when an embedding model is set. The built-in one would only repeat the keywords. */
export const layerEmbeddingRanker: Layer.Layer<SemanticRanker, never, Embedder | Store | Settings> = Layer.effect(
  SemanticRanker,
  Effect.map(Effect.all([Embedder, Store, Settings]), ([embedder, store, settings]) => {
    const newBudget = Effect.flatMap(settings.get(costCeiling), makeBudget)

    const vectorsOf = (model: EmbeddingModel, texts: ReadonlyArray<string>, budget: Budget, hurried: boolean) =>
      Effect.forEach(Arr.chunksOf(texts, model.batchSize), (batch) => model.documents(batch, { budget, hurried }), {
        concurrency: 4,
      }).pipe(Effect.map(Arr.flatten))

    const embed = Effect.fnUntraced(function* (
      project: string,
      model: EmbeddingModel,
      budget: Budget,
      hurried: boolean,
    ) {
      const waiting = yield* store.read(unembeddedClaims(project, model.name, CLAIMS_A_SEARCH + 1))
      const claims = waiting.slice(0, CLAIMS_A_SEARCH)
      const vectors = yield* vectorsOf(model, claims.map(textOf), budget, hurried)
      const save = Effect.forEach(Arr.zip(claims, vectors), ([claim, vector]) =>
        saveVector(project, model.name, claim, packVector(vector)),
      )
      if (claims.length > 0) yield* store.write(save)
      return { count: claims.length, isBehind: waiting.length > claims.length }
    })

    const rank = (project: string, text: string): Effect.Effect<SemanticRanking> =>
      Effect.gen(function* () {
        const model = yield* embedder.load
        if (model.builtIn) return { warnings: [] }
        const budget = yield* newBudget
        const [yardsticks, query, { isBehind }] = yield* Effect.all(
          [vectorsOf(model, YARDSTICKS, budget, true), model.query(text), embed(project, model, budget, true)],
          { concurrency: "unbounded" },
        )
        const stored = yield* store.read(loadVectors(project, model.name))
        const usable = stored.filter(({ vector }) => vector.length === query.length)
        if (usable.length < stored.length) yield* store.write(dropOtherSizes(project, query.length))

        const unrelated = Math.max(...yardsticks.map((yardstick) => dot(query, yardstick)))
        const cosineTo = cosineWith(query)
        const matches = usable
          .map(({ claim_key, vector }) => {
            const cosine = cosineTo(matrixOf(signedBytes(vector), vector.length), 0)
            return [claim_key, Math.min(1, (cosine - unrelated) / Math.max(0.01, 1 - unrelated))] as const
          })
          .filter(([, relevance]) => relevance >= LEAST_RELEVANCE)
          .sort(([, a], [, b]) => b - a)
        const behind = `some claims are found by keywords only, until ${command`graph repair --semantic-index --yes`} embeds them`
        return {
          matches: new Map(matches.slice(0, MOST_MATCHES)),
          warnings: isBehind || usable.length < stored.length ? [behind] : [],
        }
      }).pipe(Effect.catchAll(({ message }) => Effect.succeed({ warnings: [`matched by keywords only: ${message}`] })))

    const catchUp = Effect.fnUntraced(function* (project: string) {
      const model = yield* embedder.load
      if (model.builtIn) return null
      const budget = yield* newBudget
      for (let total = 0; ; ) {
        const { count, isBehind } = yield* embed(project, model, budget, false)
        total += count
        if (!isBehind) return total
      }
    })

    return { rank, catchUp }
  }),
)
