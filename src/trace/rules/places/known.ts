// Which known repository a stray folder (see `strays.ts`) was part of. Evidence that fits two repositories is not used.
import { DAY_MS, folderKey, foldersUpFrom, groupBy, tidyFolder } from "../../../platform/mod.ts"
import type { GitRecords } from "../../places/git-records.ts"
import { lookupBy } from "./lookup.ts"
import {
  isBranchFolderOf,
  isHome,
  isNamedAfter,
  isTrunk,
  lastName,
  mayBeOneRemote,
  namesakeOf,
  originOf,
  rootOf,
  stemOfRoot,
  stemsOfFolder,
} from "./naming.ts"
import { type Stray, sharesHistory } from "./strays.ts"

export interface Known {
  readonly git_dir: string
  readonly remote: string | null
}

/** A folder that is or was in a repository. */
export interface Checkout extends Known {
  readonly root: string
}

export interface Evidence {
  readonly userHome: string
  readonly checkouts: ReadonlyArray<Checkout>
  /** By git directory, for the repositories that are on this disk. */
  readonly records: ReadonlyMap<string, GitRecords>
}

const distinct = (repositories: ReadonlyArray<Known>): ReadonlyArray<Known> => [
  ...new Map(repositories.map((each) => [folderKey(each.git_dir), each])).values(),
]

/** Of distinct repositories, the only one that passes. Clones of one remote are one repository. */
const theOnly = (
  repositories: ReadonlyArray<Known>,
  passes: (each: Known) => boolean = () => true,
): Known | undefined => {
  const first = repositories.find(passes)
  const isOther = (each: Known) => each !== first && (each.remote === null || each.remote !== first?.remote)
  return first && !repositories.some((each) => isOther(each) && passes(each)) ? first : undefined
}

const rootOfKnown = ({ git_dir }: Known): string => tidyFolder(rootOf(git_dir))

/**
 * A branch's name alone proves nothing. The main checkout must have left it free, and either the folder is named
 * after the repository or the branch, or the branch moved around the time of the sessions.
 */
const branchTest = (stray: Stray) => {
  const folderName = lastName(stray.folder)
  const branches = stray.branches
    .filter((name) => !isTrunk(name))
    .map((name) => ({ name, isNamed: foldersUpFrom(stray.folder).some((each) => isNamedAfter(lastName(each), name)) }))
  return (repositoryName: string, records: GitRecords | undefined): boolean =>
    branches.some(({ name, isNamed }) => {
      const branch = records?.branches.get(name)
      if (!branch || (branch.inMainCheckoutAt ?? Number.POSITIVE_INFINITY) <= stray.end) return false
      return (
        isNamed ||
        (folderName.startsWith(repositoryName) && /[-_.]/.test(folderName.charAt(repositoryName.length))) ||
        branch.times.some((at) => at >= stray.start - DAY_MS && at <= stray.end + DAY_MS)
      )
    })
}

/** Gives the function that finds a stray's repository. `above` is the one that its path now leads into, if any. */
export const repositoryFinder = ({ userHome, checkouts, records }: Evidence) => {
  const byRoot = groupBy(
    checkouts.filter(({ root }) => !isHome(tidyFolder(root), userHome)),
    ({ root }) => folderKey(root),
  )
  const repositories = distinct(checkouts)
  // There may be thousands of both, so a stray is tried only against the repositories that have something of its own.
  const byRemote = groupBy(repositories, ({ remote }) => remote)
  const withCommit = lookupBy(repositories, ({ git_dir }) => records.get(git_dir)?.commits ?? [])
  const withBranch = lookupBy(repositories, ({ git_dir }) => records.get(git_dir)?.branches.keys() ?? [])
  const withStem = lookupBy(repositories, (each) => [stemOfRoot(rootOfKnown(each))])
  const names = new Map(repositories.map((each) => [each, lastName(rootOfKnown(each))]))
  const byName = groupBy(repositories, (each) => names.get(each))

  // A root is listed once for each session that ran in it, and may hold any number of strays.
  const holders = new Map<string, Known | undefined>()
  const holderAt = (root: string, remote: string | null) => {
    const key = `${root}\n${remote}`
    if (!holders.has(key))
      holders.set(key, theOnly(distinct(byRoot.get(root)?.filter((each) => mayBeOneRemote(each.remote, remote)) ?? [])))
    return holders.get(key)
  }

  return (stray: Stray, above: Checkout | undefined): Known | undefined => {
    const fits = ({ remote }: Known) => stray.remote === null || remote === null || remote === stray.remote
    const onlyFitting = (candidates: ReadonlyArray<Known> = [], has: (repository: Known) => boolean = () => true) =>
      theOnly(candidates, (each) => fits(each) && has(each))
    const cloneOf = (remote: string | null | undefined) =>
      remote ? onlyFitting(byRemote.get(remote)?.slice(0, 1)) : undefined
    const origin = originOf(stray.folder, userHome)
    const nearest = [stray.key, ...(origin === undefined ? [] : [folderKey(origin)])]
      .flatMap(foldersUpFrom)
      .find((key) => byRoot.has(key))
    const byPath = nearest === undefined ? undefined : holderAt(nearest, stray.remote)
    // A repository that merely holds the folder may hold another's worktrees too, so it comes last.
    const isOnlyAbove =
      above && origin === undefined && byPath && folderKey(byPath.git_dir) === folderKey(above.git_dir)
    if (byPath && (!isOnlyAbove || (stray.remote !== null && stray.remote === byPath.remote))) return byPath

    const namesake = namesakeOf(stray.folder)
    const matchesIn = ({ git_dir }: Known) => stray.commits.filter((hash) => records.get(git_dir)?.commits.has(hash))
    const branches = stray.branches.filter((name) => !isTrunk(name))
    const hadItsBranch = branchTest(stray)
    const stems = branches.length > 0 ? stemsOfFolder(stray.folder) : []
    return (
      cloneOf(stray.remote) ??
      onlyFitting(withCommit(stray.commits), (each) => sharesHistory(stray, matchesIn(each).length)) ??
      (namesake === undefined ? undefined : onlyFitting(byName.get(lastName(namesake)))) ??
      (!above && stray.pushedTo.length === 1 ? cloneOf(stray.pushedTo[0]) : undefined) ??
      onlyFitting(withStem(stems), (each) => isBranchFolderOf(rootOfKnown(each), stray.folder, stray.branches)) ??
      onlyFitting(withBranch(branches), (each) => hadItsBranch(names.get(each) ?? "", records.get(each.git_dir))) ??
      byPath
    )
  }
}
