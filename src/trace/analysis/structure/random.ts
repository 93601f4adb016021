import { PCGRandom } from "effect/Utils"

/** Gives a whole number below its argument. */
export type Draw = (bound: number) => number

const SEED = 42

/** The same draws every time, so that the same input always gives the same groups. */
export const seededDraws = (): Draw => {
  const random = new PCGRandom(SEED)
  return (bound) => random.integer(bound)
}

export const indexes = (count: number): Int32Array => new Int32Array(count).map((_, at) => at)

export const shuffledIndexes = (count: number, draw: Draw): Int32Array => {
  const order = indexes(count)
  for (let at = 1; at < count; at++) {
    const other = draw(at + 1)
    order[at] = order[other] ?? 0
    order[other] = at
  }
  return order
}
