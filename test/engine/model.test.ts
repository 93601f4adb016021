import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { BrainCalls } from "../../src/engine/storage/tables.ts"
import { MINUTE_MS } from "../../src/platform/time.ts"
import { LEVEL } from "./lab.ts"
import { failureOf, onRig } from "./rig.ts"

/** A chat-completions server on loopback that gives the replies in turn; a number is an HTTP status. */
const modelSaying = async (replies) => {
  const requests = []
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, ...JSON.parse(await text(request)) })
    const reply = replies[requests.length - 1] ?? 500
    const message = { role: "assistant", content: JSON.stringify(reply) }
    response.writeHead(typeof reply === "number" ? reply : 200, { "content-type": "application/json" })
    response.end(
      JSON.stringify({
        choices: [{ message, finish_reason: "stop" }],
        usage: { prompt_tokens: 90, completion_tokens: 10 },
      }),
    )
  })
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => server.close().closeAllConnections())
  return {
    requests,
    env: { ORLOP_MODEL_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`, ORLOP_MODEL_ID: "tiny" },
  }
}

const withModel =
  (replies, body, executive = "model") =>
  async () => {
    const { requests, env } = await modelSaying(replies)
    await Effect.runPromise(
      onRig((rig) => body(rig, requests), { env: { ...env, ORLOP_ENGINE_EXECUTIVE: executive } })(),
    )
  }

const decision = (action, rest) => ({
  action,
  entity_id: null,
  parameters: null,
  evidence: [],
  reason: "because",
  ...rest,
})
const proposal = decision("propose_effect", { parameters: '{"level":6}', evidence: ["tank:a/level@0"] })

const delegate = function* (rig, flags) {
  yield* rig.mode("delegated")
  yield* rig.setup(flags)
  yield* rig.tick()
}

it(
  "the model may consult and look again before it proposes, and each call is recorded",
  withModel([decision("consult_specialist"), decision("query_world"), proposal], function* (rig, requests) {
    yield* delegate(rig)
    expect(rig.lab.levels["tank:a"]).toBe(6)
    expect(requests[0]).toMatchObject({
      url: "/v1/chat/completions",
      temperature: 0,
      max_tokens: 4096,
      response_format: { type: "json_schema", json_schema: { strict: true } },
    })
    expect(requests[1].messages[1].content).toContain('"advice"')
    expect(JSON.stringify(requests)).not.toContain("secret")
    const calls = yield* rig.read(BrainCalls.list())
    expect(calls.map(({ brain, model, tokens }) => `${brain} ${model} ${tokens}`)).toEqual([
      "model tiny 100",
      "specialist null 0",
      "model tiny 100",
      "model tiny 100",
    ])
  }),
)

it.each([
  ["claims to be complete", decision("complete"), "waiting"],
  ["waits", decision("wait"), "waiting"],
  ["gives up", decision("abandon"), "abandoned"],
  ["names another entity", { ...proposal, entity_id: "tank:b" }, "degraded"],
  ["invents evidence", { ...proposal, evidence: ["made-up"] }, "degraded"],
])("a model that %s changes nothing, and is not asked again", (_, reply, state) =>
  withModel([reply], function* (rig, requests) {
    yield* delegate(rig)
    yield* rig.tick()
    expect(yield* rig.goal()).toMatchObject({ state })
    expect([requests.length, rig.lab.calls.dispatch.length]).toEqual([1, 0])
  })(),
)

it(
  "a model that is down, or talks nonsense, defers the goal",
  withModel([503, { action: "dance" }, proposal], function* (rig) {
    yield* delegate(rig)
    expect(yield* rig.goal()).toMatchObject({ state: "waiting", reason: expect.stringContaining("503") })
    yield* rig.tick(5 * MINUTE_MS)
    expect(rig.lab.calls.dispatch).toEqual([])
    yield* rig.tick(5 * MINUTE_MS)
    expect(rig.lab.calls.dispatch).toHaveLength(1)
  }),
)

it(
  "a spent token budget stops the calls",
  withModel([decision("query_world"), proposal], function* (rig, requests) {
    yield* delegate(rig, { budget: '{"tokens_per_day":100}' })
    expect(yield* rig.goal()).toMatchObject({ reason: "the budget tokens_per_day (100) is spent" })
    expect(requests).toHaveLength(1)
  }),
)

const preferred = JSON.stringify({ preference: LEVEL })
const compiled = {
  mode: "maintain",
  property: "level",
  op: "gte",
  value: preferred,
  parameters: `{"level":${preferred}}`,
  preference_value: "3",
}

it(
  "an intent is compiled by the model and checked; running the goal then needs no model",
  withModel(
    [{ ...compiled, property: "colour" }, { ...compiled, parameters: '{"drain":true}' }, compiled],
    function* (rig, requests) {
      const ask = { plugin: "lab", target: "lab.room", entity: "tank:a", capability: "lab.fill", learning: LEVEL }
      const setup = rig.call("engine setup", { ...ask, intent: "keep some water", activate: true })
      expect(yield* failureOf(setup)).toMatchObject({ errorClass: "invalid_data" })
      expect(yield* failureOf(setup)).toMatchObject({ errorClass: "invalid_data" })
      yield* setup
      yield* rig.mode("delegated")
      yield* rig.tick()
      expect(rig.lab.levels["tank:a"]).toBe(3)
      expect(requests).toMatchObject([{}, {}, { max_tokens: 4096, response_format: { json_schema: { strict: true } } }])
    },
    "deterministic",
  ),
)

it(
  "the canary shows one decision and its usage, and says when the model is down",
  withModel([proposal, 503], function* (rig) {
    const canary = rig.call("engine model canary")
    expect(yield* canary).toMatchObject({
      model: "tiny",
      decision: { parameters: { level: 6 } },
      usage: { input_tokens: 90 },
    })
    expect(yield* failureOf(canary)).toMatchObject({ errorClass: "unavailable" })
  }),
)
