// A stray is a folder that sessions ran in, and that was in no repository when they were read.
import { folderKey, groupBy, isAbsoluteFolder, isInFolder, tidyFolder, unique } from "../../../platform/mod.ts"
import { normaliseRemote } from "../../../project/mod.ts"
import { type GitClue, HASH_LENGTH } from "../../convert/git-clues.ts"

/** What a transcript says of where its session ran. */
export interface Whereabouts {
  readonly id: string
  readonly cwd: string
  readonly remote: string | null
  readonly started_at: number | null
  readonly ended_at: number | null
  readonly cwds: ReadonlyArray<string>
  readonly branches: ReadonlyArray<string>
  /** The commit that it began on. */
  readonly commit: string | null
  readonly clues: ReadonlyArray<GitClue>
}

export interface Stray {
  /** Tidy, and without symbolic links. */
  readonly folder: string
  readonly key: string
  readonly sessions: ReadonlyArray<string>
  /** Sessions that name different remotes are different strays, since a folder may be used again. */
  readonly remote: string | null
  readonly branches: ReadonlyArray<string>
  readonly commits: ReadonlyArray<string>
  readonly pushedTo: ReadonlyArray<string>
  readonly start: number
  readonly end: number
}

/** A folder of which only the path is known. */
export const strayAt = (folder: string): Stray => ({
  ...{ folder, key: folderKey(folder), sessions: [], remote: null },
  ...{ branches: [], commits: [], pushedTo: [], start: 0, end: 0 },
})

const resolved = (base: string, path = "."): string => tidyFolder(isAbsoluteFolder(path) ? path : `${base}/${path}`)

/** A command that names no folder is known to have run in the session's own only if the session never left it. */
const locatedClues = ({ cwd, cwds, clues }: Whereabouts) => {
  const located = clues.map((clue) => {
    const folder = resolved(cwd, clue.folder)
    const worktrees = (clue.worktrees ?? []).map((path) => resolved(folder, path))
    return { ...clue, folder, worktrees, isSure: isAbsoluteFolder(clue.folder ?? "") }
  })
  const own = [cwd, ...located.flatMap(({ folder, worktrees }) => (isInFolder(folder, cwd) ? worktrees : []))]
  const stayed = cwds.every((each) => own.some((folder) => isInFolder(each, folder)))
  return located.filter(({ isSure }) => isSure || stayed)
}

export interface Worktree {
  readonly folder: string
  /** Another folder of the same repository. */
  readonly origin: string
}

/** The worktrees that a session made, entered or listed. */
export const worktreesNamedBy = (session: Whereabouts): ReadonlyArray<Worktree> =>
  locatedClues(session).flatMap(({ folder: origin, worktrees }) => worktrees.map((folder) => ({ folder, origin })))

/** `real` gives a folder without symbolic links. */
export const straysOf = (
  sessions: ReadonlyArray<Whereabouts>,
  real: (folder: string) => string,
): ReadonlyArray<Stray> =>
  [...groupBy(sessions, ({ cwd, remote }) => `${folderKey(real(cwd))}\n${remote}`).values()].map((own) => {
    const folder = real(own[0]?.cwd ?? "")
    const clues = own.flatMap((session) => locatedClues(session).filter((clue) => isInFolder(clue.folder, session.cwd)))
    // A session that went elsewhere may have found its later branches there.
    const branches = own.flatMap(({ cwd, cwds, branches }) =>
      cwds.every((each) => isInFolder(each, cwd)) ? branches : branches.slice(0, 1),
    )
    return {
      folder,
      key: folderKey(folder),
      sessions: own.map(({ id }) => id),
      remote: own[0]?.remote ?? null,
      // Claude Code writes HEAD outside a repository too.
      branches: unique(branches).filter((branch) => branch !== "HEAD" && branch !== ""),
      commits: unique([
        ...own.flatMap(({ commit }) => commit?.slice(0, HASH_LENGTH) ?? []),
        ...clues.flatMap(({ commits }) => commits ?? []),
      ]),
      pushedTo: unique(clues.flatMap(({ pushed }) => (pushed && normaliseRemote(pushed)) || [])),
      start: own.reduce((least, { started_at }) => Math.min(least, started_at ?? least), Number.POSITIVE_INFINITY),
      end: own.reduce((most, { ended_at }) => Math.max(most, ended_at ?? 0), 0),
    }
  })

/** Among many short hashes, one may match by chance. */
export const sharesHistory = ({ commits }: Stray, matches: number): boolean => matches >= (commits.length > 5 ? 2 : 1)
