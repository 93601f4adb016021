import type { Output } from "../../reads.ts"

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

export const nameIn = (key: string): string => key.slice(key.indexOf(":") + 1)
