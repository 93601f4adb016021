import { once } from "node:events"
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { waitForUpdate } from "@pydantic/genai-prices"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { runCli } from "../../../src/hosts/testing/mod.ts"
import { Machine } from "../../../src/platform/machine.ts"
import { answer, orlop } from "../../support/cli.ts"
import { claude, onMachine, SONNET, usageBy } from "../fixtures.ts"

const used = (model, input_tokens = 1000, usage = {}) =>
  claude.assistant(`${model}${input_tokens}`, "Done.", { input_tokens, output_tokens: 0, ...usage }, { model })

/** A server on loopback that `prices_url` names. It answers with `reply`, and counts what it is asked. */
const priceServer = Effect.gen(function* () {
  const state = { asked: 0, reply: (response) => response.end() }
  const server = createServer((_, response) => {
    state.asked++
    state.reply(response)
  })
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  const stop = Effect.sync(() => server.close().closeAllConnections())
  yield* Effect.addFinalizer(() => stop)
  const url = `http://127.0.0.1:${server.address().port}/data.json`
  yield* answer(["config", "set", "prices_url", url])
  const serve = (body) => {
    state.reply = (response) => response.end(typeof body === "string" ? body : JSON.stringify(body))
  }
  return Object.assign(state, { url, stop, serve })
})

const tableOf = (models) => [
  {
    id: "anthropic",
    model_match: { contains: "claude" },
    models: Object.entries(models).map(([id, prices]) => ({ id, match: { equals: id }, prices })),
  },
]

const update = orlop(["trace", "prices", "--update"])

it.effect(
  "each rate in use is shown with where it came from, from transcripts not yet read",
  onMachine(function* ({ session }) {
    const models = [SONNET, "claude-opus-5-6", "house-1", "mine", "qwen3:8b"]
    session("s", [
      ...models.map((model) => used(model)),
      used("claude-sonnet-4-5", 300_000, { service_tier: "standard" }),
      used("claude-opus-5-6", 2000, { speed: "fast", inference_geo: "us" }),
    ])
    yield* answer(["config", "set", "prices", '{"mine": {"input": 1, "output": 2}}'])
    const { rates, table } = yield* answer(["trace", "prices"])
    expect(table).toEqual({ kind: "package", reference: "genai-prices 0.1.13", date: "2026-10-15" })
    expect(rates.map((rate) => [rate.model, rate.tier, rate.prompt_over, rate.input, rate.source]).sort()).toEqual([
      ["claude-opus-5-6", null, null, 4, "supplement"],
      ["claude-opus-5-6", "fast", null, 8.8, "supplement"],
      [SONNET, null, null, 3, "package"],
      ["claude-sonnet-4-5", null, 200_000, 6, "package"],
      ["house-1", null, null, null, "unknown"],
      ["mine", null, null, 1, "setting"],
      ["qwen3:8b", null, null, 0, "local"],
    ])
    const { stdout } = yield* runCli(["trace", "prices", "--format", "table"])
    expect(stdout).toMatch(/claude-opus-5-6 \(fast\) in us +8\.8 +44 .* supplement \[1,2,3\]/)
    expect(stdout).toMatch(/\[1\] supplement: https:\S+migration-guide \(2027-01-01\)/)
    expect(stdout).toContain("next: orlop trace prices --update")
    expect((yield* answer(["trace", "prices", "--agent", "codex"])).rates).toEqual([])
  }),
)

