import * as FastCheck from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { isCheck, isDeploy, isTaskClaim, outcomeOf } from "../../src/loop/commands.ts"
import { editsIn } from "../../src/loop/edits.ts"
import { correctionsIn } from "../../src/loop/lessons/corrections.ts"
import { episodesIn } from "../../src/loop/lessons/episodes.ts"
import { fixOf } from "../../src/loop/lessons/fix-text.ts"

const ERROR = "Error: the widget table is missing"
const ran = (command, outcome, output = "") => ({ kind: "ran", command, outcome, output, hasExitCode: true })
const bad = (command, output = ERROR) => ran(command, "failed", output)
const good = (command) => ran(command, "passed")
const edit = (path, before = "a = 1", after = "a = 2") => ({ kind: "edited", edits: [{ path, before, after }] })
const fixesIn = (...thread) => episodesIn(thread).flatMap((episode) => fixOf(episode, "/repo", (text) => text) ?? [])

describe("an episode", () => {
  it.each([
    ["an edit", [bad("npm test"), edit("/repo/src/a.ts"), good("npm test")], "Change src/a.ts"],
    ["a command", [bad("npm test"), good("ls"), good("npm run migrate"), good("npm test")], "Run `npm run migrate`"],
    ["a list of dependencies", [bad("pytest"), edit("requirements.txt"), good("pytest")], "Change requirements.txt"],
    ["a redirection", [bad("make"), good("echo 'PIN=4711' >> .env"), good("make")], "Change .env"],
    ["sed, on a file of secrets", [bad("make"), good("sed -i s/1/4711/ .env"), good("make")], "Run `sed … .env`"],
    [
      "a patch in the shell",
      [bad("make"), good("apply_patch <<'EOF'\n*** Update File: a.rs\n-x\n+y\nEOF"), good("make")],
      "Change a.rs",
    ],
    ...[
      "sed -i 's/a/b/; s/c|d/e/' a.c",
      "export PYTHONPATH=$(pwd)",
      "go get a.io/b",
      "export TZ=UTC",
      "composer require a/b",
      "dotnet restore",
      "rails db:create",
    ].map((line) => [line, [bad("make"), good(line), good("make")], `Run \`${line}\``]),
    ...[
      ["npm test", "npm run test"],
      ["pytest tests/test_a.py", "pytest"],
      ["pytest tests/test_a.py::test_x", "pytest tests/test_a.py"],
    ].map(([failed, passed]) => [`an edit, then ${passed}`, [bad(failed), edit("a.c"), good(passed)], "Change a.c"]),
    ["another package manager", [bad("npm test"), good("pnpm test")], "Run it as `pnpm test`"],
    ["a setting", [bad("npm test"), good("TZ=UTC npm test")], "Run it as `TZ=UTC npm test`"],
    ["a step that may fail", [bad("make"), good("rm a.lock || true; make")], "Run it as `rm a.lock || true && make`"],
    ["a runner", [bad("pytest -x"), good("uv run pytest")], "Run it as `uv run pytest`"],
    [
      "a step before",
      [bad("go build ./x"), good("go generate && go build ./x 2>&1")],
      "Run it as `go generate && go build ./x`",
    ],
    [
      "a commit under another message",
      [bad('git commit -m "a"'), good("mix format"), good('git add . && git commit -m "b; c"')],
      "Run `mix format`",
    ],
    [
      "only what followed the last failure",
      [bad("make"), edit("a.c"), bad("make"), edit("b.c"), good("make")],
      "Change b.c",
    ],
    [
      "code, not the notes beside it",
      [bad("make"), edit("a.c"), edit("NOTES.md"), good("cargo fmt"), good("make")],
      "Change a.c",
    ],
  ])("is mended by %s", (_, thread, fix) => expect(fixesIn(...thread).map((each) => each.fix)).toEqual([fix]))

  it.each([
    ["nothing changed", [bad("npm test"), good("git status"), good("npm test")]],
    ["it never passed", [bad("npm test"), edit("a.ts"), bad("npm test")]],
    ["another check passed", [bad("npm test"), edit("a.ts"), good("npm run lint")]],
    ["only some of it was run", [bad("pytest"), edit("a.py"), good("pytest tests/one.py")]],
    ["other tests were run", [bad("pytest tests/test_a.py"), edit("a.py"), good("pytest tests/test_b.py")]],
    ["only a scratch file was written", [bad("make"), good("echo x > /tmp/x"), good("make")]],
    ["the check was skipped", [bad("git commit -m a"), good("git commit --no-verify -m a")]],
    ["it was forced", [bad("git push"), good("git push --force")]],
    ["it was only a search", [bad("grep -r x src"), edit("a.ts"), good("grep -r x src")]],
    ["the script was typed in", [bad("python -c 'import a'"), edit("a.py"), good("python -c 'import a'")]],
    ["the test was written to fail", [edit("test/a.test.ts"), bad("npm test"), edit("a.ts"), good("npm test")]],
    ["the fix was undone", [bad("make"), edit("a.c", "x", "y"), good("make"), edit("a.c", "y", "x")]],
    ["half the project changed", [bad("make"), ...["a", "b", "c", "d"].map((name) => edit(name)), good("make")]],
    [
      "the error gave the command",
      [bad("git push", "fatal: use git push --set-upstream o b"), good("git push --set-upstream o b")],
    ],
    ["the output names no cause", [bad("mix test", "14 tests, 11 failures"), edit("a.ex"), good("mix test")]],
    ["the harness refused", [bad("make", "This command requires approval"), edit("a.c"), good("make")]],
    ["a run in between may have passed", [bad("make"), edit("a.c"), ran("make", "unknown"), edit("b.c"), good("make")]],
  ])("teaches nothing when %s", (_, thread) => expect(fixesIn(...thread)).toEqual([]))

  it("tells the net change, the cause without chatter, and nothing from a file of secrets", () => {
    const [fix] = fixesIn(
      bad("make"),
      { kind: "agent", text: "Let me look at the schema." },
      { kind: "agent", text: "Aha! The table is missing because the migration was renamed. Let me fix it:" },
      edit("/repo/db.sql", "old", "wrong"),
      edit("/repo/db.sql", "wrong", "right"),
      edit("/repo/.env", "PIN=1", "PIN=4711"),
      good("make"),
    )
    expect(fix).toMatchObject({
      cause: "The table is missing because the migration was renamed.",
      fix: "Change db.sql and .env",
      steps: ["db.sql: replace `old` with `right`"],
    })
  })

  it("quotes no setting that is named like a secret", () => {
    const change = edit("/repo/db.yml", "password: old", "password: correcthorse")
    expect(fixesIn(bad("make"), change, good("make"))).toMatchObject([{ fix: "Change db.yml", steps: [] }])
  })

  it("takes the cause in plain words, or from just after the pass", () => {
    const plain = { kind: "agent", text: "The loader reads DB_URL before dotenv has run." }
    const after = { kind: "agent", text: "All green. The root cause was that dotenv ran too late." }
    expect(fixesIn(bad("make"), plain, edit("a.c"), good("make"))[0].cause).toBe(plain.text)
    expect(fixesIn(bad("make"), edit("a.c"), good("make"), after)[0].cause).toBe(
      "The root cause was that dotenv ran too late.",
    )
  })

  it("is found in any commands without throwing", () => {
    const command = FastCheck.array(
      FastCheck.constantFrom(..."npm test && | ; ( ) ' \" cd -m git commit X=1 \n <<".split(" ")),
    ).map((words) => words.join(" "))
    FastCheck.assert(
      FastCheck.property(command, command, (one, other) => fixesIn(bad(one), edit("a"), good(other)).length <= 1),
      { seed: 1, numRuns: 300 },
    )
  })
})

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
])("%s with exit %d printing %j has %s", (line, code, output, outcome) =>
  expect(outcomeOf(line, code, output)).toBe(outcome),
)

it("a patch is read as edits, whatever its line ends", () => {
  const patch = "*** Begin Patch\n*** Update File: a.rs\n@@\n-x\n+y\n*** Add File: b.rs\n+z\n*** End Patch"
  for (const input of [patch, patch.replaceAll("\n", "\r\n")]) {
    expect(editsIn({ input })).toEqual([
      { path: "a.rs", before: "x", after: "y" },
      { path: "b.rs", before: "", after: "" },
    ])
  }
})
