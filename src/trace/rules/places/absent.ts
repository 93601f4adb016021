// Strays of a repository that is not on this machine are still one project. Nothing joins two that name different remotes.
import { folderKey, foldersUpFrom, groupBy } from "../../../platform/mod.ts"
import { lookupBy } from "./lookup.ts"
import {
  isBranchFolderOf,
  isHome,
  isTrunk,
  lastName,
  mayBeOneRemote,
  namesakeOf,
  originOf,
  stemOfRoot,
  stemsOfFolder,
  workspacesFolderOf,
} from "./naming.ts"
import { type Stray, sharesHistory, type Worktree } from "./strays.ts"

interface Presumed {
  readonly root: string
  readonly remote: string | null
}

interface Member {
  readonly folder: string
  sessions: number
  /** It is a worktree or a subfolder, so it should not give the repository its name. */
  isPart: boolean
  group: { readonly members: Array<Member>; remote: string | null }
}

/** Folders, in groups that can be joined. */
const makeGroups = () => {
  const members = new Map<string, Member>()
  const memberAt = (folder: string): Member => {
    const known = members.get(folderKey(folder))
    if (known) return known
    const member: Member = { folder, sessions: 0, isPart: false, group: { members: [], remote: null } }
    member.group.members.push(member)
    members.set(folderKey(folder), member)
    return member
  }
  const join = (one: string, other: string): boolean => {
    const [a, b] = [memberAt(one).group, memberAt(other).group]
    const [kept, given] = a.members.length < b.members.length ? [b, a] : [a, b]
    if (kept === given) return true
    if (kept.remote !== null && given.remote !== null && kept.remote !== given.remote) return false
    kept.remote ??= given.remote
    for (const member of given.members) {
      member.group = kept
      kept.members.push(member)
    }
    return true
  }
  const joinPart = (part: string, whole: string | undefined): void => {
    if (whole !== undefined && folderKey(whole) !== folderKey(part) && join(whole, part)) memberAt(part).isPart = true
  }
  return { memberAt, join, joinPart }
}

const isCompound = (name: string): boolean => /[\p{L}\p{N}][-_/][\p{L}\p{N}]/u.test(name)

/** What clones of one repository have in common. Two folders named `api`, each with a `hotfix`, may be strangers. */
const marksOf = ({ folder, remote, branches, pushedTo }: Stray): ReadonlyArray<string> => {
  const name = lastName(folder)
  const telling = branches.filter((branch) => !isTrunk(branch) && (isCompound(name) || isCompound(branch)))
  return [
    ...(remote === null ? [] : [remote]),
    ...pushedTo.filter((url) => lastName(url) === name || pushedTo.length === 1),
    ...telling.map((branch) => `${name}\n${branch}`),
  ]
}

const sharing = (strays: ReadonlyArray<Stray>, marks: (stray: Stray) => ReadonlyArray<string>) =>
  groupBy(
    strays.flatMap((stray) => marks(stray).map((mark) => ({ mark, stray }))),
    ({ mark }) => mark,
  )

const wasCheckout = ({ remote, branches, commits }: Stray): boolean =>
  remote !== null || branches.length + commits.length > 0

interface Surroundings {
  readonly userHome: string
  readonly worktrees: ReadonlyArray<Worktree>
  /** A folder that a project is bound to stays its repository's root, so that the project keeps its sessions. */
  readonly hasProject: (root: string) => boolean
}

/** Gives the function that names the repository that a stray is presumed to be of. */
export const presumer = (strays: ReadonlyArray<Stray>, { userHome, worktrees, hasProject }: Surroundings) => {
  const { memberAt, join, joinPart } = makeGroups()
  for (const { folder, sessions, remote } of strays) {
    memberAt(folder).sessions += sessions.length
    memberAt(folder).group.remote ??= remote
  }

  const origins = strays.flatMap(({ folder }): ReadonlyArray<Worktree> => {
    const origin = originOf(folder, userHome) ?? workspacesFolderOf(folder) ?? namesakeOf(folder)
    return origin === undefined ? [] : [{ folder, origin }]
  })
  const named = [...worktrees, ...origins]
  for (const { folder, origin } of named) joinPart(folder, origin)

  const checkouts = [
    ...strays.filter(wasCheckout).map(({ folder }) => folder),
    ...named.flatMap(({ folder, origin }) => [folder, origin]),
  ].filter((folder) => !isHome(folder, userHome))
  const checkoutAt = new Map(checkouts.map((folder) => [folderKey(folder), folder]))
  const withStem = lookupBy([...checkoutAt.values()], (folder) => [stemOfRoot(folder)])
  for (const { folder, key, branches } of strays) {
    const holder = foldersUpFrom(key).find((above) => above !== key && checkoutAt.has(above))
    if (!memberAt(folder).isPart) joinPart(folder, holder && checkoutAt.get(holder))
    const siblings = withStem(branches.every(isTrunk) ? [] : stemsOfFolder(folder))
    joinPart(
      folder,
      siblings.find((root) => isBranchFolderOf(root, folder, branches)),
    )
  }

  for (const [first, ...others] of sharing(strays, marksOf).values())
    for (const { stray } of others) if (first) join(first.stray.folder, stray.folder)

  const byCommit = sharing(strays, ({ commits }) => commits)
  const tried = new Map<string, string>()
  for (const stray of strays) {
    // One in its group with the same commits has already joined all that it could.
    const alike = tried.get(stray.commits.join())
    if (alike !== undefined && memberAt(alike).group === memberAt(stray.folder).group) continue
    tried.set(stray.commits.join(), stray.folder)
    const matches = stray.commits.flatMap((hash) => byCommit.get(hash) ?? [])
    for (const [folder, { length }] of groupBy(matches, (match) => match.stray.folder))
      if (sharesHistory(stray, length)) join(folder, stray.folder)
  }

  const byName = groupBy(checkoutAt.values(), lastName)
  for (const [name, kept] of groupBy(
    strays.flatMap(({ folder }) => namesakeOf(folder) ?? []),
    lastName,
  )) {
    const own = new Set(kept)
    const candidates = (byName.get(name) ?? []).filter((folder) => !own.has(folder))
    const isClear = new Set(candidates.map((folder) => memberAt(folder).group)).size <= 1
    for (const folder of isClear ? kept : []) joinPart(folder, candidates[0] ?? kept[0])
  }

  const rank = ({ folder, isPart }: Member) => 2 * Number(hasProject(folder)) + Number(!isPart)
  const roots = new Map<Member["group"], string>()
  return ({ folder, remote }: Stray): Presumed => {
    const { group } = memberAt(folder)
    // The folder has held two repositories, so this one is known by its remote alone.
    if (remote !== null && !mayBeOneRemote(remote, group.remote)) return { root: remote, remote }
    const root =
      roots.get(group) ??
      group.members.toSorted(
        (a, b) => rank(b) - rank(a) || b.sessions - a.sessions || (a.folder < b.folder ? -1 : 1),
      )[0]?.folder ??
      folder
    roots.set(group, root)
    return { root, remote: group.remote }
  }
}
