import * as FastCheck from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { outcomeOf } from "../../src/loop/commands.ts"
import { isProposed } from "../../src/loop/lessons/history/candidates.ts"
import { replay } from "../../src/loop/lessons/history/replay.ts"
import { passesIn, trialsIn } from "../../src/loop/lessons/history/trials.ts"
import { bearingOn } from "../../src/loop/lessons/remedies/remedy.ts"
import { stagesOf } from "../../src/loop/lessons/remedies/stages.ts"

const ERROR = "Error: the widget table is missing"
const ran = (command, exitCode, output) => ({
  kind: "ran",
  command,
  exitCode,
  output,
  outcome: outcomeOf(command, exitCode, output),
})
const bad = (command, output = ERROR) => ran(command, 1, output)
const good = (command, output = "") => ran(command, 0, output)
const edit = { kind: "edited" }

/** Each list is a session, an hour after the last. Each call takes one response, which costs a dollar. */
const replayOf = (...sessions) =>
  replay(
    sessions.map((calls, n) => {
      const thread = calls.flatMap((call, step) => [
        { kind: "responded", step, usd: 1 },
        { step, id: `${n}-${step}`, at: n * 3_600_000 + step, ...call },
      ])
      return {
        session: `s${n}`,
        trials: trialsIn(thread, "/repo", (text) => text),
        passes: passesIn(thread, (text) => text),
        rules: [],
      }
    }),
  )
const proposedIn = (...sessions) => replayOf(...sessions).filter((lesson, _, all) => isProposed(lesson, all))
const adviceIn = (...sessions) => proposedIn(...sessions).map(({ fix }) => fix.advice)

const TOP = "Go back to the repository's top folder before"
const quote = (mark) => `Quote every path, URL or pattern that holds \`${mark}\`, or the shell rejects it.`
const NO_PYTEST = "/usr/bin/python3: No module named pytest"
const NO_MODULE = "ModuleNotFoundError: No module named 'yaml'"

