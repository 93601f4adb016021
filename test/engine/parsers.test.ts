import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { parseManifest } from "../../src/engine/plugin/validate.ts"
import { judge } from "../../src/engine/rules/condition.ts"
import { decodeJson } from "../../src/engine/rules/decoding.ts"
import { fingerprint } from "../../src/engine/rules/fields.ts"
import { Condition } from "../../src/engine/rules/records.ts"
import { accept, unseen } from "../../src/engine/rules/report.ts"
import { Report } from "../../src/engine/rules/world-records.ts"
import { warehouseManifest } from "../../src/engine/warehouse/manifest.ts"
import { canonical } from "../../src/platform/plain-json.ts"
import { holds } from "../support/property.ts"
import { START } from "./rig.ts"

const backwards = (value) =>
  JSON.stringify(value, (_, each) =>
    each?.constructor === Object ? Object.fromEntries(Object.entries(each).reverse()) : each,
  )

const placesIn = (value) =>
  typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[key], ...placesIn(value[key]).map((path) => [key, ...path])])
    : []

it("canonical JSON says what the value does, whatever the order of its keys", () =>
  holds(fc.json().map(JSON.parse), (value) => {
    expect(JSON.parse(canonical(value))).toEqual(value)
    expect(fingerprint(JSON.parse(backwards(value)))).toBe(fingerprint(value))
  }))

it("JSON from outside may nest 64 levels deep", () =>
  holds(fc.array(fc.boolean(), { minLength: 55, maxLength: 75 }), (levels) => {
    const text = levels.reduce((inner, isList) => (isList ? `[1,${inner}]` : `{"[":${inner}}`), "0")
    expect(Either.isRight(decodeJson(Schema.Unknown, text))).toBe(levels.length <= 64)
  }))

describe("a manifest", () => {
  const faultsIn = (text) => Either.getOrThrow(Either.flip(parseManifest("m", text))).missing

  it("with any one value spoilt is refused in a few short lines, or reads back from its canonical form", () =>
    holds(
      fc.constantFrom(...placesIn(warehouseManifest)),
      fc.oneof(fc.constant(undefined), fc.jsonValue({ maxDepth: 2 })),
      (path, value) => {
        const manifest = JSON.parse(JSON.stringify(warehouseManifest))
        path.slice(0, -1).reduce((inner, key) => inner[key], manifest)[path.at(-1)] = value
        const read = parseManifest("m", backwards(manifest))
        if (Either.isLeft(read)) expect(read.left.missing.join("\n")).toMatch(/^(.{5,300}(\n|$)){1,20}$/)
        else expect(canonical(Either.getOrThrow(parseManifest("m", canonical(read.right))))).toBe(canonical(read.right))
      },
    ))

  it("past a limit is refused, and says which", () => {
    const deep = `${'{"op":"not","children":['.repeat(20_000)}${"]}".repeat(20_000)}`
    expect(faultsIn(`{"capabilities":[{"preconditions":[${deep}]}]}`)).toEqual(["it nests more than 64 levels deep"])
    expect(faultsIn(JSON.stringify({ capabilities: Array(240_000).fill({}) }))).toHaveLength(1)
    const declarations = { entity_types: Array.from({ length: 1001 }, (_, at) => `type-${at}`) }
    expect(faultsIn(JSON.stringify({ ...warehouseManifest, declarations }))).toEqual([
      "declarations.entity_types may list 1,000 ids at most",
    ])
  })
})

describe("a provider's report", () => {
  // A property's name may hold the colon that ends a path's first part.
  const property = "level:top"
  const declared = { entity_types: ["tank"], relation_types: [], observation_types: [property] }
  const small = fc.integer({ min: 0, max: 3 })
  const tanks = fc
    .array(
      fc.record({
        value: fc.oneof(small, small, fc.constantFrom(null, "2")),
        grade: fc.constantFrom("OBSERVED", "DERIVED", "INFERRED"),
      }),
      { minLength: 1, maxLength: 4 },
    )
    .map((all) => all.map((each, at) => ({ ...each, entity_id: `tank:${at}`, property })))
  const seeing = (observations) => {
    const entities = observations.map(({ entity_id }) => ({ id: entity_id, type: "tank" }))
    const report = Schema.decodeSync(Report)({ target_id: "room", coverage: "complete", entities, observations })
    const blank = { target: unseen("lab", { target_id: "room", freshness_seconds: 10 }), content: undefined }
    return Either.getOrThrow(accept(blank, report, declared, START))
  }

  it("means the same in any order", () =>
    holds(tanks, (all) => void expect(seeing(all.toReversed())).toEqual(seeing(all))))

  const comparisons = {
    eq: (a, b) => a === b,
    ne: (a, b) => a !== b,
    lt: (a, b) => a < b,
    lte: (a, b) => a <= b,
    gt: (a, b) => a > b,
    gte: (a, b) => a >= b,
  }

  it("makes a comparison false by one reliable value, and true only by all", () =>
    holds(tanks, fc.constantFrom(...Object.keys(comparisons)), small, (all, op, wanted) => {
      const text = JSON.stringify({ op, path: `observation:${property}`, value: { preference: "p" } })
      const world = { revision: 1, targets: new Map([["room", { ...seeing(all), privacyOf: () => "local" }]]) }
      const situation = { world, now: START, preferences: { p: wanted }, privacy: ["local"] }
      const reliable = all.filter(({ value, grade }) => typeof value === "number" && grade !== "INFERRED")
      const expected =
        reliable.every(({ value }) => comparisons[op](value, wanted)) && (reliable.length === all.length || null)
      expect(judge(Either.getOrThrow(decodeJson(Condition, text)), {}, situation).truth).toBe(expected)
    }))
})
