import { sumOf } from "../platform/mod.ts"

/** The vector scaled to length 1, so that a dot product is a cosine. The zero vector stays as it is. */
export const unitVector = (values: ArrayLike<number>): Float32Array => {
  const vector = new Float32Array(values)
  const length = Math.sqrt(dot(vector, vector)) || 1
  for (let at = 0; at < vector.length; at++) vector[at] = (vector[at] ?? 0) / length
  return vector
}

export const dot = (a: Float32Array, b: Float32Array): number => {
  let sum = 0
  for (let at = 0; at < a.length; at++) sum += (a[at] ?? 0) * (b[at] ?? 0)
  return sum
}

const FUSION_OFFSET = 60

/** Reciprocal rank fusion: every key of any ranking with its score, best first. Ties keep their first order. */
export const fuseRankings = <Key>(
  ...rankings: ReadonlyArray<ReadonlyArray<Key>>
): ReadonlyArray<readonly [key: Key, score: number]> => {
  const scores = new Map<Key, number>()
  for (const ranking of rankings) {
    for (const [at, key] of ranking.entries()) scores.set(key, (scores.get(key) ?? 0) + 1 / (FUSION_OFFSET + at + 1))
  }
  return [...scores].sort(([, a], [, b]) => b - a)
}

/** A vector in one byte a dimension. Only its direction is kept, which moves a cosine by less than 0.01. */
export const packVector = (vector: Float32Array): Int8Array => {
  let largest = Number.MIN_VALUE
  for (let at = 0; at < vector.length; at++) largest = Math.max(largest, Math.abs(vector[at] ?? 0))
  const packed = new Int8Array(vector.length)
  for (let at = 0; at < vector.length; at++) packed[at] = Math.round(((vector[at] ?? 0) / largest) * 127)
  return packed
}

/** Packed vectors, end to end. */
export interface Matrix {
  readonly dimensions: number
  readonly rows: number
  readonly values: Int8Array
  /** One over each row's length; 0 for a row of zeros. */
  readonly scales: Float32Array
}

export const matrixOf = (values: Int8Array, dimensions: number): Matrix => {
  const scales = new Float32Array(values.length / dimensions)
  for (let row = 0; row < scales.length; row++) {
    let squares = 0
    for (let at = row * dimensions, end = at + dimensions; at < end; at++) {
      const value = values[at] ?? 0
      squares += value * value
    }
    scales[row] = squares === 0 ? 0 : 1 / Math.sqrt(squares)
  }
  return { dimensions, rows: scales.length, values, scales }
}

export const stackVectors = (parts: ReadonlyArray<Int8Array>, dimensions: number): Matrix => {
  const values = new Int8Array(sumOf(parts, ({ length }) => length))
  let end = 0
  for (const part of parts) {
    values.set(part, end)
    end += part.length
  }
  return matrixOf(values, dimensions)
}

export const rowOf = ({ values, dimensions }: Matrix, row: number): Int8Array =>
  values.subarray(row * dimensions, (row + 1) * dimensions)

/** The sum of some rows, each at length 1. */
export const sumOfRows = (matrix: Matrix, rows: Iterable<number>): Float32Array => {
  const sum = new Float32Array(matrix.dimensions)
  for (const row of rows) {
    const [values, scale] = [rowOf(matrix, row), matrix.scales[row] ?? 0]
    for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] ?? 0) + (values[at] ?? 0) * scale
  }
  return sum
}

/** Prepares a vector to be compared with many rows. Its zeros, most of a lexical vector, cost nothing. */
export const cosineWith = (vector: ArrayLike<number>): ((matrix: Matrix, row: number) => number) => {
  const places: Array<number> = []
  const weights: Array<number> = []
  let squares = 0
  for (let at = 0; at < vector.length; at++) {
    const value = vector[at] ?? 0
    if (value === 0) continue
    places.push(at)
    weights.push(value)
    squares += value * value
  }
  const scale = squares === 0 ? 0 : 1 / Math.sqrt(squares)
  return ({ values, dimensions, scales }, row) => {
    const start = row * dimensions
    let sum = 0
    for (let at = 0; at < places.length; at++) sum += (weights[at] ?? 0) * (values[start + (places[at] ?? 0)] ?? 0)
    return sum * scale * (scales[row] ?? 0)
  }
}

/** A database's bytes as the packed vectors that they are. */
export const signedBytes = ({ buffer, byteOffset, length }: Uint8Array): Int8Array =>
  new Int8Array(buffer, byteOffset, length)