describe("a command that fails and its near copy", () => {
  it.each([
    [
      "gh pr diff 7 --stat",
      "unknown flag: --stat",
      "gh pr diff 7 --name-only",
      "Use `gh pr diff --name-only`, not `gh pr diff --stat`.",
    ],
    [
      "gh pr view 7 && gh pr diff 7 --stat",
      "title: an error\nunknown flag: --stat",
      "gh pr diff 7",
      "Use `gh pr diff`, not `gh pr diff --stat`.",
    ],
    [
      "grep -P 'a+' x.c",
      "grep: invalid option -- P\nusage: grep [-abc]",
      "grep -E 'a+' x.c",
      "Use `grep -E`, not `grep -P`.",
    ],
    ["grep -oP 'a+' x.c", "grep: invalid option -- P", "grep -oE 'a+' x.c", "Use `grep -oE`, not `grep -oP`."],
    [
      "pytest --timeout=60 t.py",
      "pytest: error: unrecognized arguments: --timeout=60",
      "pytest t.py",
      "Use `pytest`, not `pytest --timeout`.",
    ],
    [
      "npx vitest run --runInBand",
      "CACError: Unknown option `--runInBand`",
      "npx vitest run",
      "Use `npx vitest run`, not `npx vitest run --runInBand`.",
    ],
    [
      "go test -foo ./...",
      "flag provided but not defined: -foo",
      "go test ./...",
      "Use `go test`, not `go test -foo`.",
    ],
    ["python tools/a.py", "zsh: command not found: python", "python3 tools/a.py", "Use `python3`, not `python`."],
    [
      "python -c 'print(1)'",
      "/bin/bash: line 1: python: command not found",
      "python3 -c 'print(2)'",
      "Use `python3`, not `python`.",
    ],
    [
      "pytest tests/a.py",
      "(eval):1: command not found: pytest",
      "uv run pytest tests/a.py",
      "Use `uv run pytest`, not `pytest`.",
    ],
    ["tsc --noEmit | head", "sh: 1: tsc: not found", "npx tsc --noEmit", "Use `npx tsc`, not `tsc`."],
    [
      "docker-compose up -d",
      "bash: docker-compose: command not found",
      "docker compose up -d",
      "Use `docker compose`, not `docker-compose`.",
    ],
    ["timeout 60 make", "zsh: command not found: timeout", "make", "Leave out `timeout`, which does not work here."],
    ["wrap bun run test 2>&1", "error: unrecognized subcommand 'bun'", "bun run test", "Use `bun`, not `wrap bun`."],
    [
      "npm run type-check",
      'npm error Missing script: "type-check"',
      "npm run typecheck",
      "Use `npm run typecheck`, not `npm run type-check`.",
    ],
    [
      "pnpm typecheck",
      ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "typecheck" not found',
      "pnpm type-check",
      "Use `pnpm type-check`, not `pnpm typecheck`.",
    ],
    [
      "npm run typecheck",
      'npm error Missing script: "typecheck"',
      "npx tsc --noEmit",
      "Use `npx tsc --noEmit`, not `npm run typecheck`.",
    ],
    [
      "make test-unit",
      "make: *** No rule to make target 'test-unit'.  Stop.",
      "make test",
      "Use `make test`, not `make test-unit`.",
    ],
    ["pytest -x tests/a.py", NO_MODULE, "uv run pytest tests/a.py", "Use `uv run pytest`, not `pytest`."],
    ["python -m pytest a.py", NO_MODULE, ".venv/bin/python -m pytest a.py", "Use `.venv/bin/python`, not `python`."],
    ["python3 -m pytest a.py", NO_MODULE, "uv run pytest a.py", "Use `uv run pytest`, not `python3 -m pytest`."],
    ["npm test", ERROR, "pnpm test", "Use `pnpm test`, not `npm test`."],
    ["bun test src/a.ts", ERROR, "bun run test src/a.ts", "Use `bun run test`, not `bun test`."],
    ["npm test", ERROR, "TZ=UTC npm test", "Use `TZ=UTC npm test`, not `npm test`."],
    ["go test ./db/...", ERROR, "go test -tags sqlite ./db/...", "Use `go test -tags sqlite`, not `go test`."],
    [
      "npm install",
      "npm error ERESOLVE unable to resolve dependency tree",
      "npm install --legacy-peer-deps",
      "Use `npm install --legacy-peer-deps`, not `npm install`.",
    ],
    [
      "git add app/[slug]/page.tsx && git commit -m 'a'",
      "(eval):1: no matches found: app/[slug]/page.tsx",
      'git add "app/[slug]/page.tsx"',
      quote("["),
    ],
    ["git diff app/[id]/a.ts", "zsh: no matches found: app/[id]/a.ts", "git diff -- app/\\[id\\]/a.ts", quote("[")],
    ["ls app/(auth)/a.tsx", "bash: syntax error near unexpected token `('", "ls 'app/(auth)/a.tsx'", quote("(")],
    [
      "grep -r x --include=*.go .",
      "zsh:1: no matches found: --include=*.go",
      "grep -r x --include='*.go' .",
      "Quote every pattern with `*` that is for the program itself",
    ],
    [
      "go test ./...",
      "go: cannot find main module",
      "cd /repo/api && go test ./...",
      "Run `go test` in the folder `api`.",
    ],
    [
      "npm test",
      "npm error enoent Could not read package.json: ENOENT",
      "cd web && npm test",
      "Run `npm test` in the folder `web`.",
    ],
    [
      "npm test",
      "npm error enoent Could not read package.json: ENOENT",
      "npm --prefix web test",
      "Use `npm --prefix web test`, not `npm test`.",
    ],
    ["git add cli/a.ts", "fatal: pathspec 'cli/a.ts' did not match any files", "git add a.ts", TOP],
    ["git add cli/a.ts", "fatal: pathspec 'cli/a.ts' did not match any files", "git -C /repo add cli/a.ts", TOP],
    ["cd web && npm test", "cd: no such file or directory: web", "cd /repo/web && npm test", TOP],
    [
      "pytest",
      "bash: pytest: command not found",
      "source .venv/bin/activate && pytest",
      "Run `source .venv/bin/activate` before `pytest`.",
    ],
    ["ls /repo/app/[id]/", "(eval):1: no matches found: /repo/app/[id]/", 'ls "app/[id]"', quote("[")],
    ["mise run test:unit", "mise ERROR no task test:unit found", "mise run test", "Use `mise run test`, not"],
    ["python3 -m pytest a.py", NO_PYTEST, "uv run pytest a.py", "Use `uv run pytest`, not `python3 -m pytest`."],
    ["uv run pytest", "error: Failed to spawn: `pytest`", "uv run python -m pytest", "Use `uv run python -m pytest`,"],
    ["pip install rich", "error: externally-managed-environment", "uv pip install rich", "Use `uv pip install`, not"],
    [
      "go test ./it",
      "package a.io/it: build constraints exclude all Go files in /repo/it\nFAIL\ta.io/it [setup failed]",
      "go test -tags=integration ./it",
      "Use `go test -tags=integration`, not `go test`.",
    ],
    [
      "cargo test --lib parse",
      "error: no library targets found in package `app`",
      "cargo test parse",
      "Use `cargo test`, not `cargo test --lib`.",
    ],
    [
      "npx jest --testPathPattern=cart",
      'Option "testPathPattern" was replaced by "--testPathPatterns".',
      "npx jest --testPathPatterns=cart",
      "Use `npx jest --testPathPatterns`, not `npx jest --testPathPattern`.",
    ],
    [
      "bundle exec rspec spec/a_spec.rb",
      "Your Ruby version is 2.6.10, but your Gemfile specified 3.3.0",
      'eval "$(rbenv init -)" && bundle exec rspec spec/a_spec.rb',
      'Run `eval "$(rbenv init -)"` before `bundle exec rspec`.',
    ],
    ["python3 -m pytest a.py", NO_PYTEST, "uv run pytest t/ --lf", "Use `uv run pytest`, not `python3 -m pytest`."],
    [
      "python3 -c 'import yaml'",
      NO_MODULE,
      "uv run python -c 'import yaml, os'",
      "Use `uv run python`, not `python3`.",
    ],
    [
      "go test ./api/db",
      "go: cannot find main module for api/db",
      "cd api && go test ./db",
      "Run `go test` in the folder `api`.",
    ],
    ["npm run lint", "Would reformat: a.py", "npm run lint:fix", "Run `npm run lint:fix` before `npm run lint`."],
  ])("teach a lesson: %s, %s, %s", (failed, output, worked, advice) =>
    expect(adviceIn([bad(failed, output), good("git status"), good(worked)])).toEqual([
      expect.stringContaining(advice),
    ]),
  )

  it.each([
    ["npm run migrate", "npm run migrate"],
    ["export TZ=UTC", "export TZ=UTC"],
    ["docker compose up -d db", "docker compose up -d db"],
    ["cp .env.example .env", "cp .env.example .env"],
    ["mise run fmt", "mise run fmt"],
    ["gofmt -w cmd/a.go cmd/b.go", "gofmt -w FILE"],
    ["npx prettier --write a.ts && git add a.ts", "npx prettier --write FILE"],
  ])("teach to run first: %s", (step, told) =>
    expect(adviceIn([bad("make"), good(step), good("make")])).toEqual([`Run \`${told}\` before \`make\`.`]),
  )

  it.each([
    ["an edit mended it", [bad("npm test"), edit, good("npm test")]],
    ["an edit may have", [bad("npm test"), edit, good("npm run build"), good("npm test")]],
    ["an edit in the shell may have", [bad("make"), good("sed -i s/a/b/ a.c"), good("CC=gcc make")]],
    ["nothing changed", [bad("npm test"), good("git status"), good("npm test")]],
    ["it never passed", [bad("npm test"), good("npm ci"), bad("npm test")]],
    ["other work passed", [bad("go build ./x"), good("go vet ./x"), good("npm run lint")]],
    ["another script did", [bad("npm run lint", 'npm error Missing script: "lint"'), good("npm run build")]],
    ["less of it was run", [bad("go test ./x"), good("go test ./x -run TestA")]],
    ["one crate was run", [bad("cargo test", "error[E0425]: cannot find value `a`"), good("cargo test -p core")]],
    [
      "one package was built",
      [bad("pnpm build", "a.ts(1,1): error TS2304: Cannot find name 'a'."), good("pnpm --filter web build")],
    ],
    ["some tests were picked", [bad("uv run pytest", "E   KeyError: 'id'"), good("uv run pytest -m unit")]],
    ["a strict flag was dropped", [bad("go test --race ./x"), good("go test ./x")]],
    [
      "something else is missing now",
      [bad("pytest", NO_MODULE), bad("uv run pytest", "error: Failed to spawn: `pytest`")],
    ],
    ["a secret was given", [bad("make"), good("export TOKEN=[redacted]"), good("make")]],
    ["it was done already", [bad("todo set 7 --claim", "Error: already claimed"), good("todo set 7 --status open")]],
    ["the hooks were turned off", [bad("git commit -m a"), good("git -c core.hooksPath=/dev/null commit -m a")]],
    ["a lint was allowed", [bad("cargo clippy -- -D warnings"), good("cargo clippy -- -D warnings -A unused")]],
    ["the check was skipped", [bad("git commit -m a"), good("git commit --no-verify -m a")]],
    ["it was forced", [bad("git push"), good("git push --force")]],
    ["it was run as root", [bad("make install"), good("sudo make install")]],
    [
      "a credential was added",
      [bad("curl a.io/x", "curl: (22) error: 404"), good('curl -H "Authorization: $T" a.io/x')],
    ],
    ["it was only asked about", [bad("yq . a", "yq: command not found"), good("which yq"), good("tool --help")]],
    ["a file was looked for elsewhere", [bad("cat a/b.c", "cat: a/b.c: No such file or directory"), good("cat b.c")]],
    ["a glob matched nothing", [bad("ls A*", "zsh: no matches found: A*"), good("find . -name 'A*'")]],
    ["a dependency was added", [bad("npm test"), good("npm install yaml"), good("npm test")]],
    [
      "the error gave the command",
      [bad("git push", "fatal: use git push --set-upstream o b"), good("git push --set-upstream o b")],
    ],
    ["the output names no cause", [bad("mix test", "14 tests, 11 failures"), good("mix deps.get"), good("mix test")]],
    [
      "a merge conflicted",
      [bad("git merge a", "CONFLICT (content): Merge conflict in a.ts"), good("git merge -X ours a")],
    ],
    ["the harness refused", [bad("make", "This command requires approval"), good("npm ci"), good("make")]],
    ["both were called at once", [bad("npm test"), { ...good("pnpm test"), step: 0 }]],
  ])("teach nothing when %s", (_, calls) => expect(adviceIn(calls)).toEqual([]))
})

