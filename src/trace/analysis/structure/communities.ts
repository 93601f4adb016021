import { cosineWith, dot, type Matrix, sumOfRows } from "../../../model/mod.ts"
import { sumOf } from "../../../platform/mod.ts"
import { NOISE } from "./clusters.ts"
import { graphOf, leiden, membersOf } from "./leiden.ts"
import { distinctRows, edgesBetween, nearestNeighbours } from "./neighbours.ts"
import { seededDraws } from "./random.ts"

const NEIGHBOURS = 15
const LEAST_COSINE = 0.3
const SMALLEST_COMMUNITY = 3
/** The resolution γ, in ten-thousandths. */
const [LOWEST, HIGHEST, FINEST_STEP] = [500, 9500, 100]
const GAMMA_UNIT = 10_000

interface Membership {
  readonly community_id: number
  readonly size: number
  readonly is_medoid: boolean
  readonly coherence: number
  readonly gamma_used: number
}

interface Plateau {
  readonly gamma: number
  readonly n_communities: number
  readonly quality: number
  readonly plateau_length: number
}

interface Trial {
  readonly at: number
  readonly communities: ReadonlyArray<ReadonlyArray<number>>
  readonly quality: number
}

/** Trials in order of γ, closer together wherever the number of communities changes. */
const bisect = (low: Trial, high: Trial, tryAt: (at: number) => Trial): ReadonlyArray<Trial> => {
  if (low.communities.length === high.communities.length && high.at - low.at <= (HIGHEST - LOWEST) / 4) return [high]
  if (high.at - low.at <= FINEST_STEP) return [high]
  const middle = tryAt(Math.round((low.at + high.at) / 2))
  return [...bisect(low, middle, tryAt), ...bisect(middle, high, tryAt)]
}

/** For each number of communities, the widest run of γ that gives it, and a trial from inside that run. */
const plateausOf = (trials: ReadonlyArray<Trial>): ReadonlyArray<Trial & { readonly width: number }> => {
  const widest = new Map<number, Trial & { readonly width: number }>()
  let start = 0
  for (const [end, last] of trials.entries()) {
    const count = last.communities.length
    if (trials[end + 1]?.communities.length === count) continue
    const width = last.at - (trials[start] ?? last).at
    if (width > (widest.get(count)?.width ?? -1)) widest.set(count, { ...(trials[(start + end) >> 1] ?? last), width })
    start = end + 1
  }
  return [...widest.values()].sort((a, b) => a.at - b.at)
}

const pairsWithin = (groups: ReadonlyArray<ReadonlyArray<number>>): number =>
  sumOf(groups, ({ length }) => (length * (length - 1)) / 2)

/** Groups sessions, one a row, at the resolution where most of them are grouped most stably. */
export const findCommunities = (
  sessions: Matrix,
): { readonly memberships: ReadonlyArray<Membership>; readonly profile: ReadonlyArray<Plateau> } => {
  // Sessions that say the same, as a scheduled job's do, are one node that weighs as much as all of them.
  const { distinct, copies } = distinctRows(sessions)
  const masses = Float64Array.from(copies, ({ length }) => length)
  const edges = edgesBetween(nearestNeighbours(distinct, NEIGHBOURS, seededDraws()), "both")
    .filter(({ weight }) => weight >= LEAST_COSINE)
    .map(({ from, to, weight }) => ({ from, to, weight: weight * (masses[from] ?? 1) * (masses[to] ?? 1) }))
  const graph = graphOf(masses, edges)
  const amongCopies = pairsWithin(copies)
  const tryAt = (at: number): Trial => {
    const gamma = at / GAMMA_UNIT
    const groups = leiden(graph, gamma, seededDraws())
    const members = membersOf(groups).map((nodes) => nodes.flatMap((node) => copies[node] ?? []))
    const inside = sumOf(edges, ({ from, to, weight }) => (groups[from] === groups[to] ? weight : 0))
    const communities = members.filter(({ length }) => length >= SMALLEST_COMMUNITY).sort((a, b) => b.length - a.length)
    return { at, communities, quality: 2 * (inside + amongCopies - gamma * pairsWithin(members)) }
  }

  const lowest = tryAt(LOWEST)
  const plateaus = plateausOf([lowest, ...bisect(lowest, tryAt(HIGHEST), tryAt)])
  // A few near copies hold together at any resolution, so a plateau counts for as many sessions as it groups.
  const merit = ({ width, communities }: (typeof plateaus)[number]) => width * communities.flat().length
  const chosen = plateaus.toSorted((a, b) => merit(b) - merit(a)).find(({ communities }) => communities.length >= 2)
  const { at, communities } = chosen ?? lowest

  const alone = { community_id: NOISE, size: 0, is_medoid: false, coherence: 0, gamma_used: at / GAMMA_UNIT }
  const memberships = Array.from({ length: sessions.rows }, (): Membership => alone)
  for (const [community_id, members] of communities.entries()) {
    const [sum, size] = [sumOfRows(sessions, members), members.length]
    const coherence = (dot(sum, sum) - size) / (size * (size - 1))
    const cosineTo = cosineWith(sum)
    const medoid = members.reduce((best, row) => (cosineTo(sessions, row) > cosineTo(sessions, best) ? row : best))
    for (const row of members) memberships[row] = { ...alone, community_id, size, is_medoid: row === medoid, coherence }
  }
  const profile = plateaus.map((plateau) => ({
    gamma: plateau.at / GAMMA_UNIT,
    n_communities: plateau.communities.length,
    quality: plateau.quality,
    plateau_length: plateau.width,
  }))
  return { memberships, profile }
}
