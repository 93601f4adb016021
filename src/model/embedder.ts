import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Redactor } from "../contract/mod.ts"
import { Machine, sumOf } from "../platform/mod.ts"
import { Settings, type SettingsError } from "../project/mod.ts"
import type { Budget } from "./budget.ts"
import { type CostOf, call, mostTokensIn } from "./call.ts"
import { embed } from "./clients.ts"
import { type Endpoint, readEndpoint } from "./endpoint.ts"
import { AnswerMalformed, type CallError, type ModelNotSet, type ModelUnpriced } from "./errors.ts"
import { lexicalEmbedder } from "./lexical.ts"
import { Prices } from "./prices/service.ts"
import { embedderSettings } from "./settings.ts"
import { guardOf, tariffOf } from "./tariff.ts"
import { unitVector } from "./vectors.ts"

type EmbedError = CallError | ModelUnpriced | SettingsError

/** Turns text into vectors of length 1. Vectors of models with different names cannot be compared. */
export interface EmbeddingModel {
  readonly name: string
  /** It compares words and not meanings, costs nothing and sends nothing. */
  readonly builtIn: boolean
  /** Longer texts are cut to this many characters. */
  readonly longestText: number
  /** The most texts that one call of `documents` takes. */
  readonly batchSize: number
  readonly tariff: Effect.Effect<CostOf | undefined, SettingsError>
  /** One vector for each text, in order. Backs off while the provider is busy, unless `hurried`. */
  readonly documents: (
    texts: ReadonlyArray<string>,
    options?: { readonly budget?: Budget; readonly hurried?: boolean },
  ) => Effect.Effect<ReadonlyArray<Float32Array>, EmbedError>
  /** Someone is waiting for a search, so it tries once, for 10 seconds. */
  readonly query: (text: string) => Effect.Effect<Float32Array, EmbedError>
}

export const BUILT_IN_EMBEDDER = "builtin-lexical"

const LONGEST_TEXT = 50_000

const builtIn = (): EmbeddingModel => {
  const vectorOf = lexicalEmbedder()
  return {
    name: BUILT_IN_EMBEDDER,
    builtIn: true,
    longestText: LONGEST_TEXT,
    batchSize: 2000,
    tariff: Effect.succeed(() => 0),
    documents: (texts) => Effect.sync(() => texts.map((text) => vectorOf(text.slice(0, LONGEST_TEXT)))),
    query: (text) => Effect.sync(() => vectorOf(text)),
  }
}

/** Most models reject more than 8,192 tokens, and code can take one for every two characters. */
const longestTextFor = (id: string): number => {
  if (/cohere\.embed-.*-v3/.test(id)) return 2048
  return id.includes("embed-v4") ? LONGEST_TEXT : 16_000
}

const served = (endpoint: Endpoint, redactor: Redactor["Type"], prices: Prices["Type"]): EmbeddingModel => {
  const tariff = tariffOf(prices, endpoint)
  const longestText = longestTextFor(endpoint.id)
  const vectorsOf = Effect.fnUntraced(function* (
    given: ReadonlyArray<string>,
    purpose: "document" | "query",
    { budget, hurried }: { readonly budget?: Budget; readonly hurried?: boolean },
  ) {
    const redact = yield* redactor.load
    // Cutting first could leave a part of a secret that no rule knows.
    const texts = given.map((text) => redact(text).slice(0, longestText).toWellFormed())
    const { reply } = yield* call({
      endpoint,
      send: (signal) => embed(endpoint, texts, purpose, signal),
      // Each text gains a few marker tokens.
      atMost: { inputTokens: sumOf(texts, (text) => mostTokensIn(text) + 8), outputTokens: 0 },
      guard: yield* guardOf(tariff, endpoint, budget),
      attempts: hurried ? 1 : 5,
      timeout: hurried ? "10 seconds" : "120 seconds",
    })
    const sizes = new Set(reply.vectors.map(({ length }) => length))
    if (reply.vectors.length !== texts.length || sizes.size !== 1 || sizes.has(0)) {
      return yield* new AnswerMalformed({ message: `${endpoint.id} did not send one vector of one size a text` })
    }
    return reply.vectors.map(unitVector)
  })
  return {
    name: endpoint.id,
    builtIn: false,
    longestText,
    // Of Bedrock's models, only Cohere's take more than one text.
    batchSize: endpoint.provider === "bedrock" && !endpoint.id.includes("cohere.embed-") ? 1 : 96,
    tariff,
    documents: (texts, options = {}) => vectorsOf(texts, "document", options),
    query: (text) =>
      Effect.map(vectorsOf([text], "query", { hurried: true }), ([vector]) => vector ?? new Float32Array()),
  }
}

/** The embedding model that is set, else the built-in one. Secrets are removed from everything that is sent. */
export class Embedder extends Context.Tag("orlop/Embedder")<
  Embedder,
  { readonly load: Effect.Effect<EmbeddingModel, ModelNotSet | SettingsError> }
>() {
  static readonly layer: Layer.Layer<Embedder, never, Settings | Machine | Redactor | Prices> = Layer.effect(
    this,
    Effect.map(Effect.all([Settings, Machine, Redactor, Prices]), ([settings, { env }, redactor, prices]) => ({
      load: Effect.map(readEndpoint(settings, env, embedderSettings, { bedrock: "cohere.embed-v4:0" }), (endpoint) =>
        endpoint === undefined ? builtIn() : served(endpoint, redactor, prices),
      ),
    })),
  )
}