describe("a lesson from one session is borne out in the next", () => {
  const UNTRUSTED = "mise ERROR Config files in /repo/mise.toml are not trusted.\nmise ERROR error parsing config file"
  it.each([
    [
      "Run `cargo fmt` before `cargo fmt --check`.",
      (name) => [bad("cargo fmt --check", `Diff in /repo/src/${name}.rs:12:\n-  let ${name}=1;`), good("cargo fmt")],
    ],
    [
      "Run `uv run ruff format .` before `uv run ruff format --check`.",
      (name) => [bad("uv run ruff format --check .", `Would reformat: ${name}.py`), good("uv run ruff format .")],
    ],
    [
      "Run `git pull --rebase` before `git push`.",
      (name) => [
        bad(`git commit -am ${name} && git push`, ` ! [rejected]        main -> main (fetch first)`),
        good("git pull --rebase && git push"),
      ],
    ],
    [
      "Run `mise trust` before `mise run dev`.",
      () => [good("mise run dev 2>&1 | tail", UNTRUSTED), good("mise trust"), good("mise run dev 2>&1 | tail")],
    ],
    [
      "Use `uv run pytest`, not `python3 -m pytest`.",
      (name) => [
        good(`python3 -m pytest ${name}.py 2>&1 | tail`, NO_PYTEST),
        bad(`uv run pytest ${name}.py`, `E   assert 1 == 2\nFAILED ${name}.py::test_sum - assert 1 == 2`),
      ],
    ],
    [
      "Run `cargo test` in the folder `core`.",
      (name) => [
        bad(`cargo test ${name}`, "error: could not find `Cargo.toml` in `/repo` or any parent directory"),
        bad(`cd core && cargo test ${name}`, "error[E0308]: mismatched types"),
      ],
    ],
  ])("%s", (advice, session) =>
    expect(proposedIn(session("cart"), session("user"))).toMatchObject([
      { fix: { advice }, tellings: [{ verdict: "borne_out" }] },
    ]),
  )

  it.each(["zsh: no such file or directory: PATH", "bash: line 1: PATH: No such file or directory"])(
    "but is not told when another program is missing: %s",
    (error) => {
      const missing = (path) => bad(path, error.replace("PATH", path))
      const built = [missing("./bin/app"), good("make build"), good("./bin/app")]
      expect(proposedIn(built, [missing(".venv/bin/python")], built)).toMatchObject([{ tellings: [{ session: "s2" }] }])
    },
  )

  it("and is not contradicted by another way to format", () => {
    const session = (step) => [bad("make lint", "a.go:1:1: File is not formatted"), good(step), good("make lint")]
    expect(adviceIn(session("make fmt"), session("gofmt -w a.go"))).toContain("Run `make fmt` before `make lint`.")
  })
})

