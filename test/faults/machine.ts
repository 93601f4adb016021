// A scratch machine for the built binary that can be put back as it was, filled up and made read-only.

import { execFileSync, spawn, spawnSync } from "node:child_process"
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import Sqlite from "better-sqlite3"
import { scratchEnv } from "../support/binary.ts"
import { root } from "../support/data.ts"

/** Root obeys permission bits like anyone else once it gives these up. */
export const UNPRIVILEGED =
  process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"] : ["env"]

export const canMount = process.env.ORLOP_TEST_MOUNTS === "1"
export const canDeny = spawnSync(UNPRIVILEGED[0], [...UNPRIVILEGED.slice(1), "true"]).status === 0

const ROOMY = "size=256m"
const PAGE_BYTES = 4096

/** Under a mapped root, the disk's present options name an owner that cannot be given again. */
const remount = (option: string) => `mount --options-mode ignore -o remount,${option} disk`

export const words = (line: string) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""))

export const databasesIn = (home: string) =>
  readdirSync(home, { recursive: true })
    .filter((name) => name.endsWith(".db"))
    .map((name) => join(home, name))

export const whileLocked = async (home: string, body) => {
  const holders = databasesIn(home).map((file) => new Sqlite(file).exec("begin immediate"))
  try {
    return await body()
  } finally {
    for (const holder of holders) holder.close()
  }
}

/** With `isPlain`, commands run as a user's do: on the real clock, and with no fault. */
export const makeMachine = ({ isPlain = false } = {}) => {
  const outer = realpathSync(mkdtempSync(join(tmpdir(), "orlop-faults-")))
  const folder = join(outer, "disk")
  const shell = (script: string, ...args) =>
    execFileSync("sh", ["-ec", script, "sh", ...args], { cwd: outer, env: { PATH: process.env.PATH } })
  mkdirSync(folder)
  if (canMount) shell(`mount -t tmpfs -o ${ROOMY} tmpfs disk`)
  const env = { ...scratchEnv(folder), TMPDIR: join(outer, "tmp") }
  const cwd = join(folder, "shop")
  for (const made of [cwd, env.HOME, env.TMPDIR]) mkdirSync(made)

  // Each run starts a minute after the last, however long a test takes, so that nothing expires by chance.
  let now = Date.parse("2026-04-01T09:00:00Z")
  const saved = new Map<string, number>()

  /** `fault.clockMs` shifts its clock. A command that stays up is asked to stop once it has printed `until`. */
  const start = (line: string, { stdin = "", until, fault = {}, unprivileged, killAfterMs, ...options } = {}) => {
    now += 60_000
    const count = join(outer, "steps")
    rmSync(count, { force: true })
    const injected = JSON.stringify({ ...fault, at: now + (fault.clockMs ?? 0), count })
    const bin = isPlain ? [join(root, "dist/orlop.cjs")] : [join(import.meta.dirname, "faulty.cjs"), injected]
    const [program, ...args] = [...(unprivileged ? UNPRIVILEGED : []), process.execPath, ...bin, ...words(line)]
    const began = performance.now()
    const child = spawn(program, args, { cwd, env: { ...env, ...options.env } })
    const timer = setTimeout(() => child.kill("SIGKILL"), killAfterMs ?? 300_000)
    const printed = { stdout: "", stderr: "" }
    let isUp = false
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        printed[name] += text
        if (isUp || !until?.test(printed[name])) return
        isUp = true
        child.kill("SIGTERM")
      })
    }
    child.stdin.on("error", () => {}).end(stdin)
    const done = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        clearTimeout(timer)
        resolve({
          exit: isUp && (code === 143 || signal === "SIGTERM") ? 0 : (code ?? signal),
          ...printed,
          ms: performance.now() - began,
          steps: existsSync(count) ? Number(readFileSync(count, "utf8")) : 0,
          json: () => JSON.parse(printed.stdout || printed.stderr),
        })
      })
    })
    return { child, printed, done }
  }
  const run = (line: string, options?) => start(line, options).done

  /** For setting the scene: the command must work, and gives its JSON. */
  const orlop = async (line: string, options?) => {
    const { exit, stderr, json } = await run(`--json ${line}`, options)
    if (exit !== 0) throw new Error(`${line} exited ${exit}: ${stderr}`)
    return json()
  }

  const during = async (begin: string, end: string, body) => {
    shell(begin)
    try {
      return await body()
    } finally {
      shell(end)
    }
  }

  return {
    folder,
    home: env.ORLOP_HOME,
    cwd,
    env,
    start,
    run,
    orlop,
    shell,
    write: (file: string, content) =>
      writeFileSync(join(cwd, file), typeof content === "string" ? content : JSON.stringify(content)),
    save: (name: string) => {
      shell('rm -rf "saved-$1"; cp -a disk "saved-$1"', name)
      saved.set(name, now)
    },
    restore: (name: string) => {
      // Orlop knows a repository by its git directory's inode, so that folder stays.
      shell("find disk -mindepth 1 ! -path disk/shop ! -path disk/shop/.git -prune -exec rm -rf {} +")
      shell('cp -a "saved-$1"/. disk', name)
      now = saved.get(name)
    },
    withFullDisk: (freePages: number, body) => {
      const { blocks, bfree } = statfsSync(folder)
      const size = (blocks - bfree + freePages) * PAGE_BYTES
      return during(remount(`size=${size}`), remount(ROOMY), body)
    },
    withReadOnlyDisk: (body) => during(remount("ro"), remount("rw"), body),
    /** Run the command `unprivileged`. */
    withReadOnlyHome: (body) => during("chmod -R a-w disk/orlop", "chmod -R u+w disk/orlop", body),
    remove: () => {
      if (canMount) shell("umount -l disk")
      rmSync(outer, { recursive: true, force: true })
    },
  }
}
