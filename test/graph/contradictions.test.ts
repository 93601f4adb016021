import { it } from "@effect/vitest"
import * as TestClock from "effect/TestClock"
import { expect } from "vitest"
import { contradict, stanceOf } from "../../src/graph/rules/stances.ts"
import { ok, scenario, text } from "./support.ts"

const [NPM, PNPM] = ["Use npm to install packages", "Use pnpm to install packages, never npm"]

it.each([
  [NPM, PNPM, true],
  [NPM, "Use pnpm to install packages", true],
  [NPM, "Never use npm", true],
  [NPM, "Use pnpm, not npm.", true],
  [NPM, "Install packages with bun instead of npm or yarn", true],
  ["Always squash commits before merging", "Don't squash commits before merging", true],
  ["Use tabs for indentation", "Indent with spaces", true],
  ["Prefer tabs over spaces", "Prefer spaces over tabs", true],
  ["Keep lines under 80 characters", "Keep lines under 120 characters", true],
  ["Use semicolons", "No semicolons", true],
  [PNPM, "Use pnpm to run scripts", false],
  [PNPM, "Use npm to publish releases", false],
  ["Never log passwords", "Never log tokens", false],
  ["Never commit secrets", "Scan every commit for secrets", false],
  ["Never push to main", "Push to a branch, and open a pull request against main", false],
  ["Run the tests before a commit", "Run the linter before a commit", false],
  ["Use TypeScript", "Use pnpm", false],
  ["Rule 1: check the input", "Rule 2: check the input", false],
])("%s | %s: %s", (one, other, expected) => {
  expect([contradict(stanceOf(one), stanceOf(other)), contradict(stanceOf(other), stanceOf(one))]).toEqual([
    expected,
    expected,
  ])
})

const rule = (summary: string, flags = "") => ok(`record --type preference --summary '${summary}' ${flags}`)
const answers = function* (line: string) {
  return (yield* ok(line)).items.map((item) => item.payload ?? item)
}

scenario("of two rules that contradict each other the newer comes first, and both say so", function* () {
  yield* rule(NPM)
  expect(yield* rule(PNPM)).toMatchObject({ contradicts: [{ summary: NPM }] })
  for (const line of ["resolve 'install packages'", "search npm", "graph rules"]) {
    expect(yield* answers(line), line).toMatchObject([
      { summary: PNPM, contradictions: [{ summary: NPM, prevails: false }] },
      { summary: NPM, contradictions: [{ summary: PNPM, prevails: true }] },
    ])
  }
  expect(yield* text("resolve 'install packages'")).toContain("gives way to a newer rule")
  expect(yield* text("prime")).toContain(`- Rule: ${PNPM}\n- Rule: ${NPM}\n  A newer rule may contradict this`)

  for (const [wait, again, other] of [
    ["2 days", NPM, PNPM],
    ["1 minute", PNPM, NPM],
    ["1 minute", NPM, PNPM],
  ] as const) {
    yield* TestClock.adjust(wait)
    yield* rule(again)
    expect(yield* answers("resolve 'install packages'")).toMatchObject([{ summary: again }, { summary: other }])
  }
})

scenario("a rule that a query misses is still named, and one for a narrower scope is only an exception", function* () {
  yield* rule(NPM)
  expect(yield* rule("Use yarn to install packages", "--scope path:legacy")).toMatchObject({ contradicts: [] })
  yield* rule("Use bun to install packages")
  expect(yield* answers("search npm")).toMatchObject([
    { contradictions: [{ summary: "Use bun to install packages", prevails: true }] },
  ])
})
