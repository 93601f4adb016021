import { assert, describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as TestClock from "effect/TestClock"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { dot, Embedder, LanguageModel, layerModels, makeBudget } from "../../src/model/mod.ts"
import { chatReply, embeddingsReply, errorReply, modelServer } from "../support/model-server.ts"

const SECRET = `ghp_${"aB3xK9mQ2".repeat(4)}`
const KEY = "the-configured-key"
const Mood = Schema.Struct({ mood: Schema.Literal("calm", "cross") })
const question = {
  name: "mood",
  size: "medium",
  instructions: "Judge.",
  input: "Hm.",
  answer: Mood,
  maxOutputTokens: 64,
}

const ask = (changes = {}) => Effect.flatMap(LanguageModel, (model) => model.ask({ ...question, ...changes }))
const embedder = Effect.flatMap(Embedder, ({ load }) => load)
const using = (env) => Effect.provide(Layer.provideMerge(layerModels, layerTest({ env })))
const modelAt = (url, env = {}) => using({ ORLOP_MODEL_BASE_URL: url, ORLOP_MODEL_ID: "local", ...env })

const retryNow = { "retry-after": "0" }
const providers = [
  {
    provider: "openai",
    id: "llama3",
    path: "/v1/chat/completions",
    sent: {
      headers: { authorization: `Bearer ${KEY}` },
      body: {
        model: "llama3",
        temperature: 0,
        max_tokens: 64,
        response_format: { type: "json_schema", json_schema: { strict: true, schema: { required: ["mood"] } } },
      },
    },
    answer: (text) => chatReply(text, { input: 11, output: 7 }),
    refusal: chatReply("", { refusal: "I cannot help with that." }),
    error: errorReply,
  },
  {
    provider: "anthropic",
    id: "claude-haiku-4-5",
    path: "/v1/messages",
    sent: {
      headers: { "x-api-key": KEY, "anthropic-version": "2023-06-01" },
      body: {
        model: "claude-haiku-4-5",
        max_tokens: 64,
        system: [{ type: "text", text: "Judge." }],
        output_config: { format: { type: "json_schema", schema: { required: ["mood"] } } },
      },
    },
    answer: (text, stop_reason = "end_turn") => ({
      body: {
        id: "msg_1",
        type: "message",
        role: "assistant",
        model: "claude-haiku-4-5",
        content: [{ type: "text", text }],
        stop_reason,
        stop_sequence: null,
        usage: { input_tokens: 11, output_tokens: 7 },
      },
    }),
    get refusal() {
      return this.answer("", "refusal")
    },
    error: (status, message = "no") => ({
      status,
      headers: retryNow,
      body: { type: "error", error: { type: "api_error", message } },
    }),
  },
  {
    provider: "bedrock",
    id: "amazon.nova-pro-v1:0",
    path: "/model/amazon.nova-pro-v1%3A0/converse",
    sent: {
      headers: { authorization: `Bearer ${KEY}` },
      body: {
        system: [{ text: "Judge." }],
        inferenceConfig: { maxTokens: 64 },
        toolConfig: { tools: [{ toolSpec: { name: "json", inputSchema: { json: { required: ["mood"] } } } }] },
      },
    },
    answer: (text, stopReason = "tool_use") => ({
      body: {
        output: {
          message: {
            role: "assistant",
            content: [
              text.startsWith("{") ? { toolUse: { toolUseId: "t", name: "json", input: JSON.parse(text) } } : { text },
            ],
          },
        },
        stopReason,
        usage: { inputTokens: 11, outputTokens: 7, totalTokens: 18 },
        metrics: { latencyMs: 1 },
      },
    }),
    get refusal() {
      return this.answer("Blocked.", "guardrail_intervened")
    },
    error: (status, message = "no") => ({ status, headers: retryNow, body: { message } }),
  },
]

describe.each(providers)("the language model on $provider", ({ provider, id, path, sent, answer, refusal, error }) => {
  const calm = answer('{"mood":"calm"}')
  const exchange = (replies, changes) =>
    Effect.gen(function* () {
      const { url, requests } = yield* modelServer((_, at) => replies[at] ?? replies.at(-1))
      const env = { ORLOP_MODEL_PROVIDER: provider, ORLOP_MODEL_ID: id, ORLOP_MODEL_API_KEY: KEY }
      return { result: yield* ask(changes).pipe(Effect.merge, modelAt(url, env)), requests }
    })

  it.scoped("speaks the provider's format, and reports usage", () =>
    Effect.gen(function* () {
      const { result, requests } = yield* exchange([calm])
      expect(result).toEqual({ value: { mood: "calm" }, model: id, usage: { inputTokens: 11, outputTokens: 7 } })
      expect(requests).toMatchObject([{ path, ...sent }])
    }),
  )

  it.scoped("never sends a secret", () =>
    Effect.gen(function* () {
      const { requests } = yield* exchange([calm], { instructions: `Use ${SECRET}`, input: `I pasted ${SECRET} here` })
      expect(JSON.stringify(requests)).toContain("I pasted")
      expect(JSON.stringify(requests)).not.toContain(SECRET.slice(4))
    }),
  )

  it.scoped("tries again after 429 and 5xx, five times at most", () =>
    Effect.gen(function* () {
      const recovered = yield* exchange([error(429), error(500), error(529), calm])
      expect(recovered.result.value).toEqual({ mood: "calm" })
      const down = yield* exchange([error(503, "overloaded")])
      expect(down.result).toMatchObject({ _tag: "model_unavailable", message: expect.stringContaining("overloaded") })
      expect(down.requests).toHaveLength(5)
    }),
  )

  it.scoped("tells each other failure apart, and does not repeat it", () =>
    Effect.gen(function* () {
      for (const [reply, tag] of [
        [error(401, `bad key ${KEY}`), "model_misconfigured"],
        [error(404), "model_misconfigured"],
        [error(400), "model_request_rejected"],
        [{ status: 307, headers: { location: "/elsewhere" }, body: "" }, "model_misconfigured"],
        [refusal, "model_answer_refused"],
        [answer('{"mood":"giddy"}'), "model_answer_malformed"],
        [answer("calm, I think"), "model_answer_malformed"],
        [{ body: "<html>a proxy</html>" }, "model_answer_malformed"],
      ]) {
        const { result, requests } = yield* exchange([reply])
        expect([result._tag, requests.length], result.message).toEqual([tag, 1])
        expect(result.message).not.toContain(KEY)
      }
    }),
  )
})

it.scoped("without Retry-After, each wait is about twice the last", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* modelServer((_, at) => (at < 3 ? "hang up" : chatReply({ mood: "calm" })))
    const waits = yield* Effect.gen(function* () {
      const asking = yield* Effect.fork(ask())
      const waits = []
      while (waits.length < 3) {
        yield* Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 5)))
        const now = yield* TestClock.currentTimeMillis
        const wait = [...(yield* TestClock.sleeps())].map((end) => end - now).find((ms) => ms < 60_000)
        if (wait === undefined) continue
        expect(requests).toHaveLength(waits.push(wait))
        yield* TestClock.adjust(wait + 1)
      }
      yield* Fiber.join(asking)
      return waits
    }).pipe(modelAt(url))
    for (const [at, wait] of waits.entries()) assert.closeTo(wait / 2 ** at, 1000, 251)
  }),
)

