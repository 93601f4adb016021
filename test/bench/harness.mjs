import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"

export const root = resolve(import.meta.dirname, "../..")
export const shared = process.env.ORLOP_BENCH_SHARED ?? join(root, "../shared")

const scratchFolders = []
process.once("exit", () => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true })
})

/** A scratch machine, removed on exit. Orlop and its peers see nothing else of this one. */
export const machine = (extraEnv = {}) => {
  const folder = mkdtempSync(join(tmpdir(), "orlop-bench-"))
  scratchFolders.push(folder)
  const env = { PATH: process.env.PATH, TZ: "UTC" }
  for (const name of ["HOME", "ORLOP_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]) {
    env[name] = join(folder, name.toLowerCase())
    mkdirSync(env[name])
  }
  return { folder, cwd: env.HOME, env: { ...env, ...extraEnv } }
}

export const node = (...args) => [process.execPath, ...args]
export const orlop = (...args) => node(join(root, "dist/orlop.cjs"), ...args)
export const bareNode = node("-e", "0")

/** Runs a command that must succeed, and times it. */
export const run = ({ cwd, env }, [program, ...args], input) => {
  const started = performance.now()
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, input, encoding: "utf8", maxBuffer: 2 ** 30 })
  if (status !== 0) throw new Error(`${args.join(" ")} exited ${status}: ${stderr}`)
  return { ms: performance.now() - started, stdout }
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]

/** Median milliseconds of each command. They take turns, so that a busy moment slows them alike. */
export const race = (place, commands, rounds = 21) => {
  for (const command of commands) run(place, command)
  const times = Array.from({ length: rounds }, () => commands.map((command) => run(place, command).ms))
  return commands.map((_, at) => median(times.map((round) => round[at])))
}

/** One run of a Node program, with its peak resident memory in MB. */
export const runWithMemory = (place, [program, ...args]) => {
  const report = join(place.folder, "peak")
  const probe = join(import.meta.dirname, "peak-memory.cjs")
  const result = run({ ...place, env: { ...place.env, PEAK_REPORT: report } }, [program, "-r", probe, ...args])
  return { ...result, megabytes: Number(readFileSync(report, "utf8")) }
}

/** The folder of a peer from npm, installed outside the project on first use. */
export const peer = (name, version) => {
  const prefix = join(tmpdir(), "orlop-bench-peers", `${name}-${version}`)
  const folder = join(prefix, "node_modules", name)
  if (!existsSync(folder))
    run({ cwd: tmpdir(), env: process.env }, [
      "npm",
      "install",
      "--ignore-scripts",
      "--prefix",
      prefix,
      `${name}@${version}`,
    ])
  return folder
}

/** Prints one figure. With a limit, a miss is marked and fails the run. */
export const report = (label, value, { unit = "x", atMost, atLeast, note = "" } = {}) => {
  const missed = value > (atMost ?? Number.POSITIVE_INFINITY) || value < (atLeast ?? Number.NEGATIVE_INFINITY)
  const digits = (figure) => Number(figure.toPrecision(3))
  const target = atMost !== undefined ? `<= ${digits(atMost)}` : atLeast !== undefined ? `>= ${digits(atLeast)}` : ""
  if (missed) process.exitCode = 1
  console.log(
    `${label.padEnd(58)} ${`${digits(value)} ${unit}`.padStart(12)}  ${target.padEnd(9)} ${missed ? "MISSED" : "      "} ${note}`.trimEnd(),
  )
}
