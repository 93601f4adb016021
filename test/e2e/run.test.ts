import { execFileSync } from "node:child_process"
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { bin, sandbox } from "../support/binary.ts"
import { root } from "../support/data.ts"
import { makeRepository } from "../support/git.ts"

const FOR_EVER = { responses: 10_000, pause: 400 }
const PATIENTLY = { timeout: 60_000, interval: 50 }

/** A process that has ended may wait as a zombie for a parent to notice. */
const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"))

/** A repository whose agent `stand-in` does what each task's script says, attempt by attempt. */
const shop = async () => {
  const machine = sandbox()
  const cwd = makeRepository(join(machine.folder, "shop"))
  const start = (...argv) => machine.start(argv, { cwd })
  const json = async (...argv) => (await start(...argv, "--json").done).json()
  const agents = { "stand-in": { command: [process.execPath, join(root, "test/run/stand-in.mjs")] } }
  await json("config", "set", "engine.agents", JSON.stringify(agents))
  const log = join(machine.env.HOME, "starts.jsonl")
  return {
    ...machine,
    cwd,
    start,
    json,
    git: (...argv) => execFileSync("git", argv, { cwd, encoding: "utf8" }).trim(),
    /** The verify command comes in a plan, so nobody has trusted it. */
    add: async (title, script, verify?, more = {}) => {
      const criteria = [verify ?? []]
        .flat()
        .map((each) => (typeof each === "string" ? { text: "It works", verify: each } : each))
      const file = join(machine.folder, "plan.json")
      const task = { key: "a", title, body: `script: ${JSON.stringify([script].flat())}`, criteria, ...more }
      writeFileSync(file, JSON.stringify({ plan: title.replaceAll(" ", "-").toLowerCase(), tasks: [task] }))
      const applied = await start("task", "apply", file).done
      if (applied.exitCode !== 0) throw new Error(applied.stderr)
    },
    starts: () =>
      existsSync(log)
        ? readFileSync(log, "utf8")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [],
  }
}

const RUN = ["run", "--agent", "stand-in", "--yes"]
const outcomes = ({ tasks }) => tasks.map(({ outcome }) => outcome)

it("asks once, showing all that it would do, and starts nothing without a yes, a cap or a person", async () => {
  const { add, json, starts, git, run, cwd } = await shop()
  await add("First", {}, "test -f a")
  const { hint } = await json("run", "--max-tokens", "900", "--label", "small", "--yes")
  expect(hint).toBe("orlop run --max-tokens 900 --label small --agent claude")
  const asked = await json("run", "--agent", "stand-in", "--max-usd", "5")
  expect(asked).toMatchObject({ error: "approval_required", hint: "orlop run --agent stand-in --max-usd 5 --yes" })
  for (const part of [
    "shop-1  First",
    "verify: test -f a",
    "stand-in.mjs",
    git("rev-parse", "--short", "HEAD"),
    "$5.00",
    "deadline",
  ])
    expect(asked.message).toContain(part)
  expect(await json(...RUN)).toMatchObject({ error: "usage", missing: ["--max-usd or --max-tokens"] })
  expect(await json("run", "--agent", "stand", "--max-usd", "5")).toEqual({
    error: "agent_not_found",
    message: "there is no agent stand; did you mean stand-in?",
  })
  expect((await run([...RUN, "--max-usd", "5"], { cwd, env: { CLAUDECODE: "1" } })).exitCode).toBe(4)
  expect([starts(), (await json("engine", "goals", "list")).goals]).toEqual([[], []])
})

