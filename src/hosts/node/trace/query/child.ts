// A query's process, as its parent sees it. The executor cannot give it a fourth pipe, or leave it idle without
// keeping the parent up.
import { spawn } from "node:child_process"
import { readdirSync } from "node:fs"
import { Socket } from "node:net"
import { setPriority } from "node:os"
import { join } from "node:path"
import { Readable } from "node:stream"
import { MOST_ANSWER_BYTES } from "../../../../trace/sql/limits.ts"
import { linesOf } from "../../lines.ts"
import { packageRoot } from "../../machine.ts"
import { ANSWER_TOO_LARGE, OUT_OF_MEMORY, type Reply, type Request } from "./messages.ts"

export interface Child {
  readonly ask: <A>(request: Request) => Promise<A>
  /** Resolves once the process is gone. */
  readonly kill: () => Promise<unknown>
  readonly isAlive: () => boolean
  /** Whether the parent stays up for its sake. */
  readonly setInUse: (isInUse: boolean) => void
  /** Lets other processes go first, for good. */
  readonly lowerPriority: () => void
}

const LOW_PRIORITY = 5
const MOST_COMPLAINT_CHARACTERS = 2000

/** Why a process ended by itself. The system sends SIGKILL when the machine or the container has no memory left. */
const causeOfEnd = (complaint: string, ending: string): string =>
  ending === "SIGKILL" || /out of memory|bad_alloc|allocation failed/i.test(complaint)
    ? OUT_OF_MEMORY
    : `the query's process ended with ${ending}${complaint.match(/^\w*Error\b.*/m)?.map((line) => `: ${line}`) ?? ""}`

const parsed = <A>(line: string): Reply<A> | undefined => {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}

export const startChild = (): Child => {
  // Node reads extra certificates as it starts, which takes longer than a small query.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined }
  const root = packageRoot()
  const child = spawn(process.execPath, [join(root, "dist", "trace-query.cjs")], {
    cwd: root,
    env,
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    windowsHide: true,
  })
  // There are none if this process has run out of descriptors.
  const pipes = (child.stdio ?? []).filter((pipe) => pipe instanceof Socket)
  const [requests, complaints, answers] = pipes
  const killNow = () => child.kill("SIGKILL")
  process.once("exit", killNow)

  let complaint = ""
  complaints?.on("data", (text) => {
    if (complaint.length < MOST_COMPLAINT_CHARACTERS) complaint += text
  })
  // A write to a process that has ended fails, and `ended` says why.
  requests?.on("error", () => {})
  const ended = new Promise<string>((resolve) => {
    child.on("error", ({ message }) => resolve(`cannot start the query's process: ${message}`))
    child.on("close", (status, signal) => resolve(causeOfEnd(complaint, signal ?? `status ${status}`)))
  }).finally(() => process.off("exit", killNow))
  const replies = linesOf(answers ?? Readable.from([]), MOST_ANSWER_BYTES)

  const setInUse = (isInUse: boolean) => {
    for (const handle of [child, ...pipes]) handle[isInUse ? "ref" : "unref"]()
  }
  const isAlive = () => !child.killed && child.exitCode === null && child.signalCode === null

  return {
    ask: async <A>(request: Request) => {
      requests?.write(`${JSON.stringify(request)}\n`)
      const { value: line, done } = await replies.next().catch(() => ({ value: "", done: true }))
      if (line === null) throw new Error(ANSWER_TOO_LARGE)
      // A process that is killed may leave part of a line.
      const reply: Reply<A> | undefined = done ? undefined : parsed(line)
      if (!reply) throw new Error(await ended)
      if ("error" in reply) throw new Error(reply.error)
      return reply.value
    },
    kill: () => {
      killNow()
      answers?.destroy()
      return ended
    },
    isAlive,
    setInUse,
    lowerPriority: () => {
      try {
        // On Linux each thread has a priority of its own.
        const ids = process.platform === "linux" ? readdirSync(`/proc/${child.pid}/task`) : [child.pid]
        if (isAlive()) for (const id of ids) setPriority(Number(id), LOW_PRIORITY)
      } catch {
        // It has ended, or is lower already.
      }
    },
  }
}