it("only the start of a long script is compared", () => expect(stagesOf("a\n".repeat(2000))).toHaveLength(40))

it("a log that was read through a pipe is no failure", () =>
  expect(good("cat a.log | head", "error: disk is full").outcome).toBe("unknown"))

describe("what may be chance is learned the second time", () => {
  const flaky = "FAIL a.test.ts > sums\nAssertionError: expected 1 to be 2"
  it.each([
    [[bad("npm test", flaky), good("npm run build"), good("npm test")], "Run `npm run build` before `npm test`."],
    [[bad("make lint && make test"), good("make fmt"), good("make lint")], "Run `make fmt` before `make lint`."],
    [[bad("npm run dev"), good("pkill -f vite"), good("npm run dev")], "Run `pkill -f vite` before `npm run dev`."],
    [[bad("yq . a.yml", "zsh: command not found: yq")], "`yq` has never worked here; do without it."],
    [
      [bad("gh pr edit 7 --body x", "GraphQL: cannot query projectCards")],
      "`gh pr edit` has never worked here; do without it.",
    ],
    [
      [bad("Skill commit", "<tool_use_error>Unknown skill: commit</tool_use_error>")],
      "The skill `commit` has never worked here; do without it.",
    ],
    [[bad("mcp__web__tabs", "No browser is connected.")], "`mcp__web__tabs` has never worked here; do without it."],
  ])("%#", (calls, advice) => {
    expect(adviceIn([...calls, ...calls])).toEqual([])
    expect(adviceIn(calls, calls)).toEqual([advice])
  })

  it("but not that a thing never works, if it ever did", () => {
    const missing = [bad("yq . a.yml", "zsh: command not found: yq")]
    expect(adviceIn(missing, missing, [good("yq .a b.yml")])).toEqual([])
  })

  it("nor that a report on failing checks does", () => {
    const red = [bad("gh pr checks 7", "lint\tfail\t1m")]
    expect(adviceIn(red, red)).toEqual([])
  })

  it("that a pull helps on any branch", () => {
    const session = (name) => [
      bad("git push", ` ! [rejected]  ${name} -> ${name} (fetch first)`),
      good("git pull --rebase && git push"),
    ]
    expect(replayOf(...["a", "b", "c"].map(session)).flatMap(({ tellings }) => tellings)).toHaveLength(1)
  })

  it("that one runner supplies any missing module", () => {
    const session = (name) => [
      bad("python3 a.py", `ModuleNotFoundError: No module named '${name}'`),
      good("uv run python3 a.py"),
    ]
    expect(replayOf(...["a", "b", "c"].map(session)).flatMap(({ tellings }) => tellings)).toMatchObject([
      { session: "s2", verdict: "borne_out" },
    ])
  })

  it("that one install supplies any missing name", () => {
    const session = (name) => [bad("npm test", `Error: Cannot find module '${name}'`), good("npm ci"), good("npm test")]
    const told = replayOf(...["a", "b", "c"].map(session)).filter(({ tellings }) => tellings.length > 0)
    expect(told).toMatchObject([{ signature: "Error: Cannot find module '…'", tellings: [{ session: "s2" }] }])
  })
})

