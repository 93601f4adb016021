import { readFileSync } from "node:fs"
import { join } from "node:path"
import { calcPrice, REMOTE_DATA_JSON_URL } from "@pydantic/genai-prices"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { BUNDLED, bundledTable } from "../../src/model/prices/bundled.ts"
import { priceFinder } from "../../src/model/prices/price-list.ts"
import { costOf } from "../../src/model/prices/rates.ts"
import { modelRates } from "../../src/model/prices/supplement.ts"
import { listedPrice } from "../../src/model/prices/table.ts"
import { Providers } from "../../src/model/prices/table-format.ts"
import { pricesUrl } from "../../src/model/settings.ts"
import { PRICE_STEPS } from "../../src/trace/usage/slices.ts"
import { root } from "../support/data.ts"

const table = await Effect.runPromise(bundledTable)
const price = (model, { on = "2026-12-20", own = {}, ...call } = {}) =>
  priceFinder([table], own)({ model, at: Date.parse(on), prompt: 1000, ...call })
const input = (model, call = {}) => price(model, call)?.rates.input
const five = (model, call = {}) => Object.values(price(model, call).rates).slice(0, 5)

describe("the package's table", () => {
  it("is the release that Orlop names, at the address that it names, in the format that it reads", () => {
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"))
    expect({ ...dependencies, ...devDependencies }["@pydantic/genai-prices"]).toBe(BUNDLED.version)
    expect(pricesUrl.fallback).toBe(REMOTE_DATA_JSON_URL)
    expect(Schema.decodeUnknownSync(Providers)(table.providers)).toHaveLength(table.providers.length)
  })

  it("costs what the package's own calculator says, for any model, moment and length of prompt", () => {
    const listings = table.providers
      .filter(({ model_match }) => model_match)
      .flatMap((provider) => provider.models.map((model) => ({ provider, model })))
      .filter(({ model }) => JSON.stringify(model.prices).includes("input_mtok"))
      .filter(({ model }) => !JSON.stringify(model.prices).includes("requests_kcount"))
    const moments = fc.integer({ min: Date.UTC(2025, 0), max: Date.UTC(2027, 5) })
    const prompts = fc.constantFrom(1000, ...PRICE_STEPS, ...PRICE_STEPS.map((step) => step + 1))
    const agrees = fc.property(fc.constantFrom(...listings), moments, prompts, ({ provider, model }, at, prompt) => {
      const theirs = calcPrice({ input_tokens: prompt, cache_read_tokens: 400, output_tokens: 70 }, "m", {
        provider: { ...provider, models: [{ ...model, match: { equals: "m" } }] },
        timestamp: new Date(at),
      })
      const { rates } = listedPrice(model, { model: "m", at, prompt }, null, table.source)
      expect(costOf(rates, { input: prompt - 400, cache_read: 400, output: 70 })).toBeCloseTo(theirs.total_price, 9)
    })
    fc.assert(agrees, { seed: 1, numRuns: 1500 })
  })
})

describe("a model's name", () => {
  it("has its maker's price under a gateway's spelling", () => {
    const models = ["claude-sonnet-4-20250514", "claude-opus-4-1-20250805", "gpt-5", "gpt-4o-mini", "claude-opus-5-6"]
    for (const name of models)
      for (const prefix of ["", "proxy/", "a/b/"])
        for (const suffix of ["", "[1m]"]) expect(price(prefix + name + suffix).rates).toEqual(price(name).rates)
  })

  it.each([
    ["anthropic/claude-opus-5.6", 4],
    ["Claude-Opus-5-6-20261201", 4],
    ["claude-opus-5-6@default", 4],
    ["claude-fable-5.1", 10],
    ["claude-haiku-4.5", 1],
    ["claude-3-5-sonnet-v2@20241022", 3],
    ["claude-opus-4-5-thinking", 5],
    ["anthropic/claude-opus-5.6:thinking", 4],
    ["gpt-6.3-astra-xhigh", 8],
    ["gpt-5.4-high", 2.5],
    ["gemini-2.5-pro-preview-05-06", 1.25],
    ["gemini-3.1-pro-preview-customtools", 2],
    ["gpt-5-20250807", 1.25],
    ["openai/gpt-6-3-astra", 8],
    ["amazon.titan-embed-text-v2:0", 0.02],
    ["text-embedding-3-small", 0.02],
  ])("%s is known", (model, rate) => expect(input(model)).toBe(rate))

  it.each([
    ...["claude-opus-4-10", "claude-opus-5-7", "claude-opus-5.55", "claude-sonnet-4-6-1", "claude-haiku-4-5-mini"],
    ...["claude-mythos-5-3", "gemini-3.8-flash-lite", "gemini-2.5-pro-ultra", "gpt-6.3-astra-pro", "gpt-5-nano-2"],
    ...["deepseek-r1-distill-llama-70b", "deepseek-v4-pro-max", "kimi-k2.5-free", "deepseek/deepseek-r1:free"],
    ...["gpt-oss:120b-cloud", "ollama/kimi-k2.5:cloud", "constructor", ""],
  ])("%s does not get the price of a model with a name like it", (model) => expect(price(model)).toBeUndefined())

  it.each([
    ...["deepseek-r1:8b", "deepseek-r1:latest", "DeepSeek-R1:70B-llama-distill-q4_K_M", "gpt-oss:20b", "mixtral:8x7b"],
    ...[
      "qwen3:0.6b",
      "ollama/deepseek-r1",
      "hosted_vllm/deepseek-r1",
      "ollama_chat/kimi-k2.5",
      "lmstudio/openai/gpt-oss-20b",
    ],
    ...["unsloth/DeepSeek-R1-GGUF", "deepseek-r1-0528.Q4_K_M.gguf", "mlx-community/GLM-4.7-4bit"],
  ])("%s runs on the user's machine, for nothing", (model) =>
    expect(price(model)).toMatchObject({ rates: { input: 0, output: 0 }, sources: [{ kind: "local" }] }),
  )

  it("is free from a local provider, whatever it is", () => {
    expect([input("gpt-oss-20b"), input("gpt-oss-20b", { tier: "local" })]).toEqual([0.029, 0])
  })
})