it.scoped("sizes choose their own model, a reasoning model gets its own fields, and fenced JSON is read", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* modelServer(() => chatReply('<think>{a}</think>```json\n{"mood":"cross"}\n```'))
    const answers = yield* Effect.forEach(["small", "medium", "large"], (size) => ask({ size })).pipe(
      modelAt(`${url}/v1/chat/completions/`, { ORLOP_MODEL_LARGE_ID: "gpt-5" }),
    )
    expect(answers.map(({ model, value }) => `${model} ${value.mood}`)).toEqual([
      "local cross",
      "local cross",
      "gpt-5 cross",
    ])
    expect(requests[2]).toMatchObject({ path: "/v1/chat/completions", body: { max_completion_tokens: 16_064 } })
    expect(requests[2].body).not.toHaveProperty("temperature")
  }),
)

const wireOf = (provider) => providers.find((each) => each.provider === provider)

it.scoped.each([
  ["bedrock", "us.anthropic.claude-opus-4-6-v1", true, 64],
  ["bedrock", "anthropic.claude-sonnet-4-20250514-v1:0", true, 64],
  ["bedrock", "anthropic.claude-3-5-haiku-20241022-v1:0", true, 64],
  ["bedrock", "global.anthropic.claude-opus-4-7", false, 64],
  ["bedrock", "eu.anthropic.claude-sonnet-5", false, 16_064],
  ["bedrock", "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5", false, 16_064],
  ["bedrock", "arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2", false, 64],
  ["anthropic", "claude-fable-5", false, 16_064],
  ["openai", "anthropic/claude-opus-4.8", false, 64],
  ["openai", "openai/gpt-5.5", false, 16_064],
  ["openai", "gemini-2.5-pro", true, 16_064],
])("on %s, %s gets only what it takes, and room to think if it does", ([provider, id, takesTemperature, limit]) =>
  Effect.gen(function* () {
    // Only a model that was offered the tool answers with it. A leading space makes the answer plain text.
    const { url, requests } = yield* modelServer(({ body }) =>
      wireOf(provider).answer(`${body.toolConfig ? "" : " "}{"mood":"calm"}`),
    )
    yield* ask().pipe(modelAt(url, { ORLOP_MODEL_PROVIDER: provider, ORLOP_MODEL_ID: id }))
    const { temperature, maxTokens, max_tokens, max_completion_tokens } =
      requests[0].body.inferenceConfig ?? requests[0].body
    expect([temperature === 0, maxTokens ?? max_tokens ?? max_completion_tokens]).toEqual([takesTemperature, limit])
  }),
)

