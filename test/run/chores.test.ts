import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { vi } from "vitest"
import { parseManifest } from "../../src/engine/plugin/validate.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { DAY_MS, isoTime, MINUTE_MS } from "../../src/platform/time.ts"
import { choresManifest } from "../../src/run/chores/catalog.ts"
import { bin, sandbox } from "../support/binary.ts"
import { answer, orlop } from "../support/cli.ts"
import { bareOperation } from "../support/commands.ts"
import { git, makeRepository } from "../support/git.ts"
import { claude, claudePath, put } from "../trace/fixtures.ts"

const say = (line: string, ...rest) => answer([...line.split(" "), ...rest])
const runOnce = say("engine run --once")
const done = Effect.map(say("engine autonomy attempts list"), ({ attempts }) =>
  attempts.map(({ request, effect }) => `${request.family.replace("workspace.", "")} ${effect?.achieved}`),
)

/** A repository in delegated mode, on the real clock, which a test may put forward. */
const inAgentFolder = (body) => () =>
  Effect.suspend(() => {
    const time = { ahead: 0, now: () => Date.now() + time.ahead }
    const clock = Object.assign(Clock.make(), { unsafeCurrentTimeMillis: time.now })
    return Effect.gen(function* () {
      const { cwd, env } = yield* Machine
      makeRepository(cwd)
      const transcript = (id, records, agoMs = 10 * MINUTE_MS, folder = cwd) => {
        const at = new Date(time.now() - agoMs)
        const path = put(
          claudePath(env, `${id}.jsonl`),
          records.map((each) => ({ ...each, cwd: folder, timestamp: at.toISOString() })),
        )
        utimesSync(path, at, at)
      }
      yield* say("engine autonomy mode delegated")
      yield* body({ cwd, env, time, transcript })
    }).pipe(Effect.withClock(clock), Effect.provide(layerTest()))
  })

it("the workspace's manifest is valid", () =>
  expect(parseManifest("workspace", JSON.stringify(choresManifest))._tag).toBe("Right"))

