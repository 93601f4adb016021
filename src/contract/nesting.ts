/** Whether a JSON value has more than so many lists and objects inside one another. It looks no deeper than that. */
export const nestsDeeperThan = (levels: number, value: unknown): boolean => {
  if (typeof value !== "object" || value === null) return false
  if (levels === 0) return true
  for (const item of Array.isArray(value) ? value : Object.values(value))
    if (nestsDeeperThan(levels - 1, item)) return true
  return false
}