describe("the replay", () => {
  const MISSING = "Error: connect ECONNREFUSED 127.0.0.1:5432"
  const helped = [bad("npm test", MISSING), good("ls"), good("docker compose up -d"), good("npm test")]
  const inVain = [bad("npm test", MISSING), good("docker compose up -d"), bad("npm test", MISSING)]
  const otherwise = [bad("npm test", MISSING), edit, good("npm test")]
  const givenUp = [bad("npm test", MISSING)]
  const verdictsIn = (...sessions) =>
    replayOf(...sessions).flatMap(({ tellings }) => tellings.map(({ verdict }) => verdict))

  it("tells a lesson only after it was learned, once a session, and prices the detours that it bore out", () =>
    expect(replayOf(givenUp, [...helped, ...helped], [...helped, ...helped], givenUp)).toMatchObject([
      { backtest: { told: 2, borne_out: 1, contradicted: 0, turns: 3, usd: 3, sessions_for: 2 } },
    ]))

  it("does not know an outcome before it has happened", () => {
    const late = helped.map((call, step) => (step > 0 ? { ...call, at: 9e9 + step } : call))
    expect(verdictsIn(late, givenUp)).toEqual([])
  })

  it("counts a remedy that fails, and another that works, against it, and then stops telling it", () =>
    expect(verdictsIn(helped, inVain, otherwise, inVain)).toEqual(["contradicted", "contradicted"]))

  it("proposes what is right three times for each time that it is wrong, unless it has lately stopped being so", () => {
    const times = (count, session) => Array(count).fill(session)
    expect(proposedIn(helped, helped, inVain)).toEqual([])
    expect(proposedIn(helped, helped, inVain, helped)).toHaveLength(1)
    expect(proposedIn(...times(20, helped), ...times(2, inVain))).toHaveLength(1)
    expect(proposedIn(...times(20, helped), ...times(3, inVain))).toEqual([])
  })
})