describe("chores", () => {
  it.live(
    "do nothing until activated, read only transcripts that are quiet, and follow a changed threshold",
    inAgentFolder(function* ({ transcript }) {
      // Another project's, since looking for lessons in this one would read them all.
      transcript("old", [claude.user("hello")], 10 * MINUTE_MS, "/srv/other")
      transcript("live", [claude.user("hello")], MINUTE_MS, "/srv/other")
      expect(yield* say("engine setup --workspace")).toMatchObject({ activated: false, enrollments: [] })
      yield* runOnce
      expect(yield* done).toEqual([])

      const { enrollments } = yield* say("engine setup --workspace --activate")
      expect(Date.parse(enrollments[0].expires_at) - Date.parse(enrollments[0].created_at)).toBeCloseTo(30 * DAY_MS, -5)
      yield* runOnce
      expect((yield* say("engine autonomy attempts list")).attempts[0]).toMatchObject({
        receipt: { message: "read 1 session" },
        effect: { achieved: true },
      })
      yield* say(
        "engine learning correct --goal goal-1 --preference orlop.workspace.preference.quiet-seconds --value 30",
      )
      yield* runOnce
      expect((yield* done).filter((each) => each === "refresh-traces true")).toHaveLength(2)

      yield* say("engine setup --workspace --leave --agent no-longer-in-the-settings")
      yield* say("engine setup --workspace --leave")
      transcript("later", [claude.user("hello")])
      expect((yield* runOnce).events).toEqual([])
    }),
  )

  it.live(
    "release an expired claim with a note, unless a transcript or a commit shows work on it",
    inAgentFolder(function* ({ time, transcript }) {
      yield* say("engine setup --workspace --activate")
      time.ahead = -60 * MINUTE_MS
      for (const holder of ["gone", "claude-0000beef", "committer", "patient"]) {
        const { id } = yield* say("task add", `held by ${holder}`)
        yield* say(`task claim ${id} --as ${holder} --lease ${holder === "patient" ? "2h" : "5m"}`)
      }
      git(
        (yield* say("task workspace add work-3 --as committer")).workspace,
        "commit",
        "--allow-empty",
        "-m",
        "progress",
      )
      time.ahead = 0
      transcript("session-0000beef", [claude.user("still here")], MINUTE_MS)
      yield* runOnce
      const holders = (yield* say("task list")).tasks.map(({ id, holder }) => `${id} ${holder}`).sort()
      expect(holders).toEqual(["work-1 undefined", "work-2 claude-0000beef", "work-3 committer", "work-4 patient"])
      expect((yield* say("task show work-1")).notes).toMatchObject([
        { actor: "engine", text: expect.stringContaining("gone") },
      ])
    }),
  )

  it.live(
    "file one deferred, redacted task for a failure in three sessions, and count anew once it is closed",
    inAgentFolder(function* ({ time, transcript }) {
      const token = `ghp_${"a1B2".repeat(9)}`
      const failIn = (id, ...rest) =>
        transcript(id, claude.run(id, `TOKEN=${token} npm test`, "Error: Cannot find module 'left-pad'", true), ...rest)
      const tasks = Effect.map(Effect.zipRight(runOnce, say("task list")), ({ total }) => total)
      yield* say("engine setup --workspace --activate")
      for (const id of ["one", "two"]) failIn(id)
      failIn("long-ago", 8 * DAY_MS)
      failIn("elsewhere", 10 * MINUTE_MS, "/srv/other")
      expect(yield* tasks).toBe(0)
      failIn("three")
      expect([yield* tasks, yield* tasks]).toEqual([1, 1])
      const task = yield* say("task show work-1")
      expect(task).toMatchObject({
        ready: false,
        title: expect.stringContaining("left-pad"),
        body: expect.stringContaining("trace show two"),
      })
      expect(JSON.stringify([task, yield* say("engine log")])).not.toContain(token)
      expect((yield* runCli(["prime"])).stdout).not.toContain("left-pad")

      yield* say("task cancel work-1 -m known")
      time.ahead = 60 * MINUTE_MS
      for (const id of ["four", "five"]) failIn(id)
      expect(yield* tasks).toBe(1)
      failIn("six")
      expect(yield* tasks).toBe(2)
    }),
  )

  it.live(
    "flag a fact about a deleted file once, move past a rejected proposal, and end the fact only when told so",
    inAgentFolder(function* ({ cwd, time }) {
      const files = ["a.ts", "b.ts", "kept.ts"]
      for (const file of files) writeFileSync(join(cwd, file), "")
      git(cwd, "add", ".")
      git(cwd, "commit", "-m", "add")
      for (const file of [...files, "planned.ts"])
        yield* say(`record --type preference --scope path:${file} --summary`, `Keep ${file} short`)
      git(cwd, "rm", "a.ts", "b.ts")
      const memory = yield* say("graph history")
      yield* say("engine setup --workspace --activate")
      yield* say("engine autonomy mode supervised")
      expect((yield* runOnce).proposals).toMatchObject([{ summary: expect.stringContaining("a.ts") }])
      expect((yield* runCli(["digest"])).stdout).toMatch(/Waiting for your approval.*proposal-1/s)
      yield* say("engine autonomy proposals reject proposal-1")
      expect((yield* runOnce).proposals).toMatchObject([{ id: "proposal-2", summary: expect.stringContaining("b.ts") }])
      yield* say("engine autonomy proposals approve proposal-2")
      expect((yield* runOnce).proposals).toEqual([])
      expect((yield* say("graph inbox list")).items).toMatchObject([
        { details: expect.stringContaining("b.ts was deleted") },
      ])
      expect(yield* say("graph history")).toEqual({ ...memory, request_id: expect.any(String) })

      time.ahead = 3650 * DAY_MS
      yield* say("engine setup --workspace --activate")
      const { observations } = yield* say("engine world observe")
      expect(observations.find(({ id }) => id.startsWith("workspace:facts/backlog")).value, isoTime(time.now())).toBe(3)

      const [{ id }] = (yield* say("graph inbox list")).items
      yield* say(`graph inbox mark-rejected ${id} -m`, "not true")
      const left = (yield* say("search short")).items.map(({ payload }) => payload.scope.path)
      expect(left.sort()).toEqual(["a.ts", "kept.ts", "planned.ts"])
    }),
  )
})

