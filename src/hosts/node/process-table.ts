// The machine's processes, from `/proc` on Linux and from `ps` elsewhere.
import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Process, ProcessTable } from "../../trace/mod.ts"
import { sessionOfProcess } from "./noted-sessions.ts"

/** Linux reports times in hundredths of a second, whatever its own clock. */
const TICK_MS = 10

interface Listed extends Process {
  /** As `harness/hooks/ancestors.ts` names it. */
  readonly key: string
  readonly words: () => ReadonlyArray<string>
}

interface System extends Pick<ProcessTable, "domain"> {
  readonly all: ReadonlyArray<Listed>
  readonly folderOf: (pid: number) => string | undefined
  readonly lockedBy: (path: string) => number | null | undefined
}

/** A process may end, or belong to someone else, at any step. */
const attempt = <A>(read: () => A): A | undefined => Option.getOrUndefined(Option.liftThrowable(read)())

const textAt = (path: string): string | undefined => attempt(() => readFileSync(path, "utf8"))

const inProc = (id: string, bootedAt: number): ReadonlyArray<Listed> => {
  // The fields after the program's name, which may hold spaces.
  const [, name = "", rest = ""] = /^\d+ \((.*)\) (.*)$/s.exec(textAt(`/proc/${id}/stat`) ?? "") ?? []
  const fields = rest.split(" ")
  const [state, parent, startTicks] = [fields[0], Number(fields[1]), fields[19]]
  if (startTicks === undefined || state === "Z") return []
  const isMine = () => attempt(() => statSync(`/proc/${id}`).uid) === process.getuid?.()
  const words = () => (isMine() ? (textAt(`/proc/${id}/cmdline`) ?? name).split("\0").filter(Boolean) : [])
  const startedAt = bootedAt + Number(startTicks) * TICK_MS
  return [{ pid: Number(id), parent, startedAt, startTicks, key: `${id}-${startTicks}`, words }]
}

const linux = (): System | undefined => {
  // Codex's sandbox shows only the processes inside it.
  if (/^(?:bwrap|codex)/.test(textAt("/proc/1/comm") ?? "")) return undefined
  const bootedAt = Date.now() - Number.parseFloat(readFileSync("/proc/uptime", "utf8")) * 1000
  return {
    all: readdirSync("/proc").flatMap((id) => (/^\d+$/.test(id) ? inProc(id, bootedAt) : [])),
    domain: [textAt("/etc/machine-id")?.trim(), attempt(() => readlinkSync("/proc/self/ns/pid"))].flatMap(
      (each) => each || [],
    ),
    folderOf: (pid) => attempt(() => readlinkSync(`/proc/${pid}/cwd`))?.replace(/ \(deleted\)$/, ""),
    lockedBy: (path) => {
      const [locks, inode] = [textAt("/proc/locks"), attempt(() => statSync(path, { bigint: true }).ino)]
      if (locks === undefined || inode === undefined) return undefined
      // Some file systems give `stat` another device than they give locks, so only the inode is compared.
      const holder = new RegExp(`^\\d+: FLOCK .* (\\d+) \\w+:\\w+:${inode} `, "m").exec(locks)?.[1]
      return holder === undefined ? null : Number(holder)
    },
  }
}

/** Reads what `ps -o pid=,ppid=,lstart=,command=` prints, in UTC. */
export const inListing = (listing: string): ReadonlyArray<Listed> =>
  Array.from(listing.matchAll(/^ *(\d+) +(\d+) +(.{24}) +(.*)$/gm), ([, pid, parent, started = "", line = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    startedAt: Date.parse(`${started} UTC`),
    key: `${pid}-${started.replace(/\W/g, "")}`,
    words: () => line.split(" "),
  }))

/** The `Shell` keeps only the end of a long output. */
const printedBy = (program: string, ...args: ReadonlyArray<string>): string =>
  execFileSync(program, args, {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
    stdio: ["ignore", "pipe", "ignore"],
    maxBuffer: 64_000_000,
    timeout: 1000,
  })

const otherUnix = (): System => ({
  all: inListing(printedBy("/bin/ps", "-x", "-ww", "-o", "pid=,ppid=,lstart=,command=")),
  domain: [],
  folderOf: (pid) =>
    attempt(() => /^n(.+)$/m.exec(printedBy("/usr/sbin/lsof", "-a", "-p", `${pid}`, "-d", "cwd", "-Fn"))?.[1]),
  lockedBy: () => undefined,
})

const RUNTIME = /(?:^|\/)(?:node(?:js)?|bun)$/

/** The arguments that a command line gives to a program, which may be a script. Nothing if it runs another. */
export const argsTo = (program: string, words: ReadonlyArray<string>): string | undefined => {
  const at = RUNTIME.test(words[0] ?? "") ? words.findIndex((word, index) => index > 0 && !word.startsWith("-")) : 0
  const isIt = new RegExp(
    `(?:^|/)\\.?${program}(?:-cli|-wrapped)?(?:\\.(?:exe|m?js))?$|/${program}-(?:cli|code)\\b.*\\.js$`,
  )
  return isIt.test(words[at] ?? "") ? words.slice(at + 1).join(" ") : undefined
}

export const processTable = (home: string): ProcessTable | undefined => {
  const system = process.platform === "win32" ? undefined : attempt(process.platform === "linux" ? linux : otherUnix)
  if (!system) return undefined
  const { all, domain, folderOf, lockedBy } = system
  const running = (program: string) =>
    all.flatMap(({ key, words, ...each }) => {
      const args = argsTo(program, words())
      if (args === undefined) return []
      return [
        {
          ...each,
          args,
          folder: folderOf(each.pid) ?? null,
          noted: attempt(() => sessionOfProcess(home, program, key)),
        },
      ]
    })
  return {
    all,
    domain,
    running: (program) => Effect.sync(() => running(program)),
    lockedBy: (path) => Effect.sync(() => lockedBy(path)),
  }
}
