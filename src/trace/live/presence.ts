// Gathers what one agent has left on this machine about its open sessions.
import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import {
  exists,
  isInFolder,
  Machine,
  namesInFolder,
  objectOf,
  parseJson,
  resolvePath,
  textOfFile,
  unique,
} from "../../platform/mod.ts"
import type { Agent } from "../convert/agent.ts"
import type { Register, Running } from "../convert/running.ts"
import { byEntry, byProcesses, ENDED, mayHold, type Placed, type Presence, UNKNOWN } from "../rules/presence.ts"
import type { ProcessTable } from "./processes.ts"

type Files = FileSystem | Path | Machine

const byLock = (pid: number | null | undefined): Presence =>
  pid === undefined ? UNKNOWN : pid === null ? ENDED : { is: "open", pid }

const readRegister = Effect.fnUntraced(function* (root: string, register: Register, table: ProcessTable | undefined) {
  const { join } = yield* Path
  const found: Array<readonly [session: string, presence: Presence]> = []
  for (const name of yield* namesInFolder(join(root, register.folder))) {
    if (!register.names.test(name)) continue
    const file = join(root, register.folder, name)
    const entry = register.entryOf(name, register.isLocked ? {} : objectOf(parseJson(yield* textOfFile(file))))
    if (!entry) continue
    if (!table) found.push([entry.session, UNKNOWN])
    else found.push([entry.session, register.isLocked ? byLock(yield* table.lockedBy(file)) : byEntry(entry, table)])
  }
  return found
})

/** The agent's own folders that have a register. Its older versions keep none. */
const registerRoots = Effect.fnUntraced(function* (agent: Agent, { folder }: Register) {
  const { dirname, join } = yield* Path
  const own = agent.folders(yield* Machine).filter((each) => typeof each === "string")
  const roots = unique((yield* Effect.forEach(own, resolvePath)).map(dirname))
  return yield* Effect.filter(roots, (root) => exists(join(root, folder)))
})

const CERTAINTY = { ended: 0, unknown: 1, open: 2 }

export interface Watch {
  /** A session can be open only if it has written since `since`, or its id is somewhere in `mentions`. */
  readonly signs: { readonly since: number; readonly mentions: string }
  /** Whether there is any sign of a session's process, however long it has been quiet. */
  readonly mayBeOpen: (session: Placed) => boolean
  /** How many unregistered processes may be a session's. */
  readonly contendersFor: (session: Placed) => number
  /** `path` is its transcript's, and `others` are the agent's other sessions of late. */
  readonly presenceOf: (session: Placed, path: string, others: ReadonlyArray<Placed>) => Presence
}

export const watchOf = Effect.fnUntraced(function* (
  agent: Agent,
  running: Running,
  table: ProcessTable | undefined,
): Effect.fn.Return<Watch, never, Files> {
  const { register, program } = running
  const roots = register ? yield* registerRoots(agent, register) : []
  const entries = register ? (yield* Effect.forEach(roots, (root) => readRegister(root, register, table))).flat() : []
  // A session that crashed and was resumed has two files.
  const registered = new Map(entries.toSorted(([, a], [, b]) => CERTAINTY[a.is] - CERTAINTY[b.is]))
  const known = new Set(entries.flatMap(([, each]) => (each.is === "open" ? each.pid : [])))
  const all = table && program ? yield* table.running(program) : []
  // A launcher and the program that it starts are one agent.
  const processes = all.filter(({ pid }) => !known.has(pid) && !all.some(({ parent }) => parent === pid))

  const presenceOf: Watch["presenceOf"] = (session, path, others) => {
    const own = registered.get(session.id)
    if (own?.is === "open") return own
    if (!table) return UNKNOWN
    const rivals = others.filter(({ id }) => registered.get(id)?.is !== "open")
    const seen = byProcesses(session, rivals, processes, running)
    if (!register) return seen
    if (own?.is === "unknown") return register.isLocked ? seen : UNKNOWN
    if (!roots.some((root) => isInFolder(path, root))) return seen.is === "open" ? seen : UNKNOWN
    // An older version, which registers nothing, may run beside a newer.
    return !own && processes.some((each) => mayHold(each, session, running)) ? UNKNOWN : ENDED
  }

  const open = entries.flatMap(([session, { is }]) => (is === "open" ? session : []))
  return {
    signs: {
      since: Math.min(...processes.map(({ startedAt }) => startedAt)),
      mentions: [...open, ...processes.flatMap(({ noted = "", args }) => [noted, args])].join(" "),
    },
    presenceOf,
    contendersFor: (session) => processes.filter((each) => mayHold(each, session, running)).length,
    mayBeOpen: (session) =>
      registered.get(session.id)?.is === "open" ||
      processes.some(
        (each) => each.noted === session.id || each.args.includes(session.id) || mayHold(each, session, running),
      ),
  }
})
