import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import {
  git,
  isInFolder,
  loadRedact,
  PLAIN_READING,
  pathsIn,
  slashed,
  unique,
  withGuardedGit,
} from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { taskHere } from "../../task/mod.ts"
import { haveEnded, lastSessionIn } from "../../trace/mod.ts"
import { leftoverIn } from "./last-session.ts"
import { SessionReaders } from "./readers.ts"
import { handoverLines } from "./text.ts"
import { withinTime } from "./time-limit.ts"

const PART_MS = 1500

const STATUS = "--no-optional-locks status --porcelain -z --no-renames --ignore-submodules=all --untracked-files=normal"

/** A hook runs outside the agent's sandbox, so git starts no program of the repository's and enters no submodule. */
const uncommittedIn = (root: string) =>
  Effect.map(withGuardedGit(root, [], git(root, ...PLAIN_READING, ...STATUS.split(" "))), (printed) =>
    pathsIn(printed).map((entry) => entry.slice(3)),
  )

const lastSession = Effect.fnUntraced(function* (wanted: Parameters<typeof lastSessionIn>[0]) {
  const found = yield* lastSessionIn(wanted)
  if (!found) return undefined
  const [{ resolve, relative }, redact] = [yield* Path, yield* loadRedact]
  const leftover = leftoverIn(found.tail, redact)
  const changed = leftover.changed
    .map((file) => resolve(found.cwd, file))
    .map((file) => redact(isInFolder(file, wanted.folder) ? slashed(relative(wanted.folder, file)) : file))
  return { id: found.id, agent: found.agent, ...leftover, changed: unique(changed) }
})

/** None unless the caller's worktree is a task's, which the caller's own session has not taken up yet. */
export const linesForWorktree = Effect.fnUntraced(function* (root: string) {
  const { actor, session } = yield* Caller
  const { task, sessions } = yield* taskHere.serve({})
  if (task === null || (session !== undefined && sessions.includes(session))) return []
  const wanted = { folder: root, sessions, except: session, since: Date.parse(task.created_at) }
  const [uncommitted, hasEnded, last] = yield* Effect.all(
    [
      withinTime(PART_MS, [])(uncommittedIn(root)),
      withinTime(PART_MS, false)(haveEnded(sessions)),
      withinTime(PART_MS, undefined)(lastSession(wanted)),
    ],
    { concurrency: "unbounded" },
  ).pipe(Effect.provide(yield* Effect.flatten(SessionReaders)))
  const redact = yield* loadRedact
  const holder = task.claim?.actor === actor.name ? "you" : hasEnded ? "an ended session" : "another"
  return handoverLines({ task, holder, uncommitted: uncommitted.map((file) => redact(file)), last })
})