const cutOff = (text) => {
  const reply = chatReply(text, { input: 11, output: 64 })
  reply.body.choices[0].finish_reason = "length"
  return reply
}

it.scoped("a model under a name of the user's own is asked again as its answers demand, and that is kept", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* modelServer(({ body }) => {
      if ("max_tokens" in body) return errorReply(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
      if ("temperature" in body) return errorReply(400, "'temperature' does not support 0 with this model.")
      return body.max_completion_tokens < 5000 ? cutOff("") : chatReply({ mood: "calm" }, { input: 11, output: 5000 })
    })
    expect(yield* Effect.all([ask(), ask()]).pipe(modelAt(url))).toMatchObject([
      { value: { mood: "calm" }, usage: { inputTokens: 22, outputTokens: 5064 } },
      { value: { mood: "calm" }, usage: { inputTokens: 11, outputTokens: 5000 } },
    ])
    expect(requests).toHaveLength(5)
  }),
)

it.scoped("an answer that is cut off is an error, even if its thinking holds JSON that would fit", () =>
  Effect.gen(function* () {
    const thinking = cutOff('<think>It might be {"mood":"cross"}, or')
    for (const [second, limit] of [
      [thinking, 16_064],
      [errorReply(400, "max_tokens is too large"), 64],
    ]) {
      const { url } = yield* modelServer((_, at) => (at === 0 ? thinking : second))
      expect((yield* Effect.flip(ask()).pipe(modelAt(url))).message).toContain(`cut off at ${limit} tokens`)
    }
  }),
)

const countingWords = (read: (words: number, at: number) => number) =>
  modelServer(({ body }, at) => {
    const words = body.messages.flatMap(({ content }) => content.split(/\s+/)).length
    return chatReply({ mood: "calm" }, { input: read(words, at), output: 7 })
  })
const aboutWords = (words: number, url: string) =>
  ask({ instructions: "Judge.", input: "word ".repeat(words).trim() }).pipe(modelAt(url))

it.scoped("an answer to a text that the server cut to fit its context, or half of that, is an error", () =>
  Effect.gen(function* () {
    for (const [context, kept] of [
      [4096, 4096],
      [4096, 2050],
      [40_960, 20_482],
    ]) {
      const { url } = yield* countingWords((words) => (words > context ? kept : words))
      expect((yield* aboutWords(context - 2, url)).value).toEqual({ mood: "calm" })
      expect((yield* Effect.flip(aboutWords(context + 50, url))).message).toContain(`read only ${kept} tokens`)
    }
  }),
)

