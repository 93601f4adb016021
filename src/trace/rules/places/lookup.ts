/** Gives the function that finds the items with any of some keys, in their order. It indexes them when first asked. */
export const lookupBy = <A>(
  items: ReadonlyArray<A>,
  keysOf: (item: A) => Iterable<string>,
): ((keys: ReadonlyArray<string>) => ReadonlyArray<A>) => {
  let index: Map<string, Array<A>> | undefined
  const positions = new Map<A, number>()
  const build = () => {
    const built = new Map<string, Array<A>>()
    for (const [at, item] of items.entries()) {
      positions.set(item, at)
      for (const key of new Set(keysOf(item))) if (!built.get(key)?.push(item)) built.set(key, [item])
    }
    return built
  }
  return (keys) => {
    if (keys.length === 0) return []
    index ??= build()
    const lists = keys.map((key) => index?.get(key) ?? []).filter(({ length }) => length > 0)
    if (lists.length <= 1) return lists[0] ?? []
    return [...new Set(lists.flat())].sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0))
  }
}
