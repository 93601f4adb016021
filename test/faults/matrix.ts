// Every command of the real tree, against faults that ORLOP_TEST_SEED picks: a writer is killed, meets a full disk, and
// meets two of the other four; a reader meets one. ORLOP_TEST_EVERY_STEP=1 tries every fault at every moment.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { expect, it } from "vitest"
import { allCommands, Commands } from "../../dist/lib/hosts/cli/commands.js"
import { nodeCommands } from "../../dist/lib/hosts/node/operations.js"
import { canDeny, canMount, databasesIn, whileLocked } from "./machine.ts"
import { readyFor, samples } from "./samples.ts"
import { useScene } from "./scene.ts"
import { difference, stateOf, steady } from "./state.ts"

const SEED = process.env.ORLOP_TEST_SEED ?? "1"
const EVERY_STEP = process.env.ORLOP_TEST_EVERY_STEP === "1"
const PATIENT = { timeout: 900_000 }
const YEAR_MS = 365 * 86_400_000

const commands = await Effect.runPromise(Effect.provideService(allCommands, Commands, nodeCommands))

/** What each fault must be reported as: its exit code, its cause and its way out. */
const REPORTS = {
  full: [78, /disk is full.*free some/s],
  readOnly: [78, /read-only.*check its permissions/s],
  locked: [69, /locked by another process.*try again/s],
  damaged: [78, /is damaged.*(restore|delete|move|rebuild)/s],
  config: [78, /config\.json is not valid JSON; mend or delete it/],
}

const DAMAGES = [
  ["damaged databases", REPORTS.damaged, databasesIn, (bytes) => Buffer.from(bytes).fill(0x55, 4096)],
  ["databases cut short", REPORTS.damaged, databasesIn, (bytes) => bytes.subarray(0, 6000)],
  ["config cut short", REPORTS.config, (home) => [join(home, "config.json")], (bytes) => bytes.subarray(0, 20)],
]

/** Sets the scene for a sample, and runs it once with no fault. */
const prepare = async ({ machine, ids: sceneIds }, path: string, always = {}) => {
  machine.restore("scene")
  const { sample, line } = await readyFor(path, machine, sceneIds)
  machine.save("start")
  const run = async (options = {}) => {
    const { stdin, env, until } = sample
    const fault = { ...always, ...options.fault }
    const outcome = await machine.run(line, { stdin, env, until, ...options, fault })
    if (sample.after) await machine.run(sample.after)
    return outcome
  }
  // The number of steps varies with timing. Each choice has its own generator, so that this shifts no other choice.
  let choices = 0
  const random = () => Random.make(`${SEED} ${path} ${choices++}`)
  const upTo = (most: number) => Effect.runSync(random().nextIntBetween(1, most + 1))
  // A hook runs inside somebody else's agent, so it meets them all.
  const among = (count: number, all) =>
    EVERY_STEP || path === "hook" ? all : [...Effect.runSync(random().shuffle(all))].slice(0, count)
  return { sample, run, upTo, among, before: stateOf(machine), plain: await run() }
}

const said = ({ exit, stdout, stderr }) => `exit ${exit}: ${(stderr || stdout).slice(0, 600)}`

