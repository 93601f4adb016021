import { param, to, withParams } from "../router.ts"

/** The entities that were opened, oldest first. A key has no line break. */
export const openedKeys = (): ReadonlyArray<string> => param("open")?.split("\n") ?? []

const MOST_OPENED = 8

/** Selects an entity, and adds its neighbours to the graph on show. */
export const entityUrl = (key: string): string => {
  const opened = [...openedKeys().filter((each) => each !== key), key].slice(-MOST_OPENED)
  return withParams({ open: opened.join("\n"), claim: undefined, limit: undefined })
}

/** The graph around one entity, from another view. */
export const memoryUrl = (key: string, claim?: string): string => to("memory", { open: key, claim })
