import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { operation, optional, parametersOf, repeated, required, toggle } from "../../src/contract/mod.ts"
import { Commands } from "../../src/hosts/cli/commands.ts"
import { dispatch } from "../../src/hosts/cli/dispatch.ts"
import { sortWords } from "../../src/hosts/cli/guard.ts"
import { parseCommandLine } from "../../src/hosts/cli/request.ts"
import { nodeCommands } from "../../src/hosts/node/operations.ts"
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

const read = (...words) =>
  dispatch({ path: "sample add", parameters, words: sortWords(words, parameters, []) }, Effect.succeed).pipe(
    Effect.catchAll(({ message }) => Effect.succeed(message)),
    Effect.runSync,
  )

it.each([
  [["--bogus"], "unknown flag --bogus; missing TITLE"],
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
  [["x", "--wizard"], "unknown flag --wizard"],
  [["x", "--log-level=debug"], "unknown flag --log-level"],
  [["x", "--label", " a ", "--label", "", "--label", "--limit"], { title: "x", label: [" a ", "", "--limit"] }],
  [["x", "--label", "a", "--label", "a"], { title: "x", label: ["a", "a"] }],
  [["-12", "--limit", "-12"], { title: "-12", limit: -12 }],
  [["add", "-k", "1", "--limit=1.0"], { title: "add", limit: 1 }],
  [['"x"', "--message="], { title: '"x"', message: "" }],
  [["x", "--dry-run", "--no-dry-run"], "--dry-run is given twice, with different values"],
  [["x", "-k", "many", "-k", "5"], '--limit must be a number, not "many"'],
  [
    ["-k", "1e3", "--bogus", "--kind", ""],
    '--limit must be a number, not "1e3"; unknown flag --bogus; --kind must be one of bug, chore, not ""; missing TITLE',
  ],
])("reads %j", (words, outcome) => expect(read(...words)).toEqual(outcome))

const parse = (line) =>
  Effect.match(parseCommandLine(line.split(" ")), {
    onFailure: ({ message }) => message,
    onSuccess: ({ command, args }) => [command.path, args],
  })

it.each([
  ["task criteria edit a-1 0 --text b", ["task criteria edit", { id: "a-1", index: 0, text: "b" }]],
  ["task criteria edit a-1 --text 3", "missing INDEX"],
  ["task import a --file a", ["task import", { file: "a" }]],
  ["task import a --file b", "FILE is given twice, with different values"],
  ["task import --file", "--file needs a value"],
  ["trace forget a --session b", ["trace forget", { sessions: ["b", "a"] }]],
  ["task check a-1 0 x 2", 'INDEX must be a number, not "x"'],
  ["trace search --k 3 a", ["trace search", { text: "a", k: 3 }]],
  ["completions ZSH --json --project a", ["completions", { shell: "zsh" }]],
  ["task export --format plan", ["task export", { format: "plan" }]],
  ["trace usage --format csv", ["trace usage", {}]],
  ["trace usage --format csv --json", "--json and --format csv disagree"],
  ["task ready --version", "unknown flag --version"],
  ["--project a task --project b", "--project is given twice, with different values"],
])("parses orlop %s", async (line, outcome) =>
  expect(await Effect.runPromise(withCommands(parse(line)))).toEqual(outcome),
)

it("loads only the command that is called", async () => {
  const loaded = []
  const watched = Record.map(nodeCommands, ({ load }, path) => ({ load: () => loaded.push(path) && load() }))
  await Effect.runPromise(Effect.provideService(parse("--json task add a"), Commands, watched))
  expect(loaded).toEqual(["task add"])
})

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
      const mistake = Effect.match(parseCommandLine(argv), { onFailure: ({ message }) => message, onSuccess: () => {} })
      expect(await Effect.runPromise(withCommands(mistake))).not.toBe("")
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