const testWriter = async (scene, path: string) => {
  const { machine } = scene
  const { sample, run, upTo, among, before, plain } = await prepare(scene, path)
  const once = stateOf(machine)
  expect(plain.exit, said(plain)).toBe(sample.exit ?? 0)
  if (!sample.idle && !sample.exit) expect(difference(before, once), "the sample must write").not.toEqual([])

  const result = async () => {
    if (!sample.judgedBy) return stateOf(machine)
    const answers = stateOf(machine).filter((line) => /\.tmp\b/.test(line))
    await sample.finishedBy?.(machine)
    for (const [line, pick = (all) => all] of sample.judgedBy.map((each) => [each].flat()))
      answers.push(steady(JSON.stringify(pick((await machine.run(`--json ${line}`)).json()))))
    return answers
  }
  const wanted = await result()
  machine.save("once")
  let twice: { exit: unknown; result: Array<string> } | undefined
  const secondRun = async () => {
    machine.restore("once")
    return { exit: (await run()).exit, result: await result() }
  }

  /** After a fault, all of the work is done, or none, or running the command again finishes it. */
  const expectWhole = async (fault: string, isAcknowledged: boolean) => {
    const left = stateOf(machine)
    if (difference(once, left).length === 0) return
    if (isAcknowledged) return expect.soft(difference(wanted, await result()), `${fault}: acknowledged`).toEqual([])
    if (difference(before, left).length === 0 && !sample.after) return
    const again = await run()
    const found = await result()
    if (again.exit === plain.exit && difference(wanted, found).length === 0) return
    twice ??= await secondRun()
    expect.soft([plain.exit, twice.exit], `${fault}, then again: ${said(again)}`).toContain(again.exit)
    if (difference(twice.result, found).length > 0)
      expect.soft(difference(wanted, found), `${fault}, then again`).toEqual([])
  }

  const expectReport = (fault: string, outcome, [exit, message]) => {
    if (path === "hook") return expect.soft([outcome.exit, outcome.stderr], fault).toEqual([0, ""])
    if (outcome.exit === plain.exit) return
    // A partial answer says what it left out, and why.
    if (outcome.exit !== 5) expect.soft(outcome.exit, `${fault}: ${said(outcome)}`).toBe(exit)
    expect.soft(outcome.exit === 5 ? outcome.stdout + outcome.stderr : outcome.stderr, fault).toMatch(message)
  }

  const meet = async (fault: string, report, faultyRun) => {
    machine.restore("start")
    const outcome = await faultyRun()
    expectReport(fault, outcome, report)
    await expectWhole(fault, outcome.exit === 0 && !sample.optional)
  }

  // The last step is the answer, just after which nothing may be lost.
  const steps = Array.from({ length: plain.steps }, (_, at) => at + 1)
  for (const kill of among(plain.steps > 2 ? 2 : 1, steps)) {
    machine.restore("start")
    const { stdout } = await run({ fault: { kill } })
    await expectWhole(`kill -9 at step ${kill} of ${plain.steps}`, stdout !== "")
  }
  for (const killAfterMs of EVERY_STEP ? [1, 2, 3, 4].map(() => plain.ms / 2 + upTo(plain.ms / 2)) : []) {
    machine.restore("start")
    const { stdout } = await run({ killAfterMs })
    await expectWhole(`kill -9 after ${killAfterMs} ms`, stdout !== "")
  }

  // A real disk fills at a page, not at a step. SQLite needs eight to open a database, so a few more move the fault in.
  const freePages = canMount ? [0, 1, 8, 10, 12, 16, 20, 32] : []
  const fillings = [
    freePages.map((pages) => [`${pages} free pages`, () => machine.withFullDisk(pages, run)]),
    steps.slice(0, -1).map((full) => [`disk full from step ${full}`, () => run({ fault: { full } })]),
  ].filter((kind) => kind.length > 0)
  for (const kind of among(1, fillings))
    for (const [fault, faultyRun] of among(1, kind)) await meet(fault, REPORTS.full, faultyRun)

  const readOnly = [
    canDeny && ["read-only home", () => machine.withReadOnlyHome(() => run({ unprivileged: true }))],
    canMount && ["read-only disk", () => machine.withReadOnlyDisk(run)],
  ].filter(Boolean)
  const meetReadOnly = async () => {
    for (const [fault, faultyRun] of among(1, readOnly)) await meet(fault, REPORTS.readOnly, faultyRun)
  }
  const meetLock = () =>
    meet("locked databases", REPORTS.locked, () => whileLocked(machine.home, () => run({ fault: { impatient: true } })))
  const meetDamage = async () => {
    for (const [fault, report, filesIn, damage] of among(1, DAMAGES)) {
      machine.restore("start")
      for (const file of filesIn(machine.home)) writeFileSync(file, damage(readFileSync(file)))
      expectReport(fault, await run(), report)
    }
  }
  const meetEarlierClock = async () => {
    machine.restore("start")
    const { exit, stdout, stderr } = await run({ fault: { clockMs: -YEAR_MS } })
    if (sample.waits) return expect.soft(stdout + stderr, "clock set back").toContain("is not valid until")
    expect.soft(exit, `clock set back: ${stderr}`).toBe(plain.exit)
    await expectWhole("clock set back", true)
  }
  for (const meetOne of among(2, [meetReadOnly, meetLock, meetDamage, meetEarlierClock])) await meetOne()
}

const testReader = async (scene, path: string, refreshes: boolean) => {
  const { machine } = scene
  const { sample, run, among, plain } = await prepare(scene, path, { stopped: true })
  expect(plain.exit, `${path} needs a sample: ${said(plain)}`).not.toBe(64)
  if (sample.args !== undefined) expect(plain.exit, said(plain)).toBe(sample.exit ?? 0)
  const faults = [
    canMount && ["full disk", () => machine.withFullDisk(0, run)],
    canMount && ["read-only disk", () => machine.withReadOnlyDisk(run)],
    canDeny && ["read-only home", () => machine.withReadOnlyHome(() => run({ unprivileged: true }))],
    ["locked databases", () => whileLocked(machine.home, () => run({ fault: { impatient: true } }))],
  ].filter(Boolean)
  for (const [fault, faultyRun] of among(1, faults)) {
    machine.restore("start")
    const outcome = await faultyRun()
    // The scene has an unread transcript, so an answer from the corpus says that it is stale.
    if (refreshes && outcome.exit === 5) {
      expect.soft(outcome.stdout + outcome.stderr, fault).toMatch(/stale.*(disk is full|read-only|locked by another)/s)
      continue
    }
    expect.soft(outcome.exit, `${fault}: ${said(outcome)}`).toBe(sample.diagnoses ? 5 : plain.exit)
    if (sample.diagnoses) expect.soft(outcome.stdout, fault).toMatch(/disk is full|read-only|locked by another/)
    else expect.soft(steady(outcome.stdout), fault).toBe(steady(plain.stdout))
  }
}

/** The commands are dealt to as many files as there are workers. */
export const matrix = (hand: number, hands: number) => {
  const scene = useScene()
  if (hand === 0)
    it("every sample is of a command", () =>
      expect(commands.map(({ path }) => path)).toEqual(expect.arrayContaining(Object.keys(samples))))
  for (const { path, effect, cli } of commands.filter((_, at) => at % hands === hand)) {
    if (effect === "reads" && !samples[path]?.writes)
      it(`${path} still answers`, PATIENT, () => testReader(scene, path, cli?.negatable?.includes("refresh")))
    else {
      it(`${path} loses nothing, and says what is wrong`, PATIENT, () => {
        expect(samples, `add a sample of ${path} to samples.ts`).toHaveProperty([path])
        return testWriter(scene, path)
      })
    }
  }
}