describe("the supplement", () => {
  it.each([
    ["claude-opus-5-6", [4, 20, 0.2, 5, 8]],
    ["claude-sonnet-5-6", [2, 10, 0.1, 2.5, 4]],
    ["claude-fable-5-2", [8, 40, 0.2, 10, 16]],
    ["claude-mythos-5-1", [10, 50, 0.25, 12.5, 20]],
    ["gpt-6.3-astra", [8, 40, 0.4, 10, 16]],
  ])("has %s", (model, rates) => {
    expect(five(model)).toEqual(rates)
    expect(price(model)).toMatchObject({ rates: { web_search: 10 }, sources: [{ kind: "supplement" }] })
  })

  it("charges more for a whole request past 272,000 tokens, in fast mode too", () => {
    expect(input("gpt-6.3-astra", { prompt: 272_000 })).toBe(8)
    expect(five("gpt-6.3-astra", { prompt: 272_001 }).slice(0, 4)).toEqual([16, 60, 0.8, 20])
    expect(five("gpt-6.2-sol", { prompt: 272_001, tier: "priority" }).slice(0, 2)).toEqual([8, 30])
  })

  it("holds only models that the package lacks, with steps that the roll-up keeps apart", () => {
    for (const { models, longPrompt } of modelRates) {
      for (const model of models) expect(price(model).sources[0].kind).toBe("supplement")
      if (longPrompt) expect(PRICE_STEPS).toContain(longPrompt.over)
    }
  })
})

it.each([
  ["gpt-5.4", "default", "2026-04-01", 2.5],
  ["gpt-5.4", "auto", "2026-04-01", 2.5],
  ["gpt-5.4", "priority", "2026-10-12", 5],
  ["gpt-5.4", "Fast", "2026-10-12", 5],
  ["gpt-5.5", "priority", "2026-08-01", 12.5],
  ["gpt-5.5", "priority", "2026-07-29", undefined],
  ["gpt-5.4", "flex", "2026-10-12", 1.25],
  ["gpt-5.4", "flex", "2026-10-11", undefined],
  ["gpt-5.4", "batch", "2026-10-14", 1.25],
  ["gpt-5.4", "scale", "2026-12-01", undefined],
  ["gpt-5-nano", "priority", "2026-12-01", undefined],
  ["gpt-6.3-astra", "priority", "2026-12-20", 16],
  ["gpt-6.3-astra", "ultrafast", "2026-12-20", undefined],
  ["claude-opus-4-6", "fast", "2026-04-01", 30],
  ["claude-opus-4-6-fast", null, "2026-04-01", 30],
  ["claude-opus-5-6", "fast", "2026-12-20", 8],
  ["claude-sonnet-4-6", "fast", "2026-12-20", undefined],
  ["claude-sonnet-4-6", "batch", "2026-04-01", 1.5],
  ["claude-opus-5-6", "priority", "2026-12-20", undefined],
  ["grok-4-fast", null, "2026-04-01", 0.2],
])("%s on the tier %s, on %s, is %s", (model, tier, on, rate) => expect(input(model, { tier, on })).toBe(rate))

it.each([
  ["claude-opus-4-6", "us", 5.5],
  ["claude-opus-5-6", "US", 4.4],
  ["claude-opus-4-6", "global", 5],
  ["claude-sonnet-4-5-20250929", "us", 3],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", null, 3.3],
  ["bedrock/eu.anthropic.claude-opus-4-6-v1", null, 5.5],
  ["apac.anthropic.claude-haiku-4-5-20251001-v1:0", null, 1.1],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/jp.anthropic.claude-opus-5-6", null, 4.4],
  ["us.anthropic.claude-opus-5-6[1m]", "us", 4.4],
  ["global.anthropic.claude-opus-4-6-v1", null, 5],
  ["us.anthropic.claude-sonnet-4-20250514-v1:0", null, 3],
  ["us.anthropic.claude-3-7-sonnet-20250219-v1:0", null, 3],
  ["projects/p/locations/us-east5/publishers/anthropic/models/claude-opus-4-5@20251101", null, 5.5],
  ["projects/p/locations/global/publishers/anthropic/models/claude-opus-4-5@20251101", null, 5],
  ["us.openai.gpt-6-sol", null, 2.2],
  ["openai.gpt-5.5", null, 5.5],
  ["global.openai.gpt-6-sol", null, 2],
])("%s, asked to stay in %s, is %s", (model, region, rate) => expect(input(model, { region })).toBe(rate))

it("premiums multiply each other, and leave the fee for searches alone", () => {
  expect(price("claude-opus-5-6", { tier: "fast", region: "us" }).rates).toMatchObject({ input: 8.8, web_search: 10 })
})

it("the user's own price wins, on any tier unless that has one too", () => {
  const own = { "GPT-5.4": { input: 1, output: 1 }, "gpt-5.4 (fast)": { input: 7, output: 7 } }
  expect([null, "flex", "priority"].map((tier) => input("gpt-5.4", { own, tier, region: "us" }))).toEqual([1, 1, 7])
  expect(input("qwen3:8b", { tier: "local", own: { "qwen3:8b": { input: 0.1, output: 0.1 } } })).toBe(0.1)
})
