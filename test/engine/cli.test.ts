import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { PREFERENCE } from "../../src/engine/warehouse/manifest.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer, orlop } from "../support/cli.ts"

const words = (line: string) => ["engine", ...line.split(" ")]
const engine = (line: string, options?) => answer(words(line), options)
const exitOf = (line: string, options?) => Effect.map(orlop(words(line), options), ({ exitCode }) => exitCode)
const textOf = (line: string) => Effect.map(runCli(words(line)), ({ stdout }) => stdout)

/** On the real clock, since the warehouse's transfers take a moment. */
const test = (name: string, body) =>
  it.live(name, () =>
    Effect.flatMap(Effect.clock, (clock) =>
      Effect.gen(body).pipe(Effect.withClock(clock), Effect.provide(layerTest())),
    ),
  )

const WHERE =
  "--plugin engine.reference-world --target engine.reference-world.warehouse --entity warehouse:bin:reserve --capability warehouse.transfer-bin"
const SETUP = `setup ${WHERE} --template warehouse.reserve-minimum --params {"minimum_count":4}`
const ENROLL = `autonomy enroll ${WHERE} --strategy warehouse.reserve-maintainer --instantiate-goal-templates`
const crates = Effect.map(engine("world observe"), ({ observations }) =>
  observations.filter(({ property }) => property === "bin.count").map(({ value }) => value),
)

test("four commands lead from nothing to an observed effect", function* () {
  yield* engine(SETUP)
  expect((yield* engine("goals list")).goals).toEqual([])
  yield* engine(`${SETUP} --activate`)
  expect((yield* engine(`${SETUP} --activate`)).goals).toMatchObject([{ id: "goal-1" }])
  expect(yield* textOf("run --once")).toMatch(
    /would have done.*nothing is dispatched.*orlop engine autonomy mode delegated/s,
  )
  expect(yield* crates).toEqual([8, 0])
  yield* engine("autonomy mode delegated")
  expect((yield* engine("run --once")).goals).toMatchObject([{ state: "monitoring" }])
  expect(yield* crates).toEqual([4, 4])
  expect(yield* textOf("status")).toMatch(/Watching.*warehouse.*Did.*finished {2}move 4 crates/s)
  expect((yield* engine("log attempt-1")).events.at(-1)).toMatchObject({ type: "attempt_effect_reconciled" })
})

test("a supervised enrollment waits for the approval that status names, and a short transfer is partial", function* () {
  yield* engine(`${ENROLL} --limits {"reserve_minimum_count":10}`)
  yield* engine("autonomy mode supervised")
  yield* engine("run --once")
  expect(yield* textOf("status")).toContain("orlop engine autonomy proposals approve proposal-1")
  expect((yield* engine("autonomy proposals inspect proposal-1")).request.parameters.count).toBe(10)
  const { attempt } = yield* engine("autonomy proposals approve proposal-1", { env: { ORLOP_ACTOR: "ada" } })
  expect(attempt).toMatchObject({ receipt: { status: "partial" }, effect: { achieved: false } })
  expect(yield* crates).toEqual([0, 8])
  expect(yield* engine("yolo status")).toMatchObject({ proposals: [{ decision: { by: "ada" } }] })
  expect(yield* engine("autonomy disable enrollment-1")).toMatchObject({ state: "disabled" })
})

test("a correction moves the goal that an enrollment owns", function* () {
  yield* engine(ENROLL)
  yield* engine("autonomy mode delegated")
  yield* engine("run --once")
  yield* engine(`learning correct --goal goal-1 --preference ${PREFERENCE} --value 6`)
  yield* engine("run --once")
  expect(yield* crates).toEqual([2, 6])
  const { events } = yield* engine("log GOAL-1")
  expect(events.filter(({ subject }) => subject === "goal-1")).toHaveLength(2)
  // A trail goes on to what came of its subject, and no further.
  const subjectsOf = (id: string) =>
    Effect.map(engine(`log ${id}`), ({ events }) => [...new Set(events.map(({ subject }) => subject))])
  expect(yield* subjectsOf("goal-1")).toEqual(["goal-1", "proposal-1", "attempt-1", "proposal-2", "attempt-2"])
  expect(yield* subjectsOf("proposal-2")).toEqual(["proposal-2", "attempt-2"])
  expect(yield* subjectsOf("enrollment-1")).toEqual(expect.arrayContaining(["enrollment-1", "attempt-2"]))
})