it.each([
  [
    { kind: "rewrite", from: ["wrap", "bun"], to: ["bun"] },
    "cd a && wrap bun run lint | tail",
    { retry: "bun run lint" },
  ],
  [{ kind: "rewrite", from: ["wrap", "bun"], to: ["bun"] }, "wrap test bun run lint", undefined],
  [
    { kind: "rewrite", from: ["pytest"], to: ["uv", "run", "pytest"] },
    "CI=1 pytest b.py",
    { retry: "CI=1 uv run pytest b.py" },
  ],
  [{ kind: "rewrite", from: ["npm", "test"], to: ["TZ=UTC", "npm", "test"] }, "TZ=UTC npm test", undefined],
  [
    { kind: "rewrite", from: ["gh", "diff", "--stat"], to: ["gh", "diff", "-n"] },
    "gh diff 9 --stat",
    { retry: "gh diff 9 -n" },
  ],
  [{ kind: "rewrite", from: ["git", "-C"], to: ["git"] }, "git -C /repo status", { retry: undefined }],
  [{ kind: "quote", mark: "[" }, "git add a/[id]/b.ts c.ts", { retry: "git add 'a/[id]/b.ts' c.ts" }],
  [{ kind: "quote", mark: "[" }, "[ -f 'a/[id]' ]", undefined],
  [{ kind: "quote", mark: "[" }, "ls a/[id]/*.ts", { retry: undefined }],
  [{ kind: "quote", mark: "[" }, "ls ~/a/[id]", { retry: undefined }],
  [{ kind: "quote", mark: "*" }, "ls docs/*.md", undefined],
  [{ kind: "quote", mark: "?" }, "ls a*; echo exit:$?", undefined],
  [{ kind: "rewrite", from: ["jest", "--one"], to: ["jest", "--many"] }, "jest --one=cart", { retry: undefined }],
  [{ kind: "folder", folder: "web" }, "cd /repo/web && npm test", undefined],
  [{ kind: "first", commands: ["npm ci"] }, "npm ci && npm test", undefined],
])("%j bears on %s as %j", (remedy, command, bearing) => expect(bearingOn(stagesOf(command), remedy)).toEqual(bearing))

it("any commands give lessons that bear on the command that they were learned from", () => {
  const words = "npm test run && | ; ( ) ' \" cd -m --stat git commit X=1 a/[b] python3 \n << ci".split(" ")
  const command = FastCheck.array(FastCheck.constantFrom(...words), { maxLength: 6 }).map((some) => some.join(" "))
  const output = FastCheck.constantFrom(
    ERROR,
    "unknown flag: --stat",
    "npm: command not found",
    "no matches found: a/[b]",
  )
  FastCheck.assert(
    FastCheck.property(command, output, command, command, (failed, printed, between, worked) =>
      replayOf([bad(failed, printed), good(between), good(worked)]).every(({ remedy }) =>
        bearingOn(stagesOf(failed), remedy),
      ),
    ),
    { seed: 1, numRuns: 3000 },
  )
})
