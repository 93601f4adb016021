// What the names of folders and branches say, by the habits of the tools that make worktrees. Folders here are tidy.
import { folderKey } from "../../../platform/mod.ts"

export const lastName = (folder: string): string => folder.slice(folder.lastIndexOf("/") + 1).toLowerCase()

export const parentOf = (folder: string): string => folder.slice(0, folder.lastIndexOf("/"))

/** The main checkout of a git directory. */
export const rootOf = (gitDir: string): string => gitDir.replace(/[\\/]\.git$/, "")

/** A fork, or an alias for its host, spells a remote otherwise but keeps its name. No remote fits any. */
export const mayBeOneRemote = (one: string | null, other: string | null): boolean =>
  one === null || other === null || lastName(one) === lastName(other)

/** A home may be a repository of dotfiles, and holds every other. */
export const isHome = (folder: string, userHome: string): boolean =>
  folderKey(folder) === folderKey(userHome) || /^(?:\/root|(?:[a-z]:)?\/(?:users|home)\/[^/]+)$/i.test(folder)

/** Tools that keep every repository's worktrees in a folder of their own, each under the repository's name. */
const KEPT_BY_NAME = [
  /^(.*\/\.?codex\/worktrees\/[0-9a-f]{4}\/[^/]+)/i,
  /^(.*\/(?:\.cursor\/worktrees|\.claude-worktrees|conductor\/workspaces)\/[^/]+)\/[^/]/i,
]

/** The folder that bears the name of the repository, if a tool made this one. */
export const namesakeOf = (folder: string): string | undefined =>
  KEPT_BY_NAME.map((pattern) => pattern.exec(folder)?.[1]).find(Boolean)

/** `shop/.claude/worktrees/x`, `shop/.worktrees/x` and `shop.worktrees/x` are all worktrees of `shop`. */
const BY_THE_CHECKOUT =
  /^(.*?[^/])(?:\/\.(?:claude|gemini)\/worktrees|\/\.worktrees?|(?<!\/\.claude)[.-]worktrees)\/[^/]/i

/** The checkout that a worktree in or beside it was made from. */
export const originOf = (folder: string, userHome: string): string | undefined => {
  const origin = BY_THE_CHECKOUT.exec(folder)?.[1]
  return origin === undefined || isHome(origin, userHome) ? undefined : origin
}

/** The folder of one project's worktrees under `ORLOP_HOME`, whose name is that project's id. */
export const workspacesFolderOf = (folder: string): string | undefined =>
  /^(.*\/workspaces\/proj_[0-9a-f]+)\/[^/]/.exec(folder)?.[1]

/** Branches that any repository may have. */
export const isTrunk = (branch: string): boolean =>
  /^(?:main|master|trunk|dev|devel|develop|development|staging|production|release|next|gh-pages)$/i.test(branch)

const slug = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")

/** The name is the branch's, or its last part's, alone or after `prefix`. */
export const isNamedAfter = (name: string, branch: string, prefix = ""): boolean =>
  !isTrunk(branch) && [branch, lastName(branch)].some((each) => slug(name) === slug(prefix + each))

/** `shop-fix-login`, on the branch `fix-login`, beside `shop`. */
export const isBranchFolderOf = (root: string, folder: string, branches: ReadonlyArray<string>): boolean =>
  folderKey(parentOf(root)) === folderKey(parentOf(folder)) &&
  branches.some((branch) => isNamedAfter(lastName(folder), branch, `${lastName(root)}-`))

/** A root can have a folder as its `isBranchFolderOf` only if its stem is among that folder's stems. */
export const stemOfRoot = (root: string): string => `${folderKey(parentOf(root))}\n${slug(`${lastName(root)}-`)}`

export const stemsOfFolder = (folder: string): ReadonlyArray<string> => {
  const [parent, name] = [folderKey(parentOf(folder)), slug(lastName(folder))]
  return Array.from(name.matchAll(/-/g), ({ index }) => `${parent}\n${name.slice(0, index + 1)}`)
}