test("mistakes exit by their class", function* () {
  const deep = `${"[".repeat(20_000)}${"]".repeat(20_000)}`
  expect(yield* exitOf(`${ENROLL} --limits {"a":${deep}}`)).toBe(65)
  expect(yield* exitOf("log goal-9")).toBe(3)
  expect(yield* exitOf("goals inspect goal-9")).toBe(3)
  expect(yield* exitOf("plugins inspect nobody")).toBe(3)
  expect(yield* exitOf(SETUP.replace("bin:reserve", "bin:reserv"))).toBe(3)
  expect(yield* exitOf(SETUP.replace(":4", ":11"))).toBe(65)
  expect(yield* exitOf(SETUP.replace(":4}", ":4"))).toBe(65)
  expect(yield* exitOf(`setup ${WHERE}`)).toBe(64)
  expect(yield* exitOf(`setup ${WHERE} --intent stock`)).toBe(78)
  expect(yield* exitOf("model canary")).toBe(78)
})

test("an agent that the engine started can take authority away, and give none", function* () {
  const asAgent = { env: { ORLOP_ENGINE_RUN: "run" } }
  const granting = [
    ...[
      `${SETUP} --activate`,
      ENROLL,
      "autonomy mode delegated",
      "autonomy mode supervised",
      "yolo enable",
      "run --once",
    ],
    ...["autonomy proposals approve x", "routines approve x", "autonomy attempts close x"],
    "learning correct --goal x --preference y --value 1",
  ]
  for (const line of granting) expect(yield* exitOf(line, asAgent), line).toBe(4)
  for (const line of ["config set engine.plugins x", "learn accept x", "graph inbox apply x"])
    expect((yield* runCli(line.split(" "), asAgent)).exitCode, line).toBe(4)
  expect(yield* engine("autonomy mode observe", asAgent)).toMatchObject({ mode: "observe" })
  expect(yield* engine("yolo disable", asAgent)).toEqual({ mode: "paused", epoch: 1 })
})

test("plugins are listed from manifests alone, and a bad one leaves the rest", function* () {
  const { cwd, home } = yield* Machine
  const { folder } = yield* engine("plugins init depot")
  writeFileSync(join(folder, "warehouse.js"), 'throw new Error("it ran")')
  const manifest = join(folder, "orlop-plugin.json")
  writeFileSync(manifest, `\uFEFF${readFileSync(manifest, "utf8").replaceAll("\n", "\r\n")}`)
  yield* engine(`plugins init adviser --template specialist --destination ${join(home, "node_modules", "adviser")}`)
  const configured = {
    env: { ORLOP_ENGINE_PLUGINS: JSON.stringify([folder, folder, "./depot", "adviser", join(cwd, "none")]) },
  }

  const plugins = yield* engine("plugins list", configured)
  const { plugin_failures } = yield* engine("status", configured)
  expect(plugins.slice(-2).map(({ id }) => id)).toEqual(["depot", "adviser"])
  expect(plugin_failures.map(({ reason }) => reason)).toEqual([
    "another plugin has the id depot",
    "it is neither an absolute folder nor an installed package",
    expect.stringContaining("does not exist"),
    expect.stringContaining("it ran"),
  ])
  expect(yield* engine("plugins inspect depot", configured)).toEqual(yield* engine(`plugins inspect ${folder}`))
  expect(yield* engine("plugins validate depot")).toMatchObject({ valid: true })
  expect((yield* runCli(words("plugins list"), configured)).stdout).toContain("another plugin has the id depot")

  yield* engine(`${SETUP} --activate`)
  yield* engine("run --once", configured)
  expect((yield* engine("autonomy proposals list")).proposals).toMatchObject([{ proposed_by: "adviser.adviser" }])
})

test("the kit refuses a folder in use, a broken manifest, a repeated effect and a failing test", function* () {
  const { cwd } = yield* Machine
  mkdirSync(join(cwd, "used"))
  writeFileSync(join(cwd, "used", "orlop-plugin.json"), "{")
  expect(yield* exitOf("plugins init used")).toBe(2)
  expect(yield* exitOf("plugins init a --destination used/orlop-plugin.json")).toBe(2)
  expect(yield* exitOf("plugins validate used")).toBe(65)

  const failureWith = (name, file, from, to) =>
    Effect.gen(function* () {
      const path = join((yield* engine(`plugins init ${name}`)).folder, file)
      writeFileSync(path, readFileSync(path, "utf8").replace(from, to))
      return (yield* orlop(words(`plugins test ${name}`))).json
    })
  expect((yield* failureWith("twice", "warehouse.js", /if \(done.*/, "")).message).toContain("is not idempotent")
  expect((yield* failureWith("wrong", "warehouse.test.js", '"partial"', '"failed"')).message).toContain(
    "tests of wrong failed",
  )
})
