// What a session's own git commands say of its repository, for when its folder is gone.
import { type JsonObject, textOf } from "../../platform/mod.ts"

/** Learned from one command, which ran in `folder` if it says so, else wherever the session was. */
export interface GitClue {
  readonly folder?: string
  /** The starts of the hashes of commits that it made or listed. */
  readonly commits?: ReadonlyArray<string>
  /** Where it pushed to. */
  readonly pushed?: string
  /** Worktrees of the same repository. A path may be relative. */
  readonly worktrees?: ReadonlyArray<string>
}

export const HASH_LENGTH = 7
const MOST_COMMITS = 3
const MOST_WORKTREE_CLUES = 24
const MOST_OTHER_CLUES = 3
const OUTPUT_READ = 4000

const TELLING = /\bgit (?:-C \S+ )?(?:commit|log|push|worktree)\b/
const MOVE = /(?:\b(?:cd|pushd)|\bgit -C) +("[^"]*"|'[^']*'|[^\s;&|)]+)/g
const MADE_OR_LISTED = /^(?:\[[^\]\n]{1,200} |commit |\* )?([0-9a-f]{7,40})(?:\]| |$)/gm
const ADDED = /\bgit (?:-C \S+ )?worktree add +(?:-[bB] +\S+ +|-(?![bB] )\S+ +)*("[^"]*"|'[^']*'|[^-\s;&|][^\s;&|]*)/g
const LISTED = /^(\S.*?) +[0-9a-f]{7,40} [[(]/gm

const unquoted = (word: string): string => word.replace(/^(["'])(.*)\1$/, "$2")
const captures = (pattern: RegExp, text: string): ReadonlyArray<string> =>
  [...text.matchAll(pattern)].map(([, captured = ""]) => unquoted(captured))

/** The folder that a shell tool was told to run in. */
export const folderArgumentIn = ({ workdir, dir_path, directory, cwd }: JsonObject): string | undefined =>
  textOf(workdir ?? dir_path ?? directory ?? cwd) ?? undefined

/** The clue in a command that succeeded. One that moves between folders, or by a variable, gives none. */
export const gitClueIn = (command: string, given: string | undefined, whole: string): GitClue | undefined => {
  if (!TELLING.test(command)) return undefined
  const output = whole.slice(0, OUTPUT_READ).replaceAll("\r", "")
  const [main, ...linked] = command.includes("worktree list") ? captures(LISTED, output) : []
  if (main !== undefined && linked.length > 0 && command.split("worktree list").length === 2 && !/[|$]/.test(command))
    return { folder: main, worktrees: linked }

  const [folder, ...further] = new Set([...(given === undefined ? [] : [given]), ...captures(MOVE, command)])
  const worktrees = captures(ADDED, command)
  // `git worktree add X && cd X` stays in one repository.
  const moves = [folder, ...further].filter((each) => each !== undefined && !worktrees.includes(each))
  if (moves.length > 1 || /[$~`]/.test([...moves, ...worktrees].join())) return undefined
  const commits = /commit|log/.test(command) ? captures(MADE_OR_LISTED, output) : []
  const pushed = command.includes("push") ? /^To (\S+)$/m.exec(output)?.[1] : undefined
  const found = {
    ...(commits.length > 0 && { commits: commits.slice(0, MOST_COMMITS).map((hash) => hash.slice(0, HASH_LENGTH)) }),
    ...(pushed !== undefined && { pushed: pushed.replace(/\/\/[^/]*@/, "//") }),
    ...(worktrees.length > 0 && { worktrees }),
  }
  return Object.keys(found).length > 0 ? { folder: moves[0], ...found } : undefined
}

/** The first few different clues of each kind, which keeps a session's facts small. */
export const joinClues = (...lists: ReadonlyArray<ReadonlyArray<GitClue> | undefined>): ReadonlyArray<GitClue> => {
  const all = [...new Map(lists.flatMap((list) => list ?? []).map((clue) => [JSON.stringify(clue), clue])).values()]
  return [
    ...all.filter(({ worktrees }) => worktrees).slice(0, MOST_WORKTREE_CLUES),
    ...all.filter(({ worktrees, pushed }) => !worktrees && pushed).slice(0, MOST_OTHER_CLUES),
    ...all.filter(({ worktrees, pushed }) => !worktrees && !pushed).slice(0, MOST_OTHER_CLUES),
  ]
}

/** Claude Code's record of the worktree that a session has entered. */
export const enteredWorktree = ({ originalCwd, worktreePath }: JsonObject): GitClue | undefined => {
  const [folder, worktree] = [textOf(originalCwd), textOf(worktreePath)]
  return folder && worktree ? { folder, worktrees: [worktree] } : undefined
}
