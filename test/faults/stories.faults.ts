// Faults that take more than one command to show, and the ways out that the messages give.
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { beforeEach, describe, expect, it } from "vitest"
import { claude, claudePath, put } from "../trace/fixtures.ts"
import { canDeny, canMount, whileLocked } from "./machine.ts"
import { useScene, WAREHOUSE } from "./scene.ts"

const scene = useScene()
beforeEach(() => scene.machine.restore("scene"))

const run = (line, options?) => scene.machine.run(line, options)
const orlop = (line, options?) => scene.machine.orlop(line, options)
const inHome = (...names) => join(scene.machine.home, ...names)
const titles = async () => (await orlop("task list")).tasks.map(({ title }) => title)
const STEPS = "trace query 'select count(*) as steps, md5(string_agg(message order by uuid)) as text from steps'"
const START = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one" })

// The matrix leaves out what these two say that this machine cannot do.
it.skipIf(!canMount)("this machine can fill a small disk", async () => {
  const write = () => writeFileSync(inHome("more"), "more")
  await expect(scene.machine.withFullDisk(0, write)).rejects.toThrow("ENOSPC")
})

it.skipIf(!canDeny)("this machine can deny a write", async () => {
  expect((await scene.machine.withReadOnlyHome(() => run("task add One", { unprivileged: true }))).exit).toBe(78)
})

it("a write waits for a lock that is let go", async () => {
  const { printed, done } = await whileLocked(inHome(), async () => {
    const started = scene.machine.start("task add Patient --verbose")
    while (!started.printed.stderr.includes("opening") && started.child.exitCode === null) await setTimeout(20)
    await setTimeout(300)
    return started
  })
  expect([(await done).exit, printed.stdout]).toEqual([0, expect.stringContaining("Patient")])
})

it("a fix is told although the store is locked, so that this cannot be noted", async () => {
  const line = "graph nudge --event test_failed --session one --query 'connect ECONNREFUSED'"
  expect(await whileLocked(inHome(), () => run(line, { fault: { impatient: true } }))).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("Start the database"),
  })
})

describe("a first run", () => {
  const firstRuns = ["task add One", "digest", "config set task.require_review true", "setup --agent claude"]

  it.skipIf(!canMount).each(firstRuns)("of %s on a full disk leaves nothing in the way", async (line) => {
    for (const pages of [0, 12]) {
      scene.machine.restore("scene")
      rmSync(inHome(), { recursive: true })
      const { exit, stderr } = await scene.machine.withFullDisk(pages, () => run(line))
      // Where not even a catalog can be begun, a report answers from nothing and says that it is stale.
      const refusal = [line === "digest" && pages === 0 ? 5 : 78, expect.stringContaining("the disk is full")]
      if (exit !== 0) expect([exit, stderr]).toEqual(refusal)
      await orlop(line)
    }
  })

  it.each(firstRuns)("of %s that is killed leaves nothing in the way", async (line) => {
    for (const kill of [2, 3]) {
      scene.machine.restore("scene")
      rmSync(inHome(), { recursive: true })
      expect((await run(line, { fault: { kill } })).exit).toBe("SIGKILL")
      await orlop(line)
    }
  })

  it.skipIf(!canMount)("that only reads finds an empty store on a read-only disk", async () => {
    rmSync(inHome(), { recursive: true })
    expect(await scene.machine.withReadOnlyDisk(titles)).toEqual([])
  })
})

it("a setup that is killed while it edits an agent's files can still be undone", async () => {
  const settings = join(scene.machine.env.CLAUDE_CONFIG_DIR, "settings.json")
  const text = '{\r\n\t"model": "sonnet"\r\n}'
  for (const kill of ["settings.json", "orlop-memory/references"]) {
    scene.machine.restore("scene")
    writeFileSync(settings, text)
    expect((await run("setup --agent claude", { fault: { kill } })).exit).toBe("SIGKILL")
    await orlop("setup --agent claude")
    await orlop("setup --agent claude --remove")
    expect(readFileSync(settings, "utf8")).toBe(text)
    expect(readdirSync(scene.machine.env.CLAUDE_CONFIG_DIR)).toEqual(["projects", "settings.json"])
  }
})

