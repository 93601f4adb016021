// Whether a repository is the one that a project was bound to, and whose a path was at a given time. Pure rules.
import * as Schema from "effect/Schema"
import { folderKey, groupBy, StringOrNull } from "../platform/mod.ts"
import { Identity, type Repository } from "./repository.ts"

/** A repository tied to a project: as its default, or as one of the project's sources. */
export const Link = Schema.Struct({
  kind: Schema.Literal("default", "source"),
  project_id: Schema.String,
  git_dir: StringOrNull,
  remote: StringOrNull,
  /** Absent where only a path is known: the link is from 0.2.0 or before, or its repository was never on this disk. */
  identity: Schema.optional(Identity),
  bound_at: Schema.optional(Schema.String),
})
export type Link = typeof Link.Type

export type Recognisable = Pick<Repository, "git_dir" | "remote" | "identity">

/** A repository, or a link, whose links are looked for. */
export const Sought = Schema.Struct({
  git_dir: Link.fields.git_dir,
  remote: Link.fields.remote,
  identity: Link.fields.identity,
})
export type Sought = typeof Sought.Type

type Placed = Pick<Link, "git_dir" | "remote" | "identity" | "bound_at">

const remotesDiffer = (link: Placed, { remote }: Recognisable): boolean =>
  link.remote !== null && remote !== null && link.remote !== remote

const hasRemoteOf = (link: Placed, { remote }: Recognisable): boolean => remote !== null && link.remote === remote

const hasPathOf = ({ git_dir }: Placed, other: Pick<Placed, "git_dir">): boolean =>
  git_dir !== null &&
  other.git_dir !== null &&
  (git_dir === other.git_dir || folderKey(git_dir) === folderKey(other.git_dir))

/** The same git directory, wherever it now is, unless another repository's files were copied into it. */
export const isSameDirectory = (link: Placed, repository: Recognisable): boolean => {
  const [bound, own] = [link.identity, repository.identity]
  if (!bound || bound.id !== own?.id) return false
  return !remotesDiffer(link, repository) || bound.first_commit === null || bound.first_commit === own.first_commit
}

const isSuccessor = ({ identity }: Placed, repository: Recognisable): boolean =>
  identity !== undefined && repository.identity?.earlier.includes(identity.id) === true

/** For a link that has only a path: whether the repository can have been the one there when it was made. */
const wasThereWhenBound = (link: Placed, repository: Recognisable, own: Identity): boolean => {
  const bound = link.bound_at ?? own.made_at
  if (remotesDiffer(link, repository)) return own.made_at <= bound && own.configured_at > bound
  if (own.made_at <= bound) return true
  // A clone or a copy of it would be new too, but not its history.
  return link.remote === repository.remote && (own.begun_at ?? bound) <= bound
}

/** It is at the link's path, and is not another repository that was put there. */
export const isInPlace = (link: Placed, repository: Recognisable): boolean => {
  if (!hasPathOf(link, repository)) return false
  const [bound, own] = [link.identity, repository.identity]
  if (!own || hasRemoteOf(link, repository)) return true
  if (!bound) return wasThereWhenBound(link, repository, own)
  const isCopy =
    own.first_commit !== null && own.first_commit === bound.first_commit && !own.siblings?.includes(bound.id)
  return isCopy || isSameDirectory(link, repository) || isSuccessor(link, repository)
}

/** The surest first. Each needs the link and the repository to share one of their `keysOf`. */
const SIGNS: ReadonlyArray<(link: Placed, repository: Recognisable) => boolean> = [
  (link, repository) =>
    hasPathOf(link, repository) &&
    (repository.identity ? isSameDirectory(link, repository) : link.remote === repository.remote),
  isInPlace,
  isSameDirectory,
  hasRemoteOf,
  isSuccessor,
]

/** What links are indexed by. */
export const keysOf = ({ git_dir, remote, identity }: Sought) => ({
  places: git_dir === null ? [] : [folderKey(git_dir)],
  remotes: remote === null ? [] : [remote],
  identities: identity ? [identity.id, ...identity.earlier] : [],
})