it("judges each task itself, hands failures back, and builds on the work of dependencies", async () => {
  const { add, json, starts, git } = await shop()
  const closeItself = `node ${bin} task done "$ORLOP_TASK" --force -m trust-me`
  await add("Lie first", [{ sh: closeItself }, { sh: "echo a > a", say: "Wrote the file a." }], "cat a")
  await add("Build on it", { sh: "mkdir test; cp a test/b" }, "cmp a test/b", { after: ["shop-1"] })
  await add("Unjudged", { sh: "echo c > c" })
  await add("Half judged", { sh: "echo d > d" }, ["test -f d", { text: "It reads well" }])
  await add("Crash", { exit: 3, say: "Out of ideas" }, "test -f e")
  await add("Behind the crash", {}, "true", { after: ["shop-5"] })
  const head = git("rev-parse", "HEAD")
  const report = await json(...RUN, "--max-usd", "5", "--parallel", "3")

  expect(report).toMatchObject({ stopped: "finished", cost_usd: 1.05 })
  expect(Object.fromEntries(report.tasks.map(({ id, ...task }) => [id, task]))).toMatchObject({
    "shop-1": { outcome: "verified", attempts: 2, cost_usd: 0.3, diffstat: { files: 1, insertions: 1 }, flags: [] },
    "shop-2": { outcome: "verified", diffstat: { files: 1 }, flags: ["changed tests: test/b"] },
    "shop-3": { outcome: "unverified" },
    "shop-4": { outcome: "unverified" },
    "shop-5": { outcome: "failed", attempts: 2, reason: expect.stringMatching(/test -f e.*crashed.*Out of ideas/) },
    "shop-6": { outcome: "not_started", reason: "it waits for shop-5 (failed)", branch: null },
  })
  const briefings = (id) => starts().flatMap(({ task, briefing }) => (task === id ? briefing : []))
  expect(briefings("shop-1")[1]).toContain("No such file")
  expect(briefings("shop-2")).toEqual([expect.stringContaining("Wrote the file a.")])
  const { tasks } = await json("task", "list")
  expect(
    tasks
      .toSorted((a, b) => a.id.localeCompare(b.id))
      .map(({ status }) => status)
      .join(),
  ).toBe("done,done,in_review,in_review,open,open")
  const built = report.tasks.find(({ id }) => id === "shop-2")
  expect((await json("task", "show", "shop-2")).evidence).toContainEqual(
    expect.objectContaining({ commit: git("rev-parse", built.branch) }),
  )

  expect([git("rev-parse", "HEAD"), git("status", "--porcelain")]).toEqual([head, ""])
  expect((await json("trace", "usage")).total.cost_usd).toBeCloseTo(report.cost_usd, 6)
  expect((await json("task", "cost", "shop-1")).cost).toMatchObject({ cost_usd: 0.3, responses: 2 })
  expect(await json("run", "report")).toMatchObject(report)
  expect((await json("digest")).run).toMatchObject({ id: "run-1", stopped: "finished" })
  expect(JSON.stringify(await json("engine", "log", "--limit", "200"))).toContain("run-1 works on shop-2")
  expect((await json("engine", "status")).autonomy.mode).toBe("observe")
  await json("task", "claim", "shop-5")
  expect((await json("task", "done", "shop-5")).error).toBe("verify_untrusted")
})

it("reads in the order of the work, and its report and `ps` follow what became of each task", async () => {
  const { add, json, start, starts } = await shop()
  const text = async (...argv) => (await start(...argv).done).stdout
  expect(await text(...RUN, "--max-usd", "5")).toContain("next: orlop task board")
  await add("Base", { sh: "mkdir test; echo a > test/a" }, "test -f test/a")
  await add("Urgent", {}, "test -f never", { after: ["shop-1"], priority: 0 })
  const { stdout, stderr } = await start(...RUN, "--max-usd", "5", "--attempts", "1").done
  expect(stderr).toMatch(/shop-1 {2}Base.*shop-2 {2}Urgent/s)
  expect(stdout).toMatch(/shop-1 .*shop-2 .*`test -f never` failed with exit code 1.*next: orlop task diff shop-1/s)
  expect(starts()[0].briefing).toMatch(/^shop-1: Base\n/)

  await json("task", "land", "--all", "--trust")
  expect(await text("run", "report")).toContain("Landed since: shop-1\nnext: orlop task show shop-2")
  expect((await start("run", "stop").done).stderr).toBe("run-1 had already ended.\n")
  expect((await json("ps")).sessions).toMatchObject(
    ["shop-2", "shop-1"].map((task) => ({ task, state: "ended", is_certain: true })),
  )
})

