/** The items in order, in groups that each end once they weigh `most`, so that memory stays bounded. */
export const inGroups = <A>(items: Iterable<A>, most: number, weightOf: (item: A) => number) => {
  const groups: Array<Array<A>> = []
  let weight = most
  for (const item of items) {
    if (weight >= most) {
      groups.push([])
      weight = 0
    }
    groups.at(-1)?.push(item)
    weight += weightOf(item)
  }
  return groups
}
