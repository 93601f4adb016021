// The step of a pass that gives every session its repository. One that was seen on disk, or found by evidence that may
// not last, is kept for good. One that is only presumed is worked out again whenever more is known.

import * as Effect from "effect/Effect"
import { folderKey, isAbsoluteFolder, Machine, realFolder, unique } from "../../platform/mod.ts"
import { commonDirOf, countCheckouts, type Link } from "../../project/mod.ts"
import { findAll, findColumn, json, type RowOf, Text, TextOrNull, trusted } from "../../store/mod.ts"
import { readCatalog, writeCatalog } from "../corpus/corpus.ts"
import { presumer } from "../rules/places/absent.ts"
import { type Checkout, type Known, repositoryFinder } from "../rules/places/known.ts"
import {
  type Stray,
  strayAt,
  straysOf,
  type Whereabouts,
  type Worktree,
  worktreesNamedBy,
} from "../rules/places/strays.ts"
import { gatherEvidence, localLinks, repositoryAbove } from "./evidence.ts"

const Row = {
  id: Text,
  cwd: TextOrNull,
  git_dir: TextOrNull,
  remote: TextOrNull,
  presumed_root: TextOrNull,
  place_key: TextOrNull,
}
type Row = RowOf<typeof Row>

type Placed = Pick<Row, "git_dir" | "remote" | "presumed_root">

/** Of the sessions with no repository, and of those that may name other folders' repository. */
const loadWhereabouts = Effect.map(
  readCatalog(findColumn(json(trusted<Whereabouts>()))`
      select json_object(
        'id', id, 'cwd', cwd, 'remote', remote, 'started_at', started_at, 'ended_at', ended_at,
        'cwds', facts -> 'cwds', 'branches', facts -> 'branches',
        'commit', cast(facts ->> '$.agent.extra.git.commit_hash' as text),
        'clues', json(coalesce(facts -> 'git_clues', '[]'))) as session
      from sessions where cwd is not null and (git_dir is null or instr(facts, '"worktrees":')) order by id`),
  (rows) => rows.filter(({ cwd }) => isAbsoluteFolder(cwd)),
)

/** The repositories of the strays that are found to be of a known one. Each that is found may tell of another. */
const findRepositories = Effect.fnUntraced(function* (
  strays: ReadonlyArray<Stray>,
  seen: ReadonlyArray<Checkout>,
  worktrees: ReadonlyArray<Worktree>,
  links: ReadonlyArray<Link>,
) {
  const found = new Map<Stray, Known>()
  if (strays.length === 0) return found
  const above = new Map<string, Checkout | undefined>()
  for (const folder of unique([...strays.map(({ folder }) => folder), ...worktrees.map(({ origin }) => origin)]))
    above.set(folder, yield* repositoryAbove(folder))
  const holders = [...above.values()].flatMap((each) => each ?? [])
  const evidence = yield* gatherEvidence(strays, [...seen, ...holders], links)

  const byPath = repositoryFinder(evidence)
  const named = worktrees.flatMap(({ folder, origin }) => {
    const known = byPath(strayAt(origin), above.get(origin))
    return known ? { ...known, root: folder } : []
  })
  for (let before = -1; found.size > before; ) {
    before = found.size
    const learned = [...found].map(([{ folder }, known]) => ({ ...known, root: folder }))
    const find = repositoryFinder({ ...evidence, checkouts: [...evidence.checkouts, ...named, ...learned] })
    for (const stray of strays.filter((each) => !found.has(each))) {
      const known = find(stray, above.get(stray.folder))
      if (known) found.set(stray, known)
    }
  }
  return found
})

