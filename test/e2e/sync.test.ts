import { execFileSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { sandbox } from "../support/binary.ts"
import { git } from "../support/git.ts"
import { bareRemote, script, sharedIn } from "../team/clones.ts"

const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()

const joined = async (remote) => {
  const machine = sandbox()
  const cwd = join(machine.cwd, "shop")
  git(machine.cwd, "clone", remote.path, cwd)
  const run = (line: string, env = {}) => machine.run([...line.split(" "), "--json"], { cwd, env })
  const ok = async (line: string) => {
    const { exitCode, json, stderr } = await run(line)
    expect(exitCode, `${line}: ${stderr}`).toBe(0)
    return json()
  }
  /** The variables under which a script stands in for git. */
  const withGit = (text: string) => {
    script(join(machine.folder, "bin/git"), text)
    return { PATH: `${join(machine.folder, "bin")}:${machine.env.PATH}` }
  }
  await ok("sync init --yes")
  const shared = async () => sharedIn((await ok("task export")).export, await ok("graph export -"))
  return { ...machine, cwd, run, ok, withGit, shared }
}

const clones = async (count: number) => {
  const remote = bareRemote(sandbox().folder)
  // They join at once too, so the first push is a race of its own.
  return { remote, all: await Promise.all(Array.from({ length: count }, () => joined(remote))) }
}

it("16 processes on four clones race for one task, and one wins", async () => {
  const { all } = await clones(4)
  const made = await Promise.all(all.map(({ ok }) => ok("task add Own")))
  expect(new Set(made.map(({ id }) => id)).size).toBe(4)
  const { id } = made[0]
  await all[0].ok("sync")
  // Each name is used on every clone.
  const racers = all.flatMap((clone) => ["a", "b", "c", "d"].map((name) => ({ clone, name })))
  const results = await Promise.all(racers.map(({ clone, name }) => clone.run(`task claim ${id} --as ${name}`)))
  expect(results.map(({ exitCode, json }) => (exitCode === 0 ? "won" : json().error)).sort()).toEqual([
    ...Array(15).fill("claimed"),
    "won",
  ])
  const { name } = racers[results.findIndex(({ exitCode }) => exitCode === 0)]
  for (const { ok } of all) {
    expect((await ok(`task show ${id}`)).claim.actor).toBe(name)
    expect((await ok(`task log ${id}`)).events.filter(({ type }) => type === "transitioned")).toHaveLength(1)
  }
})

it("a kill before or after any call of git loses nothing, and leaves no claim that the remote lacks", async () => {
  const { remote, all } = await clones(2)
  const [ada, bo] = all
  const calls = join(ada.folder, "calls")
  /** Each call is two moments: before git runs, and after. */
  const killedAt = (moment: number) => {
    writeFileSync(calls, "0")
    const step = `n=$(($(cat ${calls}) + 1)); echo $n > ${calls}; [ $n = ${moment} ] && { kill -9 $PPID; exit 1; }`
    return ada.withGit(`${step}\n${realGit} "$@"; status=$?\n${step}\nexit $status`)
  }
  const notes = []
  for (let moment = 1, isOver = false; !isOver; moment++) {
    const { id } = await bo.ok("task add Work")
    await bo.ok("sync")
    await ada.ok(`record --type workflow --summary moment${moment}`)
    notes.push(`moment${moment}`)
    isOver = (await ada.run(`task claim ${id} --as ada`, killedAt(moment))).exitCode === 0
    const holders = [(await bo.run(`task claim ${id} --as bo`)).exitCode === 0 ? "bo" : "ada"]
    await ada.ok("sync")
    const { events } = await ada.ok(`task log ${id}`)
    expect(
      events.flatMap(({ data }) => data.new.claim?.actor ?? []),
      `at moment ${moment}`,
    ).toEqual(holders)
  }
  expect(notes.length).toBeGreaterThan(12)
  await bo.ok("sync")
  const held = await bo.shared()
  expect(held).toEqual(await ada.shared())
  expect(held.claims.map(({ description }) => description).sort()).toEqual(notes.sort())

  // The remote has taken the rewritten history, and the clone dies before it knows so.
  await ada.ok(`graph forget ${(await ada.ok("graph export -")).claims[0].claim_key} --force -m private`)
  const dying = ada.withGit(`${realGit} "$@"; status=$?; [ "$2" = push ] && kill -9 $PPID; exit $status`)
  expect((await ada.run("sync", dying)).exitCode).toBeNull()
  const head = remote.head()
  for (const { ok } of all) await ok("sync")
  expect([remote.head(), (await bo.shared()).claims.length]).toEqual([head, notes.length - 1])
  expect(await bo.shared()).toEqual(await ada.shared())
})

it("prime answers though the remote never does, and git is given no way to ask anything", async () => {
  const [ada] = (await clones(1)).all
  const seen = join(ada.folder, "seen")
  const stuck = ada.withGit(
    `[ "$2" = fetch ] && { echo "$GIT_TERMINAL_PROMPT" > ${seen}; exec sleep 600; }; exec ${realGit} "$@"`,
  )
  const later = join(ada.folder, "later.cjs")
  writeFileSync(later, "const { now } = Date; Date.now = () => now() + 3_600_000")
  const { exitCode, stdout, stderr } = await ada.start(["prime"], {
    cwd: ada.cwd,
    env: { ...stuck, NODE_OPTIONS: `--require ${later}` },
  }).done
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("the remote was too slow")])
  expect(stdout).toContain("Nothing is ready")
  expect(readFileSync(seen, "utf8")).toBe("0\n")
})

it("the daemon sends and receives with nobody asking", async () => {
  const [ada, bo] = (await clones(2)).all
  await ada.ok("task add Unsent")
  await bo.ok("task add Sent")
  await bo.ok("sync")
  const later = join(ada.folder, "later.cjs")
  writeFileSync(later, "const { now } = Date; Date.now = () => now() + 3_600_000")
  ada.start(["daemon", "run", "--port", "0"], { cwd: ada.folder, env: { NODE_OPTIONS: `--require ${later}` } })
  await vi.waitFor(async () => expect((await ada.ok("status")).sync.unsent.tasks).toBe(0), {
    timeout: 90_000,
    interval: 300,
  })
  await bo.ok("sync")
  expect((await bo.shared()).tasks).toHaveLength(2)
  expect(await ada.shared()).toEqual(await bo.shared())
})
