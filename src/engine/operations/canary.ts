import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, NoArguments, operation } from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { canonical, counted } from "../../platform/mod.ts"
import { ExecutiveDecision } from "../plugin/protocol.ts"
import { ModelBrain } from "../runtime/model-brain.ts"

/** A made-up question, so that a canary sends nothing of the user's. */
const CANARY = {
  goal: { id: "canary", version: 1, intent: "Keep the lamp on", mode: "maintain", preferences: {} },
  effect: {
    id: "lit",
    family: "lamp.switch",
    selector: { entity_ids: ["lamp"] },
    condition: { op: "eq", path: "observation:on", value: true },
    parameters: { on: true },
  },
  entity_id: "lamp",
  results: [{ effect_id: "lit", truth: false, reason: "on of lamp is false (wanted: true)", evidence: [] }],
  capability: {
    family: "lamp.switch",
    effect_schema: { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] },
    limits: {},
    risk_class: "low",
  },
  world: { entities: [], relations: [], observations: [], truncated: false },
} as const

export const canary = operation({
  path: "engine model canary",
  description: "send one made-up decision to the language model, and show its answer and usage",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    model: Schema.String,
    decision: ExecutiveDecision,
    usage: Schema.Struct({ input_tokens: Schema.Number, output_tokens: Schema.Number }),
  }),
  errors: modelErrors,
  run: Effect.fnUntraced(function* () {
    const { model, value, usage } = yield* (yield* ModelBrain).decide(CANARY, undefined)
    return { model, decision: value, usage }
  }),
  render: ({ model, decision, usage }, style) => [
    `${model} answered ${decision.action} ${canonical(decision.parameters)}: ${decision.reason}`,
    `${counted(usage.input_tokens, "token")} in, ${usage.output_tokens} out`,
    style.next(command`config set engine.executive model`),
  ],
})
