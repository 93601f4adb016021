// The providers' wire formats, through the AI SDK's clients. Each is loaded only when it is called.
import type { EmbeddingModelV3, JSONSchema7, LanguageModelV3 } from "@ai-sdk/provider"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import type { Endpoint } from "./endpoint.ts"
import type { Habits } from "./habits.ts"

/** Stands in on loopback, since a client that is given no key would take one from the environment. */
const NO_KEY = "none"

const keyOf = ({ apiKey }: Endpoint): string | undefined => apiKey && Redacted.value(apiKey)

/** The AI SDK takes a `fetch`. A redirect would carry the text, and some keys, to an address that the user did not set. */
const fetchInPlace: typeof fetch = (input, init) => fetch(input, { ...init, redirect: "manual" })

const withNewerLimit = ({ max_tokens, ...rest }: Record<string, unknown>): Record<string, unknown> => ({
  ...rest,
  max_completion_tokens: max_tokens,
})

const openAi = async (endpoint: Endpoint, habits?: Habits) =>
  (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
    name: "openai",
    baseURL: endpoint.baseUrl ?? "",
    apiKey: keyOf(endpoint),
    fetch: fetchInPlace,
    supportsStructuredOutputs: true,
    transformRequestBody: habits?.takesMaxTokens === false ? withNewerLimit : undefined,
  })

const anthropic = async (endpoint: Endpoint) =>
  (await import("@ai-sdk/anthropic")).createAnthropic({
    baseURL: endpoint.baseUrl,
    apiKey: keyOf(endpoint) ?? NO_KEY,
    fetch: fetchInPlace,
  })

const bedrock = async (endpoint: Endpoint) => {
  const keys = endpoint.aws?.keys && Redacted.value(endpoint.aws.keys)
  return (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock({
    ...keys,
    region: endpoint.aws?.region,
    baseURL: endpoint.baseUrl,
    // The empty key makes the client sign with the access keys.
    apiKey: keyOf(endpoint) ?? (keys ? "" : NO_KEY),
    fetch: fetchInPlace,
  })
}

const languageClient = async (endpoint: Endpoint, habits: Habits): Promise<LanguageModelV3> =>
  (await { openai: openAi, anthropic, bedrock }[endpoint.provider](endpoint, habits)).languageModel(endpoint.id)

const embeddingClient = async (endpoint: Endpoint): Promise<EmbeddingModelV3> =>
  (await (endpoint.provider === "bedrock" ? bedrock : openAi)(endpoint)).embeddingModel(endpoint.id)

/** Providers enforce a schema only if every object in it requires all of its keys and allows no others. */
const isClosed = (node: unknown): boolean => {
  if (!Predicate.isObject(node)) return true
  if (Predicate.hasProperty(node, "$id")) return false
  const isOpenObject =
    Predicate.isRecord(node) &&
    node.type === "object" &&
    (node.additionalProperties !== false ||
      !Array.isArray(node.required) ||
      node.required.length < Object.keys(node.properties ?? {}).length)
  return !isOpenObject && Object.values(node).every(isClosed)
}

/** Counts that the provider did not report are absent. */
export interface Billed {
  readonly inputTokens: number | undefined
  readonly outputTokens: number | undefined
}

export interface Completion extends Billed {
  readonly text: string
  readonly ending: "complete" | "cut" | "refused"
}

interface CompletionRequest {
  readonly name: string
  readonly instructions: string
  readonly input: string
  readonly schema: JSONSchema7
  readonly maxOutputTokens: number
  readonly habits: Habits
}

export const complete = async (
  endpoint: Endpoint,
  { name, instructions, input, schema, maxOutputTokens, habits }: CompletionRequest,
  abortSignal: AbortSignal,
): Promise<Completion> => {
  const strict = isClosed(schema)
  const structuredOutputMode = strict ? "auto" : "jsonTool"
  const { content, finishReason, usage } = await (await languageClient(endpoint, habits)).doGenerate({
    prompt: [
      { role: "system", content: instructions },
      { role: "user", content: [{ type: "text", text: input }] },
    ],
    responseFormat: { type: "json", name, schema },
    temperature: habits.takesTemperature ? 0 : undefined,
    maxOutputTokens,
    providerOptions: {
      openai: { strictJsonSchema: strict },
      anthropic: { structuredOutputMode },
      bedrock: { structuredOutputMode },
    },
    abortSignal,
  })
  const refused = finishReason.unified === "content-filter" || finishReason.raw === "refusal"
  const isCut = finishReason.unified === "length" || finishReason.raw === "model_context_window_exceeded"
  return {
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    ending: refused ? "refused" : isCut ? "cut" : "complete",
    inputTokens: usage.inputTokens.total,
    outputTokens: usage.outputTokens.total,
  }
}

interface Embeddings extends Billed {
  readonly vectors: ReadonlyArray<ReadonlyArray<number>>
}

export const embed = async (
  endpoint: Endpoint,
  texts: ReadonlyArray<string>,
  purpose: "document" | "query",
  abortSignal: AbortSignal,
): Promise<Embeddings> => {
  const outputDimension = endpoint.id.includes("embed-v4") ? 1024 : undefined
  const { embeddings, usage } = await (await embeddingClient(endpoint)).doEmbed({
    values: [...texts],
    providerOptions: { bedrock: { inputType: `search_${purpose}`, outputDimension } },
    abortSignal,
  })
  return { vectors: embeddings, inputTokens: usage?.tokens || undefined, outputTokens: 0 }
}
