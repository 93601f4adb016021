import { describe, expect, it } from "vitest"
import { isCheck, isDeploy, isTaskClaim, outcomeOf } from "../../src/loop/commands.ts"
import { correctionsIn } from "../../src/loop/lessons/corrections.ts"

const good = (command) => ({ kind: "ran", command, outcome: "passed" })

describe("a correction", () => {
  const rulesIn = (text) =>
    correctionsIn([good("npm install"), { kind: "person", text }, good("pnpm install")]).map(({ rule }) => rule)

  it.each([
    ["use pnpm, not npm", "Use pnpm, not npm."],
    ["No, use `pnpm` instead of `npm` in this repo!", "Use pnpm, not npm."],
    ["Don’t use npm, use pnpm", "Use pnpm, not npm."],
    ["Please use pnpm, not npm, for everything in this project.", "Use pnpm, not npm."],
    ["Stop using npm, this project uses pnpm.", "Use pnpm, not npm."],
    ["Use pnpm, not npm — the lockfile is pnpm's.", "Use pnpm, not npm."],
    ["use uv instead of pip for installing packages", "Use uv, not pip."],
    ["use pnpm", "Use pnpm, not npm."],
    ["Thanks. Please never commit to main directly.", "Never commit to main directly."],
    ["From now on, run the linter before you push", "From now on, run the linter before you push."],
  ])("lasts: %s", (text, rule) => expect(rulesIn(text)).toEqual([rule]))

  it.each([
    "use map, not forEach",
    "use pnpm, not npm for now",
    "Should we always use pnpm?",
    "Never mind the tests",
    "never do that again",
    "I never asked for that",
    "no, the other file",
    "I want more tests so we catch this going forward",
    `Always answer in French. ${"Here is the brief. ".repeat(30)}`,
  ])("does not last: %s", (text) => expect(rulesIn(text)).toEqual([]))
})

it("a command is classed by what it runs, not by what it mentions", () => {
  const classOf = (line) => [isCheck, isDeploy, isTaskClaim].findIndex((is) => is(line))
  expect(["cd api && uv run pytest -x", "CI=1 pnpm run test:unit | tail", "./gradlew :app test"].map(classOf)).toEqual([
    0, 0, 0,
  ])
  expect(["kubectl -n prod apply -f x.yml", "orlop --project a task claim --next"].map(classOf)).toEqual([1, 2])
  expect(['git commit -m "npm test; helm upgrade"', "cat pytest.ini", "grep jest package.json"].map(classOf)).toEqual([
    -1, -1, -1,
  ])
})

it.each([
  ["npm test", 1, "5 passed", "failed"],
  ["npm test", 0, "expected 1 error", "passed"],
  ["npm test | tail", 0, "1 failed | 4 passed", "failed"],
  ["npm test | tail", 0, "5 passed, 0 failed", "passed"],
  ["npm test | tail", 0, "", "unknown"],
  ["npm test\necho done", 0, "1 failed", "failed"],
  ["cd api\ntsc &&\necho done", 0, "", "passed"],
  ["cat log | tail", 0, "1 failed", "unknown"],
  ["gh pr diff 7 --stat 2>&1 | head", 0, "unknown flag: --stat", "failed"],
  ["yq . a.yml | head", 0, "(eval):1: command not found: yq", "failed"],
  ["cat log | head", 0, "bash: yq: command not found", "unknown"],
])("%s with exit %d printing %j has %s", (line, code, output, outcome) =>
  expect(outcomeOf(line, code, output)).toBe(outcome),
)
