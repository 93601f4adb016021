import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { operation, optional, parametersOf, repeated, required, toggle } from "../../src/contract/mod.ts"
import { readArguments } from "../../src/hosts/cli/argv.ts"
import { parseCommandLine } from "../../src/hosts/cli/parse.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { withCommands } from "../support/commands.ts"
import { holds } from "../support/property.ts"

const parameters = parametersOf(
  operation({
    path: "sample add",
    input: Schema.Struct({
      title: required(Schema.String, ""),
      message: optional(Schema.String, ""),
      limit: optional(Schema.Number, ""),
      kind: optional(Schema.Literal("bug", "chore"), ""),
      label: repeated(Schema.String, ""),
      dry_run: toggle(""),
    }),
    cli: { positionals: ["title"], short: { message: "m", limit: "k" }, negatable: ["dry_run"] },
  }),
)

const read = (...words) => {
  const { values, mistakes } = readArguments(words, parameters, [])
  return mistakes[0] ?? Object.fromEntries([...values].map(([{ field }, value]) => [field, value]))
}

it.each([
  [["--bogus"], "unknown flag --bogus"],
  [["x", "---dry-run"], "unknown flag ---dry-run; did you mean --dry-run?"],
  [["x", "--DRY-RUN"], "unknown flag --DRY-RUN; did you mean --dry-run?"],
  [["x", "-m", "--help"], { title: "x", message: "--help" }],
  [["--dry-run", "no"], { title: "no", dry_run: true }],
  [["x", "--dry-run", "true"], 'unexpected argument "true"; quote text that has spaces'],
  [["x", "already quoted"], 'unexpected argument "already quoted"'],
  [["x", "--dry-run=false"], "--dry-run takes no value"],
  [["x", "--no-dry-run"], { title: "x", dry_run: false }],
  [["x", "-m"], "-m needs a value"],
  [["x", "-k5", "--kind=BUG"], { title: "x", limit: 5, kind: "bug" }],
  [["x", "--limit", "0x10"], '--limit must be a number, not "0x10"'],
  [["x", "--kind", "epic"], '--kind must be one of bug, chore, not "epic"'],
  [["x", "-m", "a", "-m", "b"], "--message is given twice, with different values"],
  [["x", "--label", "a", "--label=b=c"], { title: "x", label: ["a", "b=c"] }],
  [["- a bullet"], { title: "- a bullet" }],
  [[], "missing TITLE"],
])("reads %j", (words, outcome) => expect(read(...words)).toEqual(outcome))

const word = fc.oneof(fc.string(), fc.constantFrom("--", "-m", "--json", "--project", "project", "default", "help"))

it("takes any text as a flag's value, and any text after -- as an argument", () => {
  fc.assert(
    fc.property(word, word, (title, message) => {
      expect(read("-m", message, "--", title)).toEqual({ title, message })
      expect(read(`--message=${message}`, "--", title)).toEqual({ title, message })
    }),
    { seed: 1 },
  )
})

it("reads back the same values in any order and spelling of the flags", () => {
  const given = fc.record({
    message: word,
    limit: fc.integer(),
    label: fc.array(word, { minLength: 1, maxLength: 1 }),
    dry_run: fc.boolean(),
  })
  const choices = fc.array(fc.nat(2), { minLength: 3, maxLength: 3 })
  const order = fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 })
  holds(given, choices, order, (values, [m, k, l], places) => {
    const spelled = (choice, long, short, value) => [[long, value], [`${long}=${value}`], [short, value]][choice]
    const groups = [
      ["a title"],
      spelled(m, "--message", "-m", values.message),
      spelled(k, "--limit", "-k", String(values.limit)),
      spelled(l, "--label", "--label", values.label[0]),
      [values.dry_run ? "--dry-run" : "--no-dry-run"],
    ]
    expect(read(...places.flatMap((at) => groups[at]))).toEqual({ title: "a title", ...values })
  })
})

it("makes a request or a mistake of any command line", () =>
  fc.assert(
    fc.asyncProperty(fc.array(word), async (argv) => {
      expect((await Effect.runPromise(withCommands(parseCommandLine(argv)))).request._tag).toMatch(
        /^(Run|Help|Mistake)$/,
      )
    }),
    { seed: 1, numRuns: 300 },
  ))

const test = (name, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layerTest()))

test("global flags work before, among and after a command's words", function* () {
  yield* answer(["project", "create", "info"])
  for (const line of [
    "--json --project info project info",
    "project --project info --json info",
    "project info --json --project=info",
  ]) {
    expect(JSON.parse((yield* runCli(line.split(" "))).stdout).project.name).toBe("info")
  }
})

test("a mistake goes to stderr with exit 64, names the near match, and does nothing", function* () {
  expect(yield* runCli(["project", "create", "--bogus"])).toMatchObject({ exitCode: 64, stdout: "" })
  expect(yield* runCli(["project", "renam"])).toEqual({
    exitCode: 64,
    stdout: "",
    stderr: 'error: unknown command "project renam"; did you mean rename?\nhint: orlop project --help\n',
  })
  expect((yield* orlop(["project", "create", " "])).json.message).toBe("NAME: must not be blank")
  expect((yield* answer(["project", "list"])).projects).toEqual([])
})

test("root help names groups, not their commands", function* () {
  expect((yield* runCli([])).stdout).not.toContain("project list")
  expect((yield* runCli(["help", "project"])).stdout).toContain("default clear")
})

test("an old spelling works and says its new name, but never under --json", function* () {
  const old = yield* runCli(["pot", "list"])
  expect(old.stdout).toBe((yield* runCli(["project", "list"])).stdout)
  expect(old.stderr).toContain("use orlop project instead")
  expect(yield* runCli(["pot", "list", "--json"])).toEqual(yield* runCli(["project", "list", "--json"]))
})

test("--verbose logs on stderr and leaves the answer alone", function* () {
  const verbose = yield* runCli(["project", "list", "--verbose"])
  expect(verbose.stderr).toContain("opening")
  expect(verbose.stdout).toBe((yield* runCli(["project", "list"])).stdout)
})

test("text fits the terminal, follows NO_COLOR and carries no stored control sequence", function* () {
  yield* answer(["source", "add", "docs", `https://example.com/${"x".repeat(200)}`, "--name", "a\x1b]0;title\x07b"])
  expect((yield* runCli(["source", "list"], { terminalWidth: 60 })).stdout).toContain("\x1b[2m")
  const { stdout } = yield* runCli(["source", "list"], { terminalWidth: 60, env: { NO_COLOR: "1" } })
  expect(stdout).toContain(" ab ")
  expect(stdout).not.toContain("\x1b")
  expect(Math.max(...stdout.split("\n").map((line) => line.length))).toBe(60)
})
