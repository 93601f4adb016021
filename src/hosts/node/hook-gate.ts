// The launcher's side of `harness/hooks/gate.ts`: it reads the event, and the few files that the gate asks about.
import {
  closeSync,
  existsSync,
  fstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { basename, dirname, join, resolve } from "node:path"
import { AGENT_NAMES } from "../../harness/agents/mod.ts"
import type { ExitCodeSearch } from "../../harness/hooks/events.ts"
import { attempt, isIdleEvent } from "../../harness/hooks/gate.ts"
import {
  choosesStore,
  firedNote,
  NOTES_FOLDER,
  PATHS_NOTE,
  type PathsNote,
  STAMPED_FILES,
  stampOf,
} from "../../harness/hooks/notes.ts"
import { LARGEST_EVENT_BYTES } from "../../harness/hooks/protocol.ts"
import { keepStdin } from "./kept-stdin.ts"
import { noteSession } from "./noted-sessions.ts"

/** Stops once past the limit, so an endless pipe is refused like a large event. */
const readEvent = (): Buffer => {
  const chunks: Array<Buffer> = []
  for (let size = 0; size <= LARGEST_EVENT_BYTES; ) {
    const chunk = Buffer.allocUnsafe(65_536)
    const read = readSync(0, chunk)
    if (read === 0) break
    chunks.push(chunk.subarray(0, read))
    size += read
  }
  return Buffer.concat(chunks)
}

/** It follows no link, and makes no home. */
const noteFiring = (notes: string, agent: string): void => {
  const [file, now] = [join(notes, firedNote(agent)), Date.now() / 1000]
  try {
    lutimesSync(file, now, now)
  } catch {
    if (!existsSync(notes)) mkdirSync(notes, { mode: 0o700 })
    writeFileSync(file, "", { flag: "wx", mode: 0o600 })
  }
}

const findExitCode = ({ transcript, lengths, findIn }: ExitCodeSearch): number | undefined => {
  const { size } = statSync(transcript)
  if (size === 0) return undefined
  const file = openSync(transcript, "r")
  let found: number | undefined
  for (const length of lengths) {
    const end = Buffer.allocUnsafe(Math.min(length, size))
    found = findIn(end.toString("latin1", 0, readSync(file, end, 0, end.length, size - end.length)))
    if (found !== undefined || length >= size) break
  }
  closeSync(file)
  return found
}

const currentPathsNote = (home: string): PathsNote | undefined => {
  const note: PathsNote = JSON.parse(readFileSync(join(home, NOTES_FOLDER, PATHS_NOTE), "utf8"))
  const stamp = stampOf(STAMPED_FILES.map((name) => statSync(join(home, name), { throwIfNoEntry: false })))
  return !choosesStore(process.env) && note.stamp === stamp ? note : undefined
}

const realPath = (cwd: string, path: string): string => {
  const file = resolve(cwd, path)
  return attempt(() => join(realpathSync.native(dirname(file)), basename(file))) ?? file
}

/** Whether this is a hook with nothing to do. If it is a hook at all, it exits 0 whatever follows. */
export const isIdleHook = ([verb, name, ...rest]: ReadonlyArray<string>, home: string): boolean => {
  const agent = AGENT_NAMES.find((each) => each === name)
  if (verb !== "hook" || !agent || rest.length > 0) return false
  try {
    if (fstatSync(0).isCharacterDevice()) return false
    process.once("exit", () => {
      process.exitCode = 0
    })
    const bytes = readEvent()
    keepStdin(bytes)
    if (bytes.length > LARGEST_EVENT_BYTES) return false
    return isIdleEvent(agent, bytes.toString(), {
      noteFiring: (name) => noteFiring(join(home, NOTES_FOLDER), name),
      noteSession: (...noted) => noteSession(home, ...noted),
      findExitCode,
      pathsNote: () => currentPathsNote(home),
      realPath,
    })
  } catch {
    // The command itself meets the same trouble, and logs it.
    return false
  }
}