it.scoped(
  "only --update fetches the table, which then comes before the bundled one and the supplement",
  onMachine(function* ({ session }) {
    const server = yield* priceServer
    const stepped = { input_mtok: { base: 1, tiers: [{ start: 50_000, price: 2 }] }, new_kind_of_rate: 7 }
    server.serve(tableOf({ "claude-opus-5-6": { input_mtok: 5 }, "claude-next": stepped }))
    session("s", [used("claude-opus-5-6"), used(SONNET), used("claude-next", 40_000), used("claude-next", 60_000)])
    expect((yield* usageBy("model"))["claude-next"].cost_usd).toBeNull()
    yield* answer(["trace", "prices"])
    expect(server.asked).toBe(0)

    expect((yield* update).json).toMatchObject({
      updated: true,
      table: { reference: `genai-prices, fetched from ${server.url}`, date: "2026-01-15" },
    })
    expect(yield* usageBy("model")).toMatchObject({
      "claude-opus-5-6": { cost_usd: 0.005 },
      [SONNET]: { cost_usd: 0.003 },
      // The roll-up holds both responses in one row, since no bundled price steps up between them.
      "claude-next": { cost_usd: 0.16 },
    })
    expect(server.asked).toBe(1)
  }),
)

it.scoped(
  "a download that fails or is no price table changes nothing",
  onMachine(function* () {
    const server = yield* priceServer
    const { home } = yield* Machine
    // The published file leaves out the constraints' types, which the package adds.
    const whole = JSON.stringify(yield* Effect.promise(waitForUpdate), (key, value) =>
      key === "type" ? undefined : value,
    )
    server.serve(`\uFEFF${whole}`)
    expect((yield* update).exitCode).toBe(0)
    const saved = readFileSync(join(home, "prices.json"), "utf8")

    for (const [body, why] of [
      ["<html>Sign in to this network</html>", "not JSON"],
      [whole.slice(0, 5000), "cut short"],
      ["[]", "no maker's models"],
      ["{}", "must be a list"],
      [tableOf({ m: { input_mtok: -1 } }), "input_mtok"],
      [tableOf({ m: [{ constraint: { weekday: 1 }, prices: { input_mtok: 1 } }] }), "prices"],
      [" ".repeat(16_000_001), "over 16.0 MB"],
    ]) {
      server.serve(body)
      expect(yield* update).toMatchObject({ exitCode: 65, json: { message: expect.stringContaining(why) } })
    }
    server.reply = (response) => response.writeHead(503).end()
    expect(yield* update).toMatchObject({ exitCode: 69, json: { message: expect.stringContaining("answered 503") } })
    server.reply = (response) => response.write("[", () => response.destroy())
    expect((yield* update).exitCode).toBe(69)
    const stalled = new Promise((resolve) => {
      server.reply = (response) => response.write("[", resolve)
    })
    const slow = yield* Effect.fork(update)
    yield* Effect.promise(() => stalled)
    yield* TestClock.adjust("30 seconds")
    expect(yield* slow).toMatchObject({ exitCode: 69, json: { message: expect.stringContaining("over 30 s") } })
    yield* server.stop
    expect(yield* update).toMatchObject({ exitCode: 69, json: { error: "price_table_unavailable" } })

    expect(readFileSync(join(home, "prices.json"), "utf8")).toBe(saved)
    expect(readdirSync(home).filter((name) => name.startsWith("prices"))).toEqual(["prices.json"])
  }),
)

it.scoped(
  "a fetched table gives way to a later bundled one, and a damaged one is named",
  onMachine(function* ({ session }) {
    const server = yield* priceServer
    const path = join((yield* Machine).home, "prices.json")
    server.serve(tableOf({ [SONNET]: { input_mtok: 9 } }))
    session("s", [used(SONNET)])
    yield* update
    const saved = JSON.parse(readFileSync(path, "utf8"))
    const afterUpgrade = (fetched_at) => {
      writeFileSync(path, JSON.stringify({ ...saved, bundled: "0.1.0", fetched_at }))
      return answer(["trace", "prices"])
    }
    expect(yield* afterUpgrade("2026-12-01T00:00:00Z")).toMatchObject({ rates: [{ input: 9 }] })
    expect(yield* afterUpgrade("2026-09-01T00:00:00Z")).toMatchObject({ rates: [{ input: 3 }], damaged: null })
    for (const damaged of ["{", JSON.stringify({ ...saved, table: saved.table.replace("9", "null") })]) {
      writeFileSync(path, damaged)
      expect(yield* answer(["trace", "prices"])).toMatchObject({ rates: [{ input: 3 }], damaged: path })
    }
  }),
)
