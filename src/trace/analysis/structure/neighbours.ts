// Nearest neighbours by cosine in near-linear time: a forest of random splits, then neighbours of neighbours.
import { cosineWith, type Matrix, rowOf, stackVectors } from "../../../model/mod.ts"
import { groupBy } from "../../../platform/mod.ts"
import type { Edge } from "./leiden.ts"
import { type Draw, indexes, seededDraws } from "./random.ts"

/** Each vector once, and the rows that hold it. One that is much repeated would fill its neighbours' lists by itself. */
export const distinctRows = (
  matrix: Matrix,
): { readonly distinct: Matrix; readonly copies: ReadonlyArray<ReadonlyArray<number>> } => {
  // Equal rows have equal cosines with any vector. With an irregular one, unequal rows all but never do.
  const draw = seededDraws()
  const fingerprint = cosineWith(Array.from({ length: matrix.dimensions }, () => draw(2 ** 30) - 2 ** 29))
  // Rows of zeros are like nothing, not even each other.
  const copies = [
    ...groupBy(indexes(matrix.rows), (row) => (matrix.scales[row] ? fingerprint(matrix, row) : `${row}`)).values(),
  ]
  const firsts = copies.map(([first = 0]) => rowOf(matrix, first))
  return { distinct: stackVectors(firsts, matrix.dimensions), copies }
}

interface Neighbour {
  readonly row: number
  readonly cosine: number
}

/** Up to this many rows, every pair is compared. */
const EXACT_UP_TO = 1000
const TREES = 6
const LEAF_SIZE = 48
const REFINED_THROUGH = 8

/** Halves rows by which of two random ones they lean to, until each part is small. */
const leavesOf = (matrix: Matrix, rows: Int32Array, draw: Draw, lean: Float32Array): ReadonlyArray<Int32Array> => {
  if (rows.length <= LEAF_SIZE) return [rows]
  const pole = () => cosineWith(rowOf(matrix, rows[draw(rows.length)] ?? 0))
  const [north, south] = [pole(), pole()]
  for (const row of rows) lean[row] = north(matrix, row) - south(matrix, row)
  rows.sort((a, b) => (lean[a] ?? 0) - (lean[b] ?? 0))
  const middle = rows.length >> 1
  return [rows.subarray(0, middle), rows.subarray(middle)].flatMap((half) => leavesOf(matrix, half, draw, lean))
}

/** For each row, up to `count` others with a positive cosine, nearest first. */
export const nearestNeighbours = (
  matrix: Matrix,
  count: number,
  draw: Draw,
): ReadonlyArray<ReadonlyArray<Neighbour>> => {
  const nearest = Array.from({ length: matrix.rows }, (): Array<Neighbour> => [])
  const offer = (to: number, row: number, cosine: number) => {
    const list = nearest[to] ?? []
    if (cosine <= (list[count - 1]?.cosine ?? 0) || list.some((known) => known.row === row)) return
    list.splice(list.findLastIndex((known) => known.cosine >= cosine) + 1, 0, { row, cosine })
    if (list.length > count) list.pop()
  }
  const compare = (row: number, others: Iterable<number>) => {
    const cosineTo = cosineWith(rowOf(matrix, row))
    for (const other of others) {
      if (other === row) continue
      const cosine = cosineTo(matrix, other)
      offer(row, other, cosine)
      offer(other, row, cosine)
    }
  }
  const compareAll = (rows: Int32Array) => {
    for (const [at, row] of rows.entries()) compare(row, rows.subarray(at + 1))
  }

  if (matrix.rows <= EXACT_UP_TO) {
    compareAll(indexes(matrix.rows))
    return nearest
  }
  const lean = new Float32Array(matrix.rows)
  for (let tree = 0; tree < TREES; tree++) leavesOf(matrix, indexes(matrix.rows), draw, lean).forEach(compareAll)
  const closest = (row: number) => (nearest[row] ?? []).slice(0, REFINED_THROUGH).map((each) => each.row)
  for (let row = 0; row < matrix.rows; row++) compare(row, new Set(closest(row).flatMap(closest)))
  return nearest
}

/** Each pair once, weighted by its cosine: where `either` lists the other, or only where `both` do. */
export const edgesBetween = (
  nearest: ReadonlyArray<ReadonlyArray<Neighbour>>,
  listedBy: "either" | "both",
): ReadonlyArray<Edge> =>
  nearest.flatMap((neighbours, from) =>
    neighbours
      .filter(({ row }) => (nearest[row]?.some((back) => back.row === from) ? from < row : listedBy === "either"))
      .map(({ row, cosine }) => ({ from, to: row, weight: cosine })),
  )
