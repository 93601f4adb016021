import type { Output } from "../client.ts"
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

export const MEMORY_TABS = [
  ["Graph", "memory"],
  ["Inbox", "memory/inbox"],
  ["Quality", "memory/quality"],
] as const

export type Relation = Output<"graph search-entities">["entities"][number]["supporting_claims"][number]

const FAMILIES: ReadonlyArray<readonly [name: string, colour: string, prefixes: RegExp]> = [
  ["Bugs", "bad", /^bug_pattern:/],
  ["Fixes", "good", /^fix:/],
  ["Rules and decisions", "odd", /^(preference|policy|decision):/],
  ["Systems", "busy", /^(repo|service|environment|datastore|cluster|deployment_target):/],
  ["Code", "accent", /^(code|dependency|api_contract|adapter|config|feature):/],
  ["People", "warn", /^(team|person):/],
]

/** The ontology has more types than a reader can tell colours apart, so they are coloured by family. */
export const familyOf = (key: string): readonly [name: string, colour: string] => {
  const [name = "Other", colour = "quiet"] = FAMILIES.find(([, , prefixes]) => prefixes.test(key)) ?? []
  return [name, colour]
}

export type Entity = Pick<Output<"graph neighborhood">["entity"], "entity_key" | "summary">

/** Their keys are often hashes, and what they are about is in their claims. */
const KEYED_BY_CHANCE = /^(bug_pattern|fix|decision|preference|activity):/

/** The best name that is to hand for an entity. */
export const titleOf = (key: string, entities: ReadonlyArray<Entity>, claims: ReadonlyArray<Relation>): string =>
  entities.find(({ entity_key }) => entity_key === key)?.summary ??
  claims
    .find(({ subject_key, fact }) => subject_key === key && KEYED_BY_CHANCE.test(key) && !fact.startsWith(key))
    ?.fact.trim()
    .split("\n")[0] ??
  key.slice(key.indexOf(":") + 1)
