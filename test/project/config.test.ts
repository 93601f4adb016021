import { lstatSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { wholeNumber } from "../../src/contract/mod.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { valueAt, withoutValue, withValue } from "../../src/project/config-file.ts"
import { KnownSettings, Settings, setting } from "../../src/project/mod.ts"
import { get, migrate, set, show, unset } from "../../src/project/operations/config.ts"

const settings = [
  setting({ key: "demo.keep_days", description: "", schema: Schema.NullOr(wholeNumber(1)), fallback: null }),
  setting({ key: "demo.folders", description: "", schema: Schema.Array(Schema.String), fallback: [] }),
  setting({ key: "demo.loud", description: "", schema: Schema.Boolean, fallback: false }),
  setting({ key: "demo.key", description: "", schema: Schema.String, fallback: "", secret: true }),
]

/** The body gets the config file's path. It runs on the real clock, since a change may wait for the lock. */
const test = (name, body, env = {}) =>
  it.live(name, () =>
    Effect.flatMap(Effect.clock, (clock) =>
      Effect.gen(function* () {
        const { path } = yield* Settings
        mkdirSync(dirname(path))
        yield* body(path)
      }).pipe(
        Effect.withClock(clock),
        Effect.provideService(KnownSettings, settings),
        Effect.provide(layerTest({ env })),
      ),
    ),
  )

const days = Effect.map(get.call({ key: "demo.keep_days" }), ({ value }) => value)

test("values are read as people type them", function* () {
  for (const [key, typed, value] of [
    ["Demo.Keep-Days", " 30 ", 30],
    ["demo.keep_days", "none", null],
    ["demo.folders", "a, b c,", ["a", "b c"]],
    ["demo.folders", '["a,b"]', ["a,b"]],
    ["demo.folders", "2026", ["2026"]],
    ["demo.loud", "Yes", true],
  ]) {
    expect((yield* set.call({ key, value: typed })).value).toEqual(value)
  }
  expect(yield* unset.call({ key: "demo.loud" })).toMatchObject({ value: false, source: "default" })
})

test("a bad value or name is refused, and says why", function* () {
  const refusal = (key, value) => Effect.map(Effect.flip(set.call({ key, value })), ({ message }) => message)
  expect(yield* refusal("demo.keep_days", "0")).toBe("demo.keep_days: must be a whole number of 1 or more")
  expect(yield* refusal("demo.keep_days", "soon")).toBe('demo.keep_days: must be a number, not "soon"')
  expect(yield* refusal("demo.keep_day", "1")).toContain("did you mean demo.keep_days")
})

test(
  "a variable beats the file",
  function* () {
    expect(yield* set.call({ key: "demo.keep_days", value: "30" })).toMatchObject({
      value: 7,
      source: "ORLOP_DEMO_KEEP_DAYS",
    })
  },
  { ORLOP_DEMO_KEEP_DAYS: "7" },
)

test("a file reads the same however it was saved, and migrates once", function* (path) {
  for (const text of [
    '\uFEFF{\r\n\t"demo": {"keep_days": 30}\r\n}\r\n\r\n',
    '{"demo.keep_days": 30}',
    '{"demo": {"keep_days": "30"}}',
    '{"Demo": {"Keep-Days": 30}}',
  ]) {
    writeFileSync(path, text)
    expect(yield* days).toBe(30)
    expect(yield* migrate.call({})).toMatchObject({ changed: true, written: false })
    expect(readFileSync(path, "utf8")).toBe(text)
    yield* migrate.call({ write: true })
    expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ version: 1, demo: { keep_days: 30 } })
    expect((yield* migrate.call({})).changed).toBe(false)
  }
})

test("a file that cannot be read is named and never overwritten", function* (path) {
  for (const text of ['{"demo": {"loud": true,}}', "[]", '{"version": 2}']) {
    writeFileSync(path, text)
    const failure = yield* Effect.flip(set.call({ key: "demo.loud", value: "no" }))
    expect(failure).toMatchObject({ errorClass: "needs_operator", message: expect.stringContaining(path) })
    expect(readFileSync(path, "utf8")).toBe(text)
  }
})

test("changes at once all survive, with unknown keys and a symbolic link", function* (path) {
  writeFileSync(`${path}.real`, '{"demo": {"lowd": true}}')
  symlinkSync(`${path}.real`, path)
  const changes = [set.call({ key: "demo.keep_days", value: "3" }), set.call({ key: "demo.loud", value: "on" })]
  yield* Effect.all(changes, { concurrency: "unbounded" })
  expect(JSON.parse(readFileSync(`${path}.real`, "utf8")).demo).toEqual({ lowd: true, keep_days: 3, loud: true })
  expect(lstatSync(path).isSymbolicLink()).toBe(true)
  expect((yield* show.call({})).unknown_keys).toEqual(["demo.lowd"])
})

test("a secret is never printed", function* (path) {
  writeFileSync(path, '{"demo.key": "hush-hush"}')
  const answers = yield* Effect.all([show.call({}), migrate.call({}), set.call({ key: "demo.key", value: "hush-2" })])
  expect(JSON.stringify(answers)).not.toContain("hush")
})

it("a value that is set is the one read, however often the file spelled its key", () => {
  const { document } = fc.letrec((tie) => ({
    document: fc.dictionary(
      fc.constantFrom("a", "A", "b", "a.b", "x"),
      fc.oneof({ maxDepth: 2 }, fc.constant(1), tie("document")),
    ),
  }))
  fc.assert(
    fc.property(document, (before) => {
      expect(valueAt(withValue(before, "a.b", 2), "a.b")).toBe(2)
      expect(valueAt(withValue(before, "a.b", 2), "x")).toEqual(valueAt(before, "x"))
      expect(valueAt(withoutValue(before, "a.b"), "a.b")).toBeUndefined()
    }),
    { seed: 1, numRuns: 500 },
  )
})
