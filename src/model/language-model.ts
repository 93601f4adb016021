import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as JSONSchema from "effect/JSONSchema"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { command, Redactor } from "../contract/mod.ts"
import { Machine } from "../platform/mod.ts"
import { Settings, type SettingsError } from "../project/mod.ts"
import type { Budget } from "./budget.ts"
import { type CostOf, call, mostTokensIn } from "./call.ts"
import { type Completion, complete } from "./clients.ts"
import { readEndpoint } from "./endpoint.ts"
import {
  AnswerMalformed,
  AnswerRefused,
  type CallError,
  type ModelError,
  ModelNotSet,
  RequestRejected,
  type Usage,
} from "./errors.ts"
import { type Habits, habitsAfter, habitsOf, mayBeReadInPart } from "./habits.ts"
import { Prices } from "./prices/service.ts"
import { languageModelSettings, largeModelId, smallModelId } from "./settings.ts"
import { guardOf, tariffOf } from "./tariff.ts"

export type ModelSize = "small" | "medium" | "large"

interface Question<A, I> {
  /** Names the answer's schema to the provider: letters, digits and underscores. */
  readonly name: string
  readonly size: ModelSize
  readonly instructions: string
  readonly input: string
  /** An object. Providers enforce it only if no key is optional; the answer is checked against it either way. */
  readonly answer: Schema.Schema<A, I>
  /** For the answer itself. A model that thinks is given room for that on top. */
  readonly maxOutputTokens: number
  /** With a budget, the model must have a price. */
  readonly budget?: Budget
  /** Tries in all, when the provider is busy or failing. Default: 5, over about 15 seconds. */
  readonly attempts?: number
}

interface Answer<A> {
  readonly value: A
  readonly model: string
  readonly usage: Usage
}

export type AskError = ModelError | SettingsError

/** Allows for what a provider adds to a request: role markers and its own instructions for JSON. */
const FRAMING_TOKENS = 1000

const THINKING_TOKENS = 16_000

/**
 * A probe sends the same text again with this before it. A server that then counts no more tokens has cut the text.
 * It is random so that no prompt cache can change the count.
 */
const probeLead = (): string => `${crypto.randomUUID()}\n`
const PROBE_OUTPUT_TOKENS = 16

interface Outcome {
  readonly reply: Completion
  readonly usage: Usage
  readonly habits: Habits
  readonly limit: number
}

const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
})

/** Asks, and asks again differently if the answer shows that the model's habits are not what its name suggests. */
const adapting = (
  send: (habits: Habits) => Effect.Effect<Outcome, CallError>,
  habits: Habits,
): Effect.Effect<Outcome, CallError> =>
  Effect.matchEffect(send(habits), {
    onFailure: (error) => {
      const learnt = error._tag === "model_request_rejected" ? habitsAfter(habits, error.message) : undefined
      return learnt ? adapting(send, learnt) : Effect.fail(error)
    },
    onSuccess: (first) =>
      first.reply.ending !== "cut" || habits.thinks
        ? Effect.succeed(first)
        : send({ ...habits, thinks: true }).pipe(
            Effect.map((second) => ({ ...second, usage: addUsage(first.usage, second.usage) })),
            // The model allows no longer answer.
            Effect.catchTag("model_request_rejected", () => Effect.succeed(first)),
          ),
  })

/** Local models often think aloud or fence their JSON, whatever they are asked. */
export const jsonPartOf = (text: string): string => {
  const answer = text.replace(/^\s*<think>.*?<\/think>/s, "")
  return answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1)
}

/** Asks a language model for JSON. Secrets are removed from everything that is sent. */
export class LanguageModel extends Context.Tag("orlop/LanguageModel")<
  LanguageModel,
  {
    /** The model that would answer, and its price if it has one. Sends nothing. */
    readonly describe: (
      size: ModelSize,
    ) => Effect.Effect<{ readonly id: string; readonly costOf: CostOf | undefined }, ModelNotSet | SettingsError>
    readonly ask: <A, I>(question: Question<A, I>) => Effect.Effect<Answer<A>, AskError>
  }
