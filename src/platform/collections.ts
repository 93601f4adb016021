import * as Predicate from "effect/Predicate"

/** `Map.groupBy`, which Node 20 lacks. */
export const groupBy = <A, Key>(items: Iterable<A>, keyOf: (item: A) => Key): ReadonlyMap<Key, ReadonlyArray<A>> => {
  const groups = new Map<Key, Array<A>>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

export const sumOf = <A>(items: Iterable<A>, amountOf: (item: A) => number): number => {
  let sum = 0
  for (const item of items) sum += amountOf(item)
  return sum
}

/** The items in order, each once. `Arr.dedupe` compares every pair. */
export const unique = <A>(items: Iterable<A>): ReadonlyArray<A> => [...new Set(items)]

/** `Object.keys`, typed as the names that they are. */
export const keysOf = <A extends object>(record: A): ReadonlyArray<keyof A & string> =>
  Object.keys(record).filter((key): key is keyof A & string => key in record)

/** Equality of JSON values, whatever the order of their keys. As in JSON, a field that is undefined is absent. */
export const same = (a: unknown, b: unknown): boolean => {
  if (a === b) return true
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => same(item, b[at]))
  if (!Predicate.isRecord(a) || !Predicate.isRecord(b)) return false
  return (
    Object.keys(a).every((key) => same(a[key], b[key])) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined)
  )
}
