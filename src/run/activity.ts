import * as Effect from "effect/Effect"
import { inCorpus, listSessions, planPass, workingFolderOf } from "../trace/mod.ts"

export interface Activity {
  readonly session: string
  readonly cwd: string | null
  readonly branch: string | null
}

/** The sessions whose transcripts have grown since a time, whether or not the corpus has read that yet. */
export const activeSince = Effect.fnUntraced(function* (since: number) {
  const unread = (yield* planPass({})).pending.flat().filter(({ mtime }) => mtime >= since)
  const known = [
    ...(yield* listSessions({}, { span: { start: since, end: Number.MAX_SAFE_INTEGER } })),
    ...(yield* listSessions({ sessions: unread.map(({ session }) => session) })),
  ]
  const active = known.map(({ id, cwd, git_branch }): Activity => ({ session: id, cwd, branch: git_branch }))
  for (const file of unread) {
    const cwd = yield* Effect.orElseSucceed(workingFolderOf(file), () => null)
    active.push({ session: file.session, cwd, branch: null })
  }
  return active
}, inCorpus(undefined))