const indexOf = (links: ReadonlyArray<Link>) => {
  const keyed = links.flatMap((link, at) =>
    Object.values(keysOf(link)).flatMap((keys) => keys.map((key) => ({ key, link, at }))),
  )
  return groupBy(keyed, ({ key }) => key)
}

/** A list never changes, so its index holds for as long as the list does. */
const indexes = new WeakMap<ReadonlyArray<Link>, ReturnType<typeof indexOf>>()

/** The links that share a key with a repository, in their order. One list may be asked about any number of repositories. */
export const linksNear = (links: ReadonlyArray<Link>, sought: Sought): ReadonlyArray<Link> => {
  const index = indexes.get(links) ?? indexOf(links)
  indexes.set(links, index)
  const found = Object.values(keysOf(sought)).flatMap((keys) => keys.flatMap((key) => index.get(key) ?? []))
  return [...new Set(found.sort((a, b) => a.at - b.at).map(({ link }) => link))]
}

export const isLinkOf = (link: Placed, repository: Recognisable): boolean =>
  SIGNS.some((shows) => shows(link, repository))

/** The links that the surest sign finds. */
export const closestLinks = (links: ReadonlyArray<Link>, repository: Recognisable): ReadonlyArray<Link> => {
  for (const shows of SIGNS) {
    const found = links.filter((link) => shows(link, repository))
    if (found.length > 0) return found
  }
  return []
}

const ALWAYS = { since: 0, until: Number.MAX_SAFE_INTEGER }

/** The repositories that have had a path, in turn. `current` is the one there now, which need not be bound. */
const tenuresOf = (links: ReadonlyArray<Link>, place: Pick<Placed, "git_dir">, current?: Recognisable) => {
  const here = linksNear(links, { git_dir: place.git_dir, remote: null }).filter((link) => hasPathOf(link, place))
  const isNew = current?.identity && !here.some((link) => isInPlace(link, current))
  const order = ({ bound_at = "", identity }: Placed) => bound_at + (identity?.made_at ?? "")
  const inTurn: ReadonlyArray<Placed> = [
    ...here.toSorted((a, b) => (order(a) < order(b) ? -1 : 1)),
    ...(isNew ? [current] : []),
  ]
  const holders = inTurn.filter(
    ({ identity }, at) => inTurn.findIndex((other) => other.identity?.id === identity?.id) === at,
  )
  const starts = holders.map(({ identity, bound_at = "" }, at) => {
    const earlier = holders[at - 1]
    if (!earlier) return 0
    // One that is older than the binding before it was moved here, at a time that only Orlop's first sight of it tells.
    const wasMadeHere = identity && identity.made_at > (earlier.bound_at ?? "")
    return Date.parse(wasMadeHere ? identity.made_at : (identity?.seen_at ?? bound_at))
  })
  return holders.map((holder, at) => ({ ...holder, since: starts[at] ?? 0, until: starts[at + 1] ?? ALWAYS.until }))
}

/** When a link's or a repository's path was its own: always, unless another repository has had it too. */
export const tenureOf = (links: ReadonlyArray<Link>, place: Placed, current?: Recognisable) => {
  const now = current && hasPathOf(place, current) ? current : undefined
  const tenures = tenuresOf(links, place, now)
  const own =
    tenures.find(({ identity }) => identity?.id === place.identity?.id) ??
    tenures.findLast((tenure) => now !== undefined && isInPlace(tenure, now))
  return own ? { since: own.since, until: own.until } : ALWAYS
}

/** The repository that a session's path stood for at its time. */
export const holderAt = (
  links: ReadonlyArray<Link>,
  session: Recognisable,
  at: number,
  current?: Recognisable,
): Recognisable => {
  const tenures = tenuresOf(links, session, current)
  const holder = tenures.length > 1 ? tenures.findLast(({ since }) => since <= at) : undefined
  if (holder) return { git_dir: session.git_dir, remote: holder.remote, identity: holder.identity }
  return current && hasPathOf(session, current) ? current : session
}
