// Prices that genai-prices lacks. The package's own always come first, so an entry can go once it has the same.
// Models are named as `ModelName.plain` spells them, with dashes for dots. docs/reference/prices.md has the sources.
import type { PriceSource } from "./price.ts"
import type { GivenRates } from "./rates.ts"

const checked = (reference: string, date = "2027-01-01"): PriceSource => ({ kind: "supplement", reference, date })

const ANTHROPIC = checked("https://platform.claude.com/docs/en/about-claude/pricing")
const OPUS_5_6 = checked("https://platform.claude.com/docs/en/models/opus-5-6/migration-guide")
const CLAUDE_CODE = checked("what Claude Code 2.1.358 charges")
const DATA_RESIDENCY = checked("https://docs.aws.amazon.com/claude-platform/latest/userguide/data-residency.html")
const OPENAI_FAST = checked("https://openai.com/es-ES/api-fast-mode/")
const GPT_6_1_TERRA = checked("https://developers.openai.com/api/docs/models/gpt-6.1-terra")
const GPT_6_2_SOL = checked("https://developers.openai.com/api/docs/models/gpt-6.2-sol")
const GPT_6_2_ASTRA = checked("https://github.com/BerriAI/litellm/discussions/52347")
const CLAWROUTER = checked("ClawRouter's documentation, which cites OpenAI's page for gpt-6.2-astra")
const GPT_6_3_ASTRA = checked("https://developers.openai.com/api/docs/models/gpt-6.3-astra")
const AS_6_2_ASTRA = checked("as gpt-6.2-astra, by https://github.com/BerriAI/litellm/discussions/58200")
const OPENCODE = checked("the price table of OpenCode 1.19.5")
const BEDROCK = checked("the regional Bedrock rates of genai-prices 0.1.13")

interface ModelRates {
  readonly models: ReadonlyArray<string>
  readonly rates: GivenRates
  /** Past this length, the whole request's input and output rates are multiplied. */
  readonly longPrompt?: { readonly over: number; readonly input: number; readonly output: number }
  readonly source: PriceSource
}

const longPrompt = { over: 272_000, input: 2, output: 1.5 }

const rates = (input: number, output: number, cache_read: number, cache_write?: number): GivenRates => ({
  input,
  output,
  cache_read,
  cache_write,
})

export const modelRates: ReadonlyArray<ModelRates> = [
  { models: ["claude-opus-5-6"], rates: rates(4, 20, 0.2, 5), source: OPUS_5_6 },
  { models: ["claude-sonnet-5-6"], rates: rates(2, 10, 0.1, 2.5), source: CLAUDE_CODE },
  { models: ["claude-fable-5-2", "claude-mythos-5-2"], rates: rates(8, 40, 0.2, 10), source: CLAUDE_CODE },
  { models: ["claude-mythos-5-1"], rates: rates(10, 50, 0.25, 12.5), source: ANTHROPIC },
  { models: ["claude-mythos-5"], rates: rates(10, 50, 1, 12.5), source: ANTHROPIC },
  { models: ["gpt-6-3-astra"], rates: rates(8, 40, 0.4, 10), longPrompt, source: GPT_6_3_ASTRA },
  { models: ["gpt-6-2-astra"], rates: rates(8, 40, 0.4, 10), longPrompt, source: GPT_6_2_ASTRA },
  { models: ["gpt-6-2-sol"], rates: rates(2, 10, 0.1, 2.5), longPrompt, source: GPT_6_2_SOL },
  { models: ["gpt-6-1-terra"], rates: rates(1, 5, 0.05, 1.25), longPrompt, source: GPT_6_1_TERRA },
  { models: ["gpt-daybreak-blue-latest"], rates: rates(4, 20, 0.4, 5), longPrompt, source: OPENCODE },
  { models: ["gpt-daybreak-red-latest"], rates: rates(12.5, 75, 1.25, 15.625), source: OPENCODE },
  { models: ["gemini-3-flash"], rates: rates(0.5, 3, 0.05), source: OPENCODE },
]

interface Factor {
  readonly models: RegExp
  /** What the model's token rates are multiplied by. */
  readonly factor: number
  readonly source: PriceSource
}

interface TierFactor extends Factor {
  readonly tier: string
  /** The first day for which it is known. */
  readonly from?: string
  /** The longest prompt for which it is known. */
  readonly upTo?: number
}

/** The package has these from 2026-10-12. The page dates from the renaming of priority processing to fast mode. */
const EARLY_FAST = { tier: "fast", from: "2026-07-30", upTo: 272_000, source: OPENAI_FAST }

/** The first that fits a call applies. */
export const tierFactors: ReadonlyArray<TierFactor> = [
  { tier: "fast", models: /^claude-opus-4-[67]$/, factor: 6, source: CLAUDE_CODE },
  { tier: "fast", models: /^claude-(?:opus-(?:4-8|5|5-[56])|(?:fable|mythos)-5-2)$/, factor: 2, source: CLAUDE_CODE },
  { tier: "batch", models: /^claude-/, factor: 0.5, source: ANTHROPIC },
  { tier: "fast", models: /^gpt-6-3-astra$/, factor: 2, source: AS_6_2_ASTRA },
  { tier: "fast", models: /^gpt-6-2-astra$/, factor: 2, source: CLAWROUTER },
  { tier: "fast", models: /^gpt-6-2-sol$/, factor: 2, source: GPT_6_2_SOL },
  { tier: "batch", models: /^gpt-6-2-sol$/, factor: 0.5, source: GPT_6_2_SOL },
  { tier: "fast", models: /^gpt-6-1-terra$/, factor: 2, source: OPENCODE },
  { tier: "flex", models: /^gpt-6-1-terra$/, factor: 0.5, source: GPT_6_1_TERRA },
  { tier: "batch", models: /^gpt-6-1-terra$/, factor: 0.5, source: GPT_6_1_TERRA },
  { ...EARLY_FAST, models: /^gpt-5-(?:4|4-mini|6|6-(?:sol|terra|luna))$/, factor: 2 },
  { ...EARLY_FAST, models: /^gpt-5-5$/, factor: 2.5 },
]

interface RegionPremium extends Factor {
  /** A cloud's regional endpoint, which the model's name shows, or a field of the request such as `inference_geo`. */
  readonly askedBy: "endpoint" | "request"
}

const GPT_SINCE_5_4 = /^gpt-(?:5-[4-9]|[6-9])(?:-|$)/

export const regionPremiums: ReadonlyArray<RegionPremium> = [
  { askedBy: "endpoint", models: /^claude-[a-z]+-(?:4-[5-9]|[5-9])/, factor: 1.1, source: ANTHROPIC },
  { askedBy: "request", models: /^claude-[a-z]+-(?:4-[6-9]|[5-9])/, factor: 1.1, source: DATA_RESIDENCY },
  { askedBy: "endpoint", models: GPT_SINCE_5_4, factor: 1.1, source: BEDROCK },
]

/** Dollars per thousand web searches. The package has this one fee for every model of theirs that it has any for. */
export const searchFees: ReadonlyArray<{ readonly models: RegExp; readonly fee: number }> = [
  { models: /^claude-/, fee: 10 },
  { models: /^gpt-(?:[5-9]|daybreak)/, fee: 10 },
]