describe("a home that cannot be written", () => {
  it.skipIf(!canMount)("still shows a write that a crash left in the log", async () => {
    const { stdout } = await run("task add Acknowledged", { fault: { kill: "the answer" } })
    expect(stdout).toContain("added")
    expect(await scene.machine.withFullDisk(0, titles)).toContain("Acknowledged")
    expect(await scene.machine.withReadOnlyDisk(titles)).toContain("Acknowledged")
  })

  it.skipIf(!canMount)("can be backed up to another disk, and gives a digest of what it has", async () => {
    const file = join(scene.machine.env.TMPDIR, "rescue.tgz")
    for (const meet of [(body) => scene.machine.withFullDisk(0, body), scene.machine.withReadOnlyDisk]) {
      expect(await meet(() => orlop(`backup ${file} --overwrite`))).toMatchObject({ sessions: 8 })
      expect(await meet(() => orlop("digest --no-refresh"))).toMatchObject({ refreshed: false, sample: false })
    }
  })

  it.skipIf(!canMount)("answers from what it has, and says when that is stale", async () => {
    await orlop("trace materialize")
    const { total } = await orlop("trace usage")
    const limits = [(body) => scene.machine.withFullDisk(0, body), scene.machine.withReadOnlyDisk]
    for (const meet of limits) expect(await meet(() => orlop("trace usage"))).toMatchObject({ total })
    const search = () => orlop("trace search the --mode lexical -k 1000")
    const places = (hits) => hits.map(({ session_id, step_id }) => `${session_id} ${step_id}`).sort()
    const found = [await limits[0](search), await limits[1](search), await search()].map(places)
    expect(found).toEqual([found[2], found[2], expect.arrayContaining([expect.stringMatching(/^7ceafd8b/)])])
    put(claudePath(scene.machine.env, "later.jsonl"), [claude.user("Go on"), claude.assistant("msg_later", "Done.")])
    for (const meet of limits) {
      const { exit, stdout } = await meet(() => run("trace usage --json"))
      expect([exit, JSON.parse(stdout)]).toMatchObject([5, { total, not_read: [expect.stringContaining("stale")] }])
    }
  })

  it.skipIf(!canDeny)("nor read does not pass for an empty one", async () => {
    scene.machine.shell("chmod 0 disk/orlop")
    const outcomes = [
      await run("task list", { unprivileged: true }),
      await run("hook claude", { stdin: START, unprivileged: true }),
    ]
    scene.machine.shell("chmod 700 disk/orlop")
    expect(outcomes).toMatchObject([{ exit: 78 }, { exit: 0, stdout: "", stderr: "" }])
  })
})

describe("damage", () => {
  const refusal = async (line) => {
    const { exit, json } = await run(`--json ${line}`)
    expect(exit).toBe(78)
    return json()
  }

  it("to the store is mended by moving it away and restoring a backup", async () => {
    const before = await titles()
    await orlop("backup saved.tgz")
    truncateSync(inHome("orlop.db"), 6000)
    expect((await refusal("restore saved.tgz --force -m Damaged")).message).toContain("move it away")
    rmSync(inHome("orlop.db"))
    await orlop("restore saved.tgz")
    expect(await titles()).toEqual(before)
  })

  it.each([
    ["search.db", "trace/search.db", "trace search database --mode lexical"],
    ["locks/writer", "trace/locks/writer", "trace materialize"],
  ])("to %s is mended by removing what the message names", async (file, removed, line) => {
    await orlop("trace materialize")
    const before = await orlop(STEPS)
    writeFileSync(inHome("trace", file), "not a database ".repeat(100))
    expect((await refusal(line)).message).toContain(`${inHome(removed)} `)
    rmSync(inHome(removed), { recursive: true })
    await orlop("trace materialize")
    await orlop(line)
    expect(await orlop(STEPS)).toEqual(before)
  })

  it.each([
    ["cut short", (file) => truncateSync(file, 3000)],
    ["overwritten", (file) => writeFileSync(file, readFileSync(file).fill(0x55, 4, 3000))],
    ["deleted", (file) => rmSync(file)],
  ])("that leaves the corpus's files %s is named by each reader, with a hint that mends it", async (_, damage) => {
    await orlop("trace materialize")
    const before = await orlop(STEPS)
    for (const name of readdirSync(inHome("trace/segments")))
      if (name.startsWith("1-0.")) damage(inHome("trace/segments", name))
    for (const line of [STEPS, "trace show 5f066051", "trace embed --all", "trace publish published", "digest"])
      expect(await refusal(line), line).toMatchObject({
        error: "corpus_damaged",
        hint: "orlop trace materialize --force",
      })
    await orlop("trace materialize --force")
    expect(await orlop(STEPS)).toEqual(before)
  })

  it("to the code cache does not reach an agent through its hook", async () => {
    // Under flags of its own, Node cannot use the cache that was shipped.
    const options = { env: { NODE_OPTIONS: "--max-old-space-size=999" }, stdin: START }
    await run("prime", options)
    for (const name of readdirSync(inHome("code-cache"))) {
      const bytes = readFileSync(inHome("code-cache", name))
      writeFileSync(inHome("code-cache", name), bytes.fill(0x55, bytes.length >> 2, bytes.length >> 1))
    }
    expect(await run("hook claude", options)).toMatchObject({ exit: 0, stdout: expect.stringContaining("shop-3") })
  })
})