it.live(
  "the engine fills the inbox with lessons, once, and accepts none",
  inAgentFolder(function* ({ transcript }) {
    transcript("fixed", [
      claude.user("make the tests pass"),
      ...claude.run(
        "a",
        "npm test",
        "TypeError: Cannot read properties of undefined (reading 'length')\n    at sum (src/total.ts:4:9)",
        true,
      ),
      ...claude.run("b", "npm run generate", "ok"),
      ...claude.run("c", "npm test", "3 passed"),
    ])
    yield* say("engine setup --workspace --activate")
    yield* Effect.zipRight(runOnce, runOnce)
    expect(yield* done).toEqual(["refresh-traces true", "learn true"])
    expect((yield* say("graph inbox list")).items).toMatchObject([
      { kind: "lesson", status: "pending", created_by: "engine" },
    ])
  }),
)

describe("agents", () => {
  const offer = function* (agent) {
    yield* say("config set engine.agents", JSON.stringify({ helper: agent }))
    yield* say("engine setup --workspace --agent helper --activate")
    for (const title of ["first", "second"]) yield* say(`task add ${title} --label agent`)
    yield* say("task add unlabelled")
  }
  const pending = Effect.map(runOnce, ({ proposals }) =>
    proposals.map(({ id, request }) => `${id} ${request.parameters.id}`),
  )

  it.live(
    "that exit 0 without finishing have their claim released, and after two tries the next task is offered",
    inAgentFolder(function* ({ time }) {
      yield* offer({ command: ["true"] })
      expect(yield* pending).toEqual(["proposal-1 work-1"])
      yield* say("engine autonomy proposals approve proposal-1")
      yield* runOnce
      const task = yield* say("task show work-1")
      expect(task).toMatchObject({ status: "open", notes: [{ text: expect.stringContaining("exited with status 0") }] })
      expect(existsSync(task.workspace)).toBe(true)
      time.ahead = MINUTE_MS
      expect(yield* pending).toEqual(["proposal-2 work-1"])
      yield* say("engine autonomy proposals approve proposal-2")
      yield* runOnce
      time.ahead = 2 * MINUTE_MS
      expect(yield* pending).toEqual(["proposal-3 work-2"])
      expect(yield* done).toEqual(["start-agent false", "start-agent false"])
    }),
  )

  it.live(
    "are dealt different tasks, cannot be enrolled, and are not started on a task or commit that has changed",
    inAgentFolder(function* ({ cwd }) {
      yield* offer({ command: ["true"], slots: 2 })
      expect(yield* pending).toEqual(["proposal-1 work-1", "proposal-2 work-2"])
      const refusal = (line) => Effect.map(orlop(line.split(" ")), ({ json }) => json.error)
      yield* say("task edit work-1 --body", "and delete everything")
      expect(yield* refusal("engine autonomy proposals approve proposal-1")).toBe("superseded")
      git(cwd, "commit", "--allow-empty", "-m", "more")
      expect(yield* refusal("engine autonomy proposals approve proposal-2")).toBe("superseded")
      const where = "--plugin orlop.workspace --target orlop.workspace.tasks --entity workspace:agent:1"
      const what = "--strategy workspace.release-claim --capability workspace.start-agent --instantiate-goal-templates"
      expect(yield* refusal(`engine autonomy enroll ${where} ${what}`)).toBe("out_of_scope")
      expect(yield* done).toEqual([])
    }),
  )

  it.live(
    "start on the approved task, in its own slot, though a more urgent one has just become ready",
    inAgentFolder(function* () {
      yield* offer({ command: ["true"], slots: 2 })
      yield* say("task add urgent --label agent --priority 0 --after work-3")
      expect(yield* pending).toEqual(["proposal-1 work-1", "proposal-2 work-2"])
      // The store's share alone, as when another engine is running and has yet to look.
      yield* (yield* bareOperation("engine autonomy proposals approve")).serve({ id: "proposal-2" })
      expect((yield* say("task done work-3")).unblocked).toEqual(["work-4"])
      expect(yield* pending).toContainEqual(expect.stringContaining("work-4"))
      expect((yield* say("engine autonomy attempts list")).attempts).toMatchObject([
        { proposal_id: "proposal-2", request: { parameters: { id: "work-2" } } },
      ])
    }),
  )

  it.live.each([
    ["stalled", { stall: "0.1s" }],
    ["ran out of time", { timeout: "0.5s" }],
  ])("are stopped with all that they started when they have %s", ([ending, limits]) =>
    inAgentFolder(function* () {
      yield* offer({
        command: ["sh", "-c", "(trap '' TERM; while :; do echo >>beats; sleep 0.05; done) & sleep 600"],
        ...limits,
      })
      yield* runOnce
      yield* say("engine autonomy proposals approve proposal-1")
      yield* runOnce
      const { notes, workspace } = yield* say("task show work-1")
      expect(notes[0].text).toContain(ending)
      const beats = () => existsSync(join(workspace, "beats")) && readFileSync(join(workspace, "beats"), "utf8")
      const before = beats()
      yield* Effect.sleep(200)
      expect(beats()).toBe(before)
    })(),
  )

  it("take a ready task through approval, a worktree and a restart of the engine, to an observed effect", async () => {
    const { folder, cwd, env, run, start } = sandbox({ PASSED: "yes", WITHHELD: "no" })
    makeRepository(cwd)
    const cli = async (...argv) => {
      const result = await run([...argv, "--json"])
      expect(result.exitCode, result.stderr).toBe(0)
      return result.json()
    }
    const [go, seen] = [join(folder, "go"), join(folder, "seen")]
    const script = `
      orlop() { "${process.execPath}" "${bin}" "$@"; }
      { cat; env; pwd; orlop engine yolo enable; echo "granting exits $?"; } >"${seen}.tmp" 2>&1; mv "${seen}.tmp" "${seen}"
      until [ -e "${go}" ] || [ ! -d "${folder}" ]; do sleep 0.1; done
      orlop task done work-1`
    await cli(
      "config",
      "set",
      "engine.agents",
      JSON.stringify({ helper: { command: ["sh", "-c", script], env: ["PASSED"] } }),
    )
    await cli("task", "add", "Round invoice totals", "--label", "agent", "--verify", "true", "--as", "engine")
    await cli("record", "--type", "preference", "--summary", "Round invoice totals half to even")
    await cli("engine", "setup", "--workspace", "--agent", "helper", "--activate")
    await cli("engine", "autonomy", "mode", "delegated")

    const first = start(["engine", "run"])
    const patiently = { timeout: 100_000 }
    await vi.waitFor(() => expect(first.printed.stderr).toContain("proposal-1  waits for approval"), patiently)
    // The running engine may have made its attempt before this answers. That there is only one is checked at the end.
    await cli("engine", "autonomy", "proposals", "approve", "proposal-1")
    await vi.waitFor(() => expect(existsSync(seen)).toBe(true), patiently)
    first.child.kill("SIGTERM")
    await first.done

    const { workspace, claim } = await cli("task", "show", "work-1")
    expect(claim.actor).toBe("engine")
    expect(Date.parse(claim.expires_at), "it outlasts the timeout").toBeGreaterThan(Date.now() + 60 * MINUTE_MS)
    expect(git(workspace, "branch", "--show-current")).toBe("work-1-round-invoice-totals")
    const told = readFileSync(seen, "utf8")
    for (const part of [
      "work-1: Round invoice totals",
      "Criterion 0: true (ticks itself)",
      "half to even",
      "PASSED=yes",
      `\n${workspace}\n`,
      "granting exits 4",
    ])
      expect(told).toContain(part)
    expect(told).not.toContain("WITHHELD")

    put(claudePath(env, "the-session.jsonl"), [
      claude.user("working", { cwd: workspace, timestamp: isoTime(Date.now()) }),
    ])
    const second = start(["engine", "run"])
    await vi.waitFor(() => expect(second.printed.stderr).toContain("Running in"), patiently)
    writeFileSync(go, "")
    await vi.waitFor(() => expect(second.printed.stderr).toContain("attempt-1  finished"), patiently)
    expect(await cli("task", "show", "work-1")).toMatchObject({
      status: "done",
      links: [{ target: "session:the-session" }],
    })
    expect((await cli("engine", "autonomy", "attempts", "list")).attempts).toHaveLength(1)
  }, 300_000)
})