it.scoped("an answer stands where the server counts only what its prompt cache lacked", () =>
  Effect.gen(function* () {
    const { url } = yield* countingWords((words, at) => (at === 0 ? 4096 : words))
    expect(yield* aboutWords(20_000, url)).toMatchObject({
      value: { mood: "calm" },
      usage: { inputTokens: 4096 + 20_002, outputTokens: 14 },
    })
  }),
)

it.scoped("a schema with optional keys is not sent as strict", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* modelServer(() => chatReply({}))
    yield* ask({ answer: Schema.partial(Mood) }).pipe(modelAt(url))
    expect(requests[0].body.response_format.json_schema.strict).toBe(false)
  }),
)

describe("settings", () => {
  const described = Effect.merge(Effect.flatMap(LanguageModel, (model) => model.describe("medium")))
  const remote = { ORLOP_MODEL_BASE_URL: "https://models.example.com", ORLOP_MODEL_ID: "mine" }

  it.effect.each([
    [{}, "model.id"],
    [{ ORLOP_MODEL_ID: "gpt-5", OPENAI_API_KEY: KEY }, "model.provider"],
    [{ ORLOP_MODEL_PROVIDER: "anthropic", ORLOP_MODEL_API_KEY: KEY }, "model.id"],
    [{ ...remote, OPENAI_API_KEY: KEY }, "model.api_key"],
    [{ ...remote, ORLOP_MODEL_BASE_URL: "http://127.0.0.1.example.com" }, "model.api_key"],
    [{ ORLOP_MODEL_PROVIDER: "bedrock", ORLOP_MODEL_ID: "m", AWS_REGION: "us-east-1" }, "AWS_ACCESS_KEY_ID"],
    [{ ORLOP_MODEL_PROVIDER: "bedrock", ORLOP_MODEL_ID: "m", ORLOP_MODEL_API_KEY: KEY }, "AWS_REGION"],
  ])("name what is missing: %j", ([env, missing]) =>
    Effect.gen(function* () {
      const error = yield* described.pipe(using(env))
      expect(error._tag).toBe("model_not_set")
      expect(error.missing.join()).toContain(missing)
    }),
  )

  it.effect("a model with no price is free on loopback only", () =>
    Effect.gen(function* () {
      const usage = { inputTokens: 1e6, outputTokens: 1e6 }
      const keyed = { ...remote, ORLOP_MODEL_API_KEY: KEY }
      expect((yield* described.pipe(modelAt("http://localhost:1"))).costOf(usage)).toBe(0)
      expect((yield* described.pipe(using(keyed))).costOf).toBeUndefined()
      const priced = yield* described.pipe(using({ ...keyed, ORLOP_PRICES: '{"mine":{"input":1,"output":2}}' }))
      expect(priced.costOf(usage)).toBe(3)
    }),
  )

  it.scoped("a vendor's key is not sent to another server", () =>
    Effect.gen(function* () {
      const { url, requests } = yield* modelServer(() => chatReply({ mood: "calm" }))
      yield* ask().pipe(modelAt(url, { OPENAI_API_KEY: KEY }))
      expect(requests[0].headers).not.toHaveProperty("authorization")
    }),
  )
})