>() {
  static readonly layer: Layer.Layer<LanguageModel, never, Settings | Machine | Redactor | Prices> = Layer.effect(
    this,
    Effect.gen(function* () {
      const [settings, { env }, redactor, prices] = yield* Effect.all([Settings, Machine, Redactor, Prices])

      const endpointFor = Effect.fnUntraced(function* (size: ModelSize) {
        const endpoint = yield* readEndpoint(settings, env, languageModelSettings)
        if (endpoint === undefined) {
          return yield* new ModelNotSet({
            message: "no language model is set",
            missing: ["model.provider or model.base_url", "model.id", "model.api_key, unless it is on this machine"],
            hint: command`config set model.base_url http://localhost:11434`,
          })
        }
        const sized = size === "medium" ? null : yield* settings.get(size === "small" ? smallModelId : largeModelId)
        return { ...endpoint, id: sized ?? endpoint.id }
      })

      const learnt = new Map<string, Habits>()

      const ask = <A, I>(question: Question<A, I>): Effect.Effect<Answer<A>, AskError> =>
        Effect.gen(function* () {
          const { name, maxOutputTokens, attempts = 5 } = question
          const endpoint = yield* endpointFor(question.size)
          const redact = yield* redactor.load
          const [instructions, input] = [redact(question.instructions), redact(question.input)]
          const { $schema: _, ...schema } = JSONSchema.make(question.answer)
          const tariff = tariffOf(prices, endpoint)
          const guard = yield* guardOf(tariff, endpoint, question.budget)
          const inputTokens = FRAMING_TOKENS + mostTokensIn(instructions + input + JSON.stringify(schema))
          const send = (habits: Habits, limit = maxOutputTokens + (habits.thinks ? THINKING_TOKENS : 0), lead = "") => {
            const request = { name, instructions: lead + instructions, input, schema, habits, maxOutputTokens: limit }
            return call({
              endpoint,
              send: (signal) => complete(endpoint, request, signal),
              atMost: { inputTokens: inputTokens + mostTokensIn(lead), outputTokens: limit },
              guard,
              attempts,
              timeout: habits.thinks ? "300 seconds" : "120 seconds",
            }).pipe(Effect.map((answered) => ({ ...answered, habits, limit })))
          }
          const model = endpoint.id
          const { reply, habits, limit, ...first } = yield* adapting(send, learnt.get(model) ?? habitsOf(model))

          const isPaid = ((yield* tariff)?.(first.usage) ?? 0) > 0
          const isDoubtful =
            endpoint.provider === "openai" &&
            mayBeReadInPart(instructions.length + input.length, reply.inputTokens ?? 0, isPaid)
          const probe = isDoubtful
            ? yield* Effect.option(send(habits, PROBE_OUTPUT_TOKENS, probeLead()))
            : Option.none()
          const usage = Option.match(probe, {
            onNone: () => first.usage,
            onSome: (sent) => addUsage(first.usage, sent.usage),
          })
          if (Option.exists(probe, (sent) => sent.reply.inputTokens === reply.inputTokens)) {
            return yield* new RequestRejected({
              message: `${model} read only ${reply.inputTokens} tokens of a longer text; give the server a larger context, or lower model.context_tokens`,
              hint: command`config set model.context_tokens ${Math.max(4000, reply.inputTokens ?? 0)}`,
              detail: usage,
            })
          }
          if (reply.ending === "cut") {
            const message = `the answer of ${model} was cut off at ${limit} tokens, thinking included`
            return yield* new AnswerMalformed({ message, detail: usage })
          }
          learnt.set(model, habits)
          if (reply.ending === "refused") {
            return yield* new AnswerRefused({ message: `${model} declined to answer`, detail: usage })
          }
          const decode = Schema.decode(Schema.parseJson(question.answer))
          const value = yield* Effect.mapError(decode(jsonPartOf(reply.text)), (error) => {
            const [issue] = ParseResult.ArrayFormatter.formatErrorSync(error)
            const why = `is not as asked: ${[issue?.path.join("."), issue?.message].filter(Boolean).join(": ")}`
            return new AnswerMalformed({ message: `the answer of ${model} ${why}`.slice(0, 400), detail: usage })
          })
          return { value, model, usage }
        })

      return {
        ask,
        describe: (size) =>
          Effect.flatMap(endpointFor(size), (endpoint) =>
            Effect.map(tariffOf(prices, endpoint), (costOf) => ({ id: endpoint.id, costOf })),
          ),
      }
    }),
  )
}