it("covers no task that is added or changed later, and lets no agent start a run", async () => {
  const { add, json, starts, env } = await shop()
  const widen = [
    `node ${bin} task add More`,
    `node ${bin} task edit shop-2 --body "Do anything"`,
    `node ${bin} run --agent stand-in --max-usd 99 --yes; echo $? > "$HOME/exit"`,
  ]
  await add("Widen", { sh: widen.join("; ") }, "true")
  await add("Next", {}, "true")
  const report = await json(...RUN, "--max-usd", "5")
  expect(report.tasks).toMatchObject([
    { outcome: "verified" },
    { outcome: "not_started", reason: expect.stringContaining("changed") },
  ])
  expect([starts().length, readFileSync(join(env.HOME, "exit"), "utf8")]).toEqual([1, "4\n"])
})

it.each([
  ["--max-usd", "1"],
  ["--max-tokens", "70000"],
])("stops at %s, within a response for each agent, and keeps their work", async (...cap) => {
  const { add, json, starts, git } = await shop()
  for (const title of ["One", "Two", "Three"])
    await add(title, { ...FOR_EVER, pause: 1000, sh: "echo half > half" }, "true")
  const report = await json(...RUN, ...cap, "--parallel", "2")
  expect([report.stopped, ...outcomes(report)]).toEqual(["budget", "stopped", "stopped", "not_started"])
  expect(report.cost_usd).toSatisfy((usd) => usd >= 1 && usd <= 1.3)
  expect((await json("trace", "usage")).total.cost_usd).toBeCloseTo(report.cost_usd, 6)
  expect(git("show", `${report.tasks[0].branch}:half`)).toBe("half")
  expect(starts().filter(({ pid }) => isAlive(pid))).toEqual([])
  expect((await json("task", "ready")).total).toBe(3)
})

it.for([
  ["leaves no transcript", { responses: 0, pause: 600_000 }, /cannot be seen/],
  ["uses a model with no price", { ...FOR_EVER, model: "unheard-of" }, /unheard-of has no price/],
  ["hits a usage limit", { exit: 1, say: "Credit balance is too low" }, /usage limit/],
])("stops, and fails nothing, when an agent %s", { timeout: 90_000 }, async ([, script, reason]) => {
  const { add, json } = await shop()
  for (const title of ["One", "Two"]) await add(title, script, "false")
  const report = await json(...RUN, "--max-usd", "5")
  expect([report.stopped, ...outcomes(report)]).toEqual(["budget", "stopped", "not_started"])
  expect(report.tasks[0].reason).toMatch(reason)
})

it("waits out a usage limit that ends before the deadline, at no cost of an attempt", async () => {
  const { add, json } = await shop()
  const say = `Claude AI usage limit reached|${Math.ceil(Date.now() / 1000) + 2}`
  await add("One", [{ exit: 1, say }, { sh: "touch a" }], "test -f a")
  expect((await json(...RUN, "--max-usd", "5", "--attempts", "1")).tasks).toMatchObject([
    { outcome: "verified", attempts: 1 },
  ])
})

it.for(["Ctrl-C", "run stop", "the deadline"])("%s ends a run and leaves no process", async (how) => {
  const { add, json, start, starts, env } = await shop()
  await add("One", { ...FOR_EVER, daemon: true }, "true")
  const flags = { "Ctrl-C": [], "run stop": ["--detach"], "the deadline": ["--deadline", "8s"] }[how]
  const running = start(...RUN, "--max-usd", "500", ...flags, "--json")
  await expect.poll(() => existsSync(join(env.HOME, "daemon.pid")), PATIENTLY).toBe(true)
  if (how === "Ctrl-C") running.child.kill("SIGINT")
  if (how === "run stop") expect((await json(...RUN, "--max-usd", "1")).error).toBe("run_under_way")
  const report = how === "run stop" ? await json("run", "stop") : (await running.done).json()
  expect([report.stopped, ...outcomes(report)]).toEqual([
    how === "the deadline" ? "deadline" : "interrupted",
    "stopped",
  ])
  expect([starts()[0].pid, readFileSync(join(env.HOME, "daemon.pid"), "utf8")].filter(isAlive)).toEqual([])
  expect((await json("engine", "status")).goals).toEqual([])
})

