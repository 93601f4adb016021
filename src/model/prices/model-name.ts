// What a model's name says, however a gateway or a cloud spells it. Pure rules.

export interface ModelName {
  /** The names to look up: as it was given, then as its maker spells it. */
  readonly spellings: ReadonlyArray<string>
  /** The maker's name without a snapshot's date, and with dashes for dots: `gpt-6-3-astra`. */
  readonly plain: string
  /** It names a cloud's endpoint for one region, not the global one. */
  readonly isRegional: boolean
  /** Gateways sell fast mode as a model of its own: `claude-opus-5-fast`. */
  readonly isFast: boolean
  /** It names weights that run on the user's own machine. */
  readonly isLocal: boolean
  /** Ollama passes these on to its own servers, so they are neither local nor sold by their maker. */
  readonly isOllamaCloud: boolean
}

const LOCAL_NAMES = [
  /(?:^|\/)(?:ollama(?:_chat)?|lm[-_]?studio(?:-community)?|llama[-_.]?cpp|llamafile|(?:hosted_)?vllm|sglang|local|mlx-community|hf\.co)[/:]/,
  /[-_.](?:gguf|mlx)\b/,
  // A quantisation: `-q4_k_m`, `@iq3_xs`, `-4bit`.
  /[-_.:@](?:i?q\d_\w+|\dbit)$/,
  // Ollama's tags: `:latest`, `:8b`, `:8x7b`, `:30b-a3b`, `:e4b`, `:fp16`.
  /:(?:latest|(?:[a-z]+-)*(?:\d+x|e)?\d+(?:\.\d+)?[bm]|b?fp?\d+)(?:-[\w.-]+)?$/,
]

/** Bedrock's global profiles begin with `global.`; those of one area, and its bare ids, are regional. */
const BEDROCK_REGIONAL = /(?:^|\/)(?:(?!global\.)[a-z-]+\.)?(?:anthropic|openai)\./
const VERTEX_REGIONAL = /(?:^|\/)locations\/(?!global\/)/

const FAST = /^((?:claude|gpt)-.+)-fast$/
/** Gateways add how hard the model is to think, which does not change its rates. */
const EFFORT = /^((?:claude|gpt)-.+)[-:](?:thinking|minimal|low|medium|x?high)$/

/** `us.anthropic.claude-x-v1:0` is `claude-x`. */
const withoutGateway = (name: string): string =>
  name
    // Factory Droid names a model on the user's own key by its label and place: `custom:GPT-5.4-[OpenAI-BYOK]-0`.
    .replace(/^custom:(?:byok-)?(.+?)(?:-\[[^\]]*\])?-\d+$/, "$1")
    .replace(/^.*\//, "")
    .replace(/^(?:[a-z-]+\.)+(?=[a-z])/, "")
    .replace(/^(embed-v\d+):0$/, "$1.0")
    .replace(/\[\w+\]$/, "")
    .replace(/-v\d+:\d+$|@default$/, "")
    .replace(/^(claude-.+)-v\d(?=@|$)/, "$1")
    .replace("@", "-")

export const readModelName = (model: string): ModelName => {
  const given = model.trim().toLowerCase()
  const bare = withoutGateway(given).replace(EFFORT, "$1")
  const makers = bare.replace(FAST, "$1").replace(EFFORT, "$1")
  const isOllamaCloud = /:(?:.*-)?cloud$|^ollama-cloud\//.test(given)
  return {
    spellings: [
      ...new Set([given, makers, makers.replaceAll(".", "-"), makers.replace(/-(20\d\d)(\d\d)(\d\d)$/, "-$1-$2-$3")]),
    ],
    plain: makers.replace(/-(?:\d{8}|\d{4}-\d\d-\d\d)$/, "").replaceAll(".", "-"),
    isRegional: BEDROCK_REGIONAL.test(given) || VERTEX_REGIONAL.test(given),
    isFast: makers !== bare,
    isLocal: !isOllamaCloud && LOCAL_NAMES.some((pattern) => pattern.test(given)),
    isOllamaCloud,
  }
}
