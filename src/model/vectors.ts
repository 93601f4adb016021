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
