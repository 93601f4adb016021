import { cosineWith, dot, type Matrix, sumOfRows } from "../../../model/mod.ts"
import { graphOf, leiden, membersOf } from "./leiden.ts"
import { distinctRows, edgesBetween, nearestNeighbours } from "./neighbours.ts"
import { seededDraws } from "./random.ts"

export const NOISE = -1
const NEIGHBOURS = 15
/** A step must be at least this near to the rest of its cluster. */
const LEAST_COSINE = 0.2
/** The squared distance between two centres, as a share of the variance around them. */
const SAME_TOPIC_WITHIN = 0.08

/** 20 steps, or fewer in a corpus too small to have such topics. */
const smallestCluster = (steps: number): number => Math.min(20, Math.max(4, Math.round(steps / 100)))

/** The members that are near the sum of the others, so that none vouches for itself. */
const coreOf = (matrix: Matrix, members: ReadonlyArray<number>): ReadonlyArray<number> => {
  if (members.length === 1) return members
  const sum = sumOfRows(matrix, members)
  const [cosineTo, squares] = [cosineWith(sum), dot(sum, sum)]
  return members.filter((row) => {
    const withSum = cosineTo(matrix, row) * Math.sqrt(squares)
    return (withSum - 1) / Math.sqrt(squares - 2 * withSum + 1) >= LEAST_COSINE
  })
}

/** Modularity cuts up a topic that dominates the corpus. Its pieces lie far closer together than their members do. */
const rejoined = (matrix: Matrix, pieces: ReadonlyArray<ReadonlyArray<number>>): ReadonlyArray<Array<number>> => {
  const topics: Array<{ readonly centre: Float32Array; readonly squares: number; readonly members: Array<number> }> = []
  for (const members of pieces) {
    const centre = sumOfRows(matrix, members).map((sum) => sum / members.length)
    const squares = dot(centre, centre)
    const same = topics.find((topic) => {
      const apart = squares + topic.squares - 2 * dot(centre, topic.centre)
      return apart < SAME_TOPIC_WITHIN * (1 - Math.max(squares, topic.squares))
    })
    if (same) for (const member of members) same.members.push(member)
    else topics.push({ centre, squares, members: [...members] })
  }
  return topics.map(({ members }) => members)
}

/** Each row's topic, numbered from 0 by size, or `NOISE`: modularity communities of the neighbour graph. */
export const clusterRows = (matrix: Matrix): Int32Array => {
  const { distinct, copies } = distinctRows(matrix)
  const draw = seededDraws()
  // Squaring lets a few close neighbours outweigh many that share one word.
  const edges = edgesBetween(nearestNeighbours(distinct, NEIGHBOURS, draw), "either").map((edge) => ({
    ...edge,
    weight: edge.weight ** 2,
  }))
  const degrees = new Float64Array(distinct.rows)
  for (const { from, to, weight } of edges) for (const node of [from, to]) degrees[node] = (degrees[node] ?? 0) + weight
  const total = degrees.reduce((sum, degree) => sum + degree, 0)

  const rowsOf = (members: ReadonlyArray<number>) => members.flatMap((member) => copies[member] ?? [])
  const pieces = membersOf(leiden(graphOf(degrees, edges), 1 / (total || 1), draw))
    .map((members) => coreOf(distinct, members))
    .filter((members) => rowsOf(members).length >= smallestCluster(matrix.rows))
  const topics = rejoined(distinct, pieces)
    .map(rowsOf)
    .sort((a, b) => b.length - a.length)
  const clusters = new Int32Array(matrix.rows).fill(NOISE)
  for (const [topic, rows] of topics.entries()) for (const row of rows) clusters[row] = topic
  return clusters
}