/** Where the sessions without a repository belong. Only those that are `due` are looked for among known repositories. */
const placeStrays = Effect.fnUntraced(function* (rows: ReadonlyArray<Row>, isDue: (session: string) => boolean) {
  const sessions = yield* loadWhereabouts
  const named = sessions.flatMap(worktreesNamedBy)
  const reals = new Map<string, string>()
  const folders = [...rows.flatMap(({ cwd }) => cwd ?? []), ...named.flatMap(({ folder, origin }) => [folder, origin])]
  for (const folder of unique(folders)) reals.set(folder, yield* realFolder(folder))
  const real = (folder: string) => reals.get(folder) ?? folder

  const loose = new Set(rows.filter(({ git_dir }) => git_dir === null).map(({ id }) => id))
  const strays = straysOf(
    sessions.filter(({ id }) => loose.has(id)),
    real,
  )
  const worktrees = named.map(({ folder, origin }) => ({ folder: real(folder), origin: real(origin) }))
  const seen = rows.flatMap(({ cwd, git_dir, remote }) => (cwd && git_dir ? { root: real(cwd), git_dir, remote } : []))
  const links = yield* localLinks
  const due = strays.filter(({ sessions }) => sessions.some(isDue))
  const found = yield* findRepositories(due, seen, worktrees, links)

  const bound = new Set(links.flatMap(({ git_dir }) => (git_dir === null ? [] : folderKey(git_dir))))
  const presume = presumer(
    strays.filter((stray) => !found.has(stray)),
    { userHome: (yield* Machine).userHome, worktrees, hasProject: (root) => bound.has(folderKey(`${root}/.git`)) },
  )
  const placeOf = (stray: Stray): Placed => {
    const known = found.get(stray)
    if (known) return { git_dir: known.git_dir, remote: stray.remote ?? known.remote, presumed_root: null }
    const { root, remote } = presume(stray)
    return { git_dir: null, remote, presumed_root: root }
  }
  return new Map(strays.flatMap((stray) => stray.sessions.map((id) => [id, placeOf(stray)] as const)))
})

const keyOf = ({ git_dir, presumed_root }: Placed): string =>
  git_dir !== null ? folderKey(git_dir) : presumed_root !== null ? folderKey(`${presumed_root}/.git`) : ""

/** Places the sessions that have no place, and every presumed one again if there is a new checkout to try. */
export const placeSessions = Effect.fnUntraced(function* (hasNewCheckouts: boolean) {
  const checkouts = yield* countCheckouts
  const stored = yield* readCatalog(
    findAll(Row)`select id, cwd, git_dir, remote, presumed_root, place_key from sessions`,
  )
  // A worktree that outlived its repository was once taken for a repository of its own.
  const rows = stored.map((row) => ({ ...row, git_dir: row.git_dir && commonDirOf(row.git_dir) }))
  const unplaced = new Set(rows.filter(({ place_key }) => place_key === null).map(({ id }) => id))
  const placedAt = new Set(rows.flatMap(({ cwd, place_key }) => (place_key === null ? [] : `${cwd}`)))
  const isAllDue =
    hasNewCheckouts ||
    rows.some(({ id, cwd, git_dir }) => git_dir !== null && unplaced.has(id) && !placedAt.has(`${cwd}`))
  const isDue = (id: string) => isAllDue || unplaced.has(id)
  const placed = rows.some(({ id, git_dir }) => git_dir === null && isDue(id))
    ? yield* placeStrays(rows, isDue)
    : undefined

  const changes = rows.flatMap((row, at) => {
    const place = placed?.get(row.id) ?? { ...row, presumed_root: row.git_dir === null ? row.presumed_root : null }
    const now = [row.id, place.git_dir, place.remote, place.presumed_root, keyOf(place)]
    const { id, git_dir, remote, presumed_root, place_key } = stored[at] ?? row
    return [id, git_dir, remote, presumed_root, place_key].every((value, column) => value === now[column]) ? [] : [now]
  })
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* sql`
        update sessions set git_dir = value ->> 1, remote = value ->> 2, presumed_root = value ->> 3, place_key = value ->> 4
        from json_each(${JSON.stringify(changes)}) where sessions.id = value ->> 0`
      yield* sql`update state set checkouts_used = ${checkouts}`
    }),
  )
})