describe("the cost ceiling", () => {
  const prices = { ORLOP_PRICES: '{"local":{"input":100,"output":100}}' }

  it.scoped.each([1, 7, 64])("holds with %i calls at once, and most of it is used", (concurrency) =>
    Effect.gen(function* () {
      const { url, requests } = yield* modelServer(() => chatReply({ mood: "calm" }, { input: 436, output: 64 }))
      const budget = yield* makeBudget(1)
      const asks = Array.from({ length: 64 }, () => Effect.either(ask({ budget })))
      const results = yield* Effect.all(asks, { concurrency }).pipe(modelAt(url, prices))
      const billed = requests.length * 0.05
      expect(billed).toBeLessThanOrEqual(1)
      expect(billed).toBeGreaterThan(0.8)
      expect(yield* budget.spentUsd).toBeCloseTo(billed)
      expect(results.filter(({ left }) => left?._tag === "budget_spent")).toHaveLength(64 - requests.length)
    }),
  )

  it.scoped("an error costs nothing, and a call that may have been served costs its most", () =>
    Effect.gen(function* () {
      const { url } = yield* modelServer((_, at) => (at === 0 ? errorReply(500) : "hang up"))
      const budget = yield* makeBudget(1)
      const spent = Effect.zipRight(Effect.flip(ask({ budget, attempts: 1 })), budget.spentUsd)
      const [first, second] = yield* Effect.all([spent, spent]).pipe(modelAt(url, prices))
      expect(first).toBe(0)
      expect(second).toBeGreaterThan(0.1)
    }),
  )
})

describe("the embedder", () => {
  it.effect("is lexical when nothing is set: it matches word forms and identifiers, not grammar", () =>
    Effect.gen(function* () {
      const model = yield* embedder
      expect(model).toMatchObject({ name: "builtin-lexical", builtIn: true })
      const query = yield* model.query("parsing the cafe cookies")
      const texts = ["parseCookie for Café", "the thing is that it was there", "rotate the TLS certificate"]
      const [related, empty, unrelated] = (yield* model.documents(texts)).map((vector) => dot(query, vector))
      expect(related).toBeCloseTo(1)
      expect([empty, unrelated]).toEqual([0, 0])
    }).pipe(using({})),
  )

  it.scoped("speaks OpenAI's format, redacts, and checks what comes back", () =>
    Effect.gen(function* () {
      const replies = [errorReply(429), embeddingsReply([[3, 4]]), embeddingsReply([[1]]), errorReply(500)]
      const { url, requests } = yield* modelServer((_, at) => replies[at])
      const model = yield* embedder.pipe(using({ ORLOP_EMBEDDER_BASE_URL: url, ORLOP_EMBEDDER_ID: "nomic" }))
      expect(yield* model.documents([`token ${SECRET}`])).toEqual([Float32Array.of(0.6, 0.8)])
      expect(requests[1]).toMatchObject({ path: "/v1/embeddings", body: { model: "nomic" } })
      expect(JSON.stringify(requests)).not.toContain(SECRET.slice(4))
      expect((yield* Effect.flip(model.documents(["one", "two"])))._tag).toBe("model_answer_malformed")
      expect((yield* Effect.flip(model.query("one")))._tag).toBe("model_unavailable")
      expect(requests).toHaveLength(4)
    }),
  )

  it.scoped("speaks Cohere's format on Bedrock, signed with the given keys", () =>
    Effect.gen(function* () {
      const reply = { body: { id: "1", response_type: "embeddings_by_type", embeddings: { float: [[0, 2]] } } }
      const throttled = { status: 429, headers: retryNow, body: { message: "Too many requests" } }
      const { url, requests } = yield* modelServer((_, at) => (at === 0 ? throttled : reply))
      const model = yield* embedder.pipe(
        using({
          ORLOP_EMBEDDER_PROVIDER: "bedrock",
          ORLOP_EMBEDDER_BASE_URL: url,
          AWS_REGION: "eu-west-1",
          AWS_ACCESS_KEY_ID: "test-id",
          AWS_SECRET_ACCESS_KEY: "test-secret",
        }),
      )
      expect((yield* model.tariff)({ inputTokens: 1e6, outputTokens: 0 })).toBeGreaterThan(0)
      yield* model.documents(["stored"])
      expect(yield* model.query("wanted")).toEqual(Float32Array.of(0, 1))
      expect(requests.slice(1)).toMatchObject([
        {
          path: "/model/cohere.embed-v4%3A0/invoke",
          body: { texts: ["stored"], input_type: "search_document", output_dimension: 1024 },
        },
        { body: { texts: ["wanted"], input_type: "search_query" } },
      ])
      expect(requests[1].headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=test-id\/\d+\/eu-west-1\/bedrock/)
    }),
  )
})
