// Most events that reach a hook mean nothing to Orlop. The launcher asks here before it loads anything else, so this
// imports no Effect.
import type { AgentName } from "../agents/mod.ts"
import { type ExitCodeSearch, endedTranscript, exitCodeSearch, occasionsOf, receive } from "./events.ts"
import { mayBeAbout, type PathsNote } from "./notes.ts"

/** The launcher's files. Any of these may throw. */
interface GateFiles {
  readonly noteFiring: (agent: string) => void
  readonly noteSession: (agent: string, session: string, cwd: string) => void
  readonly findExitCode: (search: ExitCodeSearch) => number | undefined
  /** The note of memory's paths, unless the store has changed since it was made. */
  readonly pathsNote: () => PathsNote | undefined
  readonly realPath: (cwd: string, path: string) => string
}

/** For work that only saves time or informs `doctor`, and so must not stop a hook. */
export const attempt = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch {
    return undefined
  }
}

/** Notes what every event must leave behind, and says whether that is all that this one needs. */
export const isIdleEvent = (agent: AgentName, json: string, files: GateFiles): boolean => {
  const received = receive(agent, json)
  const { protocol, moment, session, cwd = "." } = received
  attempt(() => files.noteFiring(protocol.name))
  if (session && (moment === "start" || moment === "before_tool"))
    attempt(() => files.noteSession(protocol.name, session, cwd))
  if (endedTranscript(received)) return false
  const search = exitCodeSearch(received)
  return occasionsOf(received, search && attempt(() => files.findExitCode(search))).every((occasion) => {
    if (occasion.kind !== "read") return false
    const note = attempt(files.pathsNote)
    return note && !occasion.paths.some((path) => mayBeAbout(note, files.realPath(cwd, path)))
  })
}