it("after kill -9 its agents are paused, and running again takes them up and repeats nothing", {
  timeout: 90_000,
}, async () => {
  const { add, json, start, starts, env } = await shop()
  await add("Quick", { sh: "touch a" }, "test -f a")
  await add("Slow", { sh: 'until test -f "$HOME/go"; do sleep 0.1; done; touch b' }, "test -f a -a -f b", {
    after: ["shop-1"],
  })
  const first = start(...RUN, "--max-usd", "5")
  await expect.poll(() => starts().length, PATIENTLY).toBe(2)
  first.child.kill("SIGKILL")
  await expect.poll(() => readFileSync(`/proc/${starts()[1].pid}/stat`, "utf8"), PATIENTLY).toMatch(/\) T /)
  expect(await json("run", "report")).toMatchObject({ stopped: null, unattended: true })
  writeFileSync(join(env.HOME, "go"), "")
  const report = await json("run")
  expect([report.id, report.cost_usd, ...outcomes(report), starts().length]).toEqual([
    "run-1",
    0.3,
    "verified",
    "verified",
    2,
  ])
})

it("a task whose supervisor is killed is tried again, and what its agent had started is ended", async () => {
  const { add, start, starts, env } = await shop()
  await add("One", [{ ...FOR_EVER, daemon: true }, { sh: "touch a" }], "test -f a")
  const running = start(...RUN, "--max-usd", "500", "--json")
  await expect.poll(() => existsSync(join(env.HOME, "daemon.pid")), PATIENTLY).toBe(true)
  const [{ pid }] = starts()
  process.kill(Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]), "SIGKILL")
  expect((await running.done).json().tasks).toMatchObject([{ outcome: "verified", attempts: 2 }])
  expect([pid, readFileSync(join(env.HOME, "daemon.pid"), "utf8")].filter(isAlive)).toEqual([])
})

it("an engine that is running does a run's work, and a paused one starts none", async () => {
  const { add, json, start } = await shop()
  await add("One", { sh: "touch a" }, "test -f a")
  await json("engine", "autonomy", "mode", "paused")
  expect((await json(...RUN, "--max-usd", "5")).message).toContain("paused")
  await json("engine", "autonomy", "mode", "observe")
  const engine = start("engine", "run")
  await expect.poll(() => engine.printed.stderr, PATIENTLY).toContain("Running")
  expect(outcomes(await json(...RUN, "--max-usd", "5"))).toEqual(["verified"])
  expect(engine.printed.stderr).toContain("run-1 works on shop-1")
})

it("gives each worktree the installed packages, commits none, and its approval covers the landing", async () => {
  const { add, json, git, cwd } = await shop()
  for (const folder of ["node_modules", "vendor", ".venv"]) {
    mkdirSync(join(cwd, folder))
    writeFileSync(join(cwd, folder, "part"), "x\n")
  }
  writeFileSync(join(cwd, ".gitignore"), "node_modules/\n.venv/\n")
  git("add", ".gitignore")
  git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "-m", "Ignore packages")
  appendFileSync(join(cwd, ".gitignore"), "vendor/\n")
  await add("First", { sh: "touch a" }, "test -f a -a -f node_modules/part -a ! -e .venv")
  expect((await json(...RUN, "--max-usd", "5")).tasks).toMatchObject([{ outcome: "verified", diffstat: { files: 1 } }])
  await json("task", "land", "--all")
  expect(git("ls-files").split("\n")).toContain("a")
})

it("judges the commit, without the agent's ignored files, and keeps what a command writes out of the work", async () => {
  const { add, json, starts, git } = await shop()
  await add("Hide", [{ sh: "echo a > .gitignore; touch a" }, { sh: "rm .gitignore" }], "touch coverage; test -f a")
  expect((await json(...RUN, "--max-usd", "5")).tasks).toMatchObject([{ outcome: "verified", attempts: 2 }])
  expect(starts()[1].briefing).toContain("lacks what git ignores: a")
  expect((await json("task", "land", "--all")).tasks).toMatchObject([{ outcome: "landed", kept: null }])
  expect(git("ls-files", "a", "coverage")).toBe("a")
  expect(git("worktree", "list").split("\n")).toHaveLength(1)
})

it("carries no agent's tick into the next run, and still flags what it changed in the last", async () => {
  const { add, json } = await shop()
  const sh = `mkdir -p test; echo weak > test/a; node ${bin} task check "$ORLOP_TASK" 1 --force -m sure`
  await add("Tick", { sh }, ['test -f "$HOME/go" || ! touch "$HOME/go"', { text: "It reads well" }])
  expect(outcomes(await json(...RUN, "--max-usd", "5", "--attempts", "1"))).toEqual(["failed"])
  expect((await json(...RUN, "--max-usd", "5")).tasks).toMatchObject([
    { outcome: "unverified", diffstat: { files: 1 }, flags: ["changed tests: test/a"] },
  ])
})