describe("a rebuild of the catalog that is killed at any step is finished by the next pass", () => {
  const SESSIONS = "select session_id, step_count, (select sum(completion_tokens) from steps) as output"
  const TEXT = "select md5(string_agg(message order by session_id, step_id)) from steps"
  const remove = (...names) => {
    for (const name of names) rmSync(inHome("trace", name))
  }

  it.each([
    ["when it is gone", () => remove("catalog.db"), ", total_cost_usd, cwd"],
    ["when it is damaged", () => truncateSync(inHome("trace/catalog.db"), 6000), ", total_cost_usd, cwd"],
    ["when its spare is gone too", () => remove("catalog.db", "segments/contents.sqlite"), ""],
  ])(
    "%s",
    async (_, lose, columns) => {
      const contents = () =>
        orlop(`trace query --no-refresh '${SESSIONS}${columns}, (${TEXT}) from sessions order by 1'`)
      await orlop("trace materialize")
      const before = await contents()
      // The corpus is now the only copy of this one.
      scene.machine.shell("rm disk/claude/projects/*/5f066051*")
      await orlop("trace materialize")
      lose()
      scene.machine.save("lost")

      // The number of steps may differ between runs, so this goes on until a run outlives its kill.
      let kill = 0
      for (let exit = "SIGKILL"; exit === "SIGKILL"; ) {
        scene.machine.restore("lost")
        exit = (await run("trace materialize", { fault: { kill: ++kill } })).exit
        expect([0, "SIGKILL"], `step ${kill}`).toContain(exit)
        await orlop("trace materialize")
        expect(await contents(), `step ${kill}`).toEqual(before)
        const { checks } = (await run("doctor --json")).json()
        expect(
          checks.find(({ name }) => name === "corpus"),
          `step ${kill}`,
        ).toMatchObject({ status: "ok" })
      }
      expect(kill).toBeGreaterThan(5)
    },
    900_000,
  )
})

describe("with the clock set back a month", () => {
  const back = { fault: { clockMs: -30 * 86_400_000 } }

  it("the log keeps its order, ids go on, and a cursor misses nothing", async () => {
    await orlop("task inbox --as bo --ack 5")
    const before = (await orlop("task log")).events
    expect(await orlop("task add Refunds", back)).toMatchObject({ id: "shop-4" })
    await orlop("task note shop-4 'For @bo'", back)
    const { events } = await orlop("task log", back)
    expect(events.slice(0, -2)).toEqual(before)
    expect((await orlop(`task log --since ${before.at(-1).seq}`, back)).events).toEqual(events.slice(-2))
    expect((await orlop("task inbox --as bo", back)).total).toBe(1)
  })

  it("a claim does not last a month longer, its holder's next write renews it, and the last edit wins", async () => {
    expect((await orlop("task board", back)).stale_claims).toMatchObject([{ id: "shop-1" }])
    await orlop("task edit shop-1 --title Later --as ada", back)
    expect((await run("task claim shop-1 --as bo", back)).exit).toBe(2)
    expect(await titles()).toContain("Later")
  })

  it("memory recorded since is still found, and can be replaced and retracted", async () => {
    const found = async (options?) => (await run("resolve 'connect ECONNREFUSED'", options)).stdout
    expect(await found(back)).toContain("Start the database")
    const fix = await orlop("record --type fix --summary 'Open the port' --symptom 'connect ECONNREFUSED'", back)
    await orlop(`graph retract ${scene.ids.CLAIM} -m Wrong`, back)
    for (const options of [back, {}]) {
      expect(await found(options)).toContain("Open the port")
      const { claims } = await orlop("graph export -", options)
      const ended = (key) => claims.find(({ claim_key }) => claim_key === key).invalid_at !== null
      expect([scene.ids.CLAIM, fix.claim_keys[0]].map(ended)).toEqual([true, false])
    }
  })

  it("a pass reads what a transcript gained, whatever its date", async () => {
    await orlop("trace materialize")
    const [{ steps }] = await orlop(STEPS)
    const line = {
      type: "user",
      uuid: "late",
      timestamp: "2026-03-01T00:00:00Z",
      message: { role: "user", content: "More" },
    }
    scene.machine.shell(
      'file=$(ls disk/claude/projects/*/5f066051*); echo "$1" >> $file; touch -t 200101010000 $file',
      JSON.stringify(line),
    )
    expect(await orlop("trace materialize", back)).toMatchObject({ materialized: 1 })
    expect(await orlop(STEPS, back)).toMatchObject([{ steps: steps + 1 }])
  })

  it("the engine waits with a grant from the future, says so, and acts on a new one", async () => {
    await orlop("engine autonomy mode delegated")
    await orlop("engine world observe")
    expect((await run("engine run --once", back)).stdout).toContain("is not valid until")
    await orlop("engine goals abandon goal-1", back)
    await orlop(
      `engine setup ${WAREHOUSE} --template warehouse.reserve-minimum --params {"minimum_count":4} --activate`,
      back,
    )
    expect((await orlop("engine run --once", back)).goals).toMatchObject([{ state: "monitoring" }])
  })
})
