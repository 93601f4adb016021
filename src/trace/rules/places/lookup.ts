import { groupBy } from "../../../platform/mod.ts"

/** Gives the function that finds the items with any of some keys, in their order. It indexes them when first asked. */
export const lookupBy = <A>(
  items: ReadonlyArray<A>,
  keysOf: (item: A) => Iterable<string>,
): ((keys: ReadonlyArray<string>) => ReadonlyArray<A>) => {
  let index: ReadonlyMap<string, ReadonlyArray<{ readonly item: A; readonly at: number }>> | undefined
  return (keys) => {
    if (keys.length === 0) return []
    index ??= groupBy(
      items.flatMap((item, at) => Array.from(keysOf(item), (key) => ({ key, item, at }))),
      ({ key }) => key,
    )
    const found = keys.flatMap((key) => index?.get(key) ?? [])
    return [...new Set(found.sort((a, b) => a.at - b.at).map(({ item }) => item))]
  }
}