it("fails a task whose dependencies conflict with each other, before any agent starts on it", async () => {
  const { add, json } = await shop()
  await add("One", { sh: "echo 1 > a" }, "test -f a")
  await add("Two", { sh: "echo 2 > a" }, "test -f a")
  await json("task", "add", "Both", "--after", "shop-1", "--after", "shop-2")
  const { tasks } = await json(...RUN, "--max-usd", "5")
  expect(tasks[2]).toMatchObject({ outcome: "failed", attempts: 0, reason: expect.stringContaining("the rest in a;") })
})

it("counts a renamed file once, as task diff does", async () => {
  const { add, json, git, cwd } = await shop()
  writeFileSync(join(cwd, "old"), "one\ntwo\nthree\n")
  git("add", "old")
  git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "-m", "Add a file")
  await add("Rename", { sh: "mv old new" }, "test -f new")
  const [{ diffstat }] = (await json(...RUN, "--max-usd", "5")).tasks
  expect(diffstat).toEqual({ files: 1, insertions: 0, deletions: 0 })
  expect(await json("task", "diff", "shop-1")).toMatchObject({ diffstat })
})

it("shows a task on its retry as under way, and its first attempt as ended", async () => {
  const { add, json, start } = await shop()
  await add("Retry", [{}, FOR_EVER], "test -f a")
  await add("Next", {})
  const running = start(...RUN, "--max-usd", "500", "--parallel", "1")
  const states = async () => (await json("ps")).sessions.map(({ state }) => state === "ended")
  try {
    await expect.poll(states, PATIENTLY).toEqual([false, true])
    expect((await start("run", "report").done).stdout).toContain("1 under way, 1 to come")
  } finally {
    await json("run", "stop")
    await running.done
  }
})

it("follows an agent onto a branch of its own, and opens a task again whose work it cannot commit", async () => {
  const { add, json, git } = await shop()
  await add("Branch", { sh: "git checkout -q -b mine; touch a" }, "test -f a")
  await add(
    "Stray",
    { sh: `git checkout -q --orphan stray; node ${bin} task done "$ORLOP_TASK" --force -m sure` },
    "false",
  )
  const report = await json(...RUN, "--max-usd", "5")
  expect(outcomes(report)).toEqual(["verified", "failed"])
  expect(git("ls-tree", "--name-only", report.tasks[0].branch, "a")).toBe("a")
  expect((await json("task", "show", "shop-2")).status).toBe("open")
})

it("gives a task the work of a dependency that landed while the run went on", async () => {
  const { add, json, start, starts, env } = await shop()
  await add("First", { sh: "touch a" }, "test -f a")
  await add("Wait", { sh: 'until test -f "$HOME/go"; do sleep 0.1; done' }, "true")
  await add("Last", { sh: "touch b" }, "test -f a", { after: ["shop-1"] })
  const running = start(...RUN, "--max-usd", "5", "--json")
  await expect.poll(() => starts().length, PATIENTLY).toBe(2)
  expect((await json("task", "land", "shop-1")).tasks).toMatchObject([{ outcome: "landed" }])
  writeFileSync(join(env.HOME, "go"), "")
  expect(outcomes((await running.done).json())).toEqual(["verified", "verified", "verified"])
})

it("starts no more agents after one that used a model with no price and exited at once", async () => {
  const { add, json, starts } = await shop()
  for (const title of ["One", "Two"]) await add(title, { model: "unheard-of" }, "true")
  const report = await json(...RUN, "--max-usd", "5")
  expect([report.stopped, report.tasks[1].outcome, starts().length]).toEqual(["budget", "not_started", 1])
})

it("counts a transcript whose times are in whole seconds", async () => {
  const { add, json } = await shop()
  for (const title of ["One", "Two", "Three"]) await add(title, { wholeSeconds: true }, "true")
  expect((await json(...RUN, "--max-usd", "5")).cost_usd).toBe(0.45)
})
