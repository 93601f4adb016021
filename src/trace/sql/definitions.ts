import { activityViews } from "./activity-views.ts"
import { analyticsViews } from "./analytics-views.ts"
import { coreMacros } from "./core-macros.ts"
import { coreViews } from "./core-views.ts"
import { profileViews } from "./profile-views.ts"
import type { Definition } from "./relation.ts"

/** The whole SQL surface. `trace schema`, `trace examples`, the docs and every connection derive from it. */
export const definitions: ReadonlyArray<Definition> = [
  ...coreViews,
  ...activityViews,
  ...profileViews,
  ...coreMacros,
  ...analyticsViews,
]

const ARGUMENTS: Readonly<Record<string, string>> = {
  sid: "(select session_id from sessions order by ended_at desc limit 1)",
  query_vec: "(select embedding from message_embeddings limit 1)",
  interval_text: "'7 days'",
  src: "'user'",
  msg: "'<system-reminder>'",
  label_name: "'correction'",
  signal_name: "'correction'",
  k: "10",
  n: "10",
  cid: "0",
}

export const signatureOf = ({ name, parameters }: Definition): string => `${name}(${parameters.join(", ")})`

export const exampleOf = ({ category, name, parameters, columns, requires }: Definition): string => {
  const call = `${name}(${parameters.map((parameter) => ARGUMENTS[parameter] ?? "30").join(", ")})`
  if (category === "scalar-macro") return `select ${call} as ${name}`
  if (category === "table-macro") return `select * from ${call} limit 10`
  const time = requires === "core" ? columns.find(({ type }) => type === "TIMESTAMP") : undefined
  return `select * from ${name}${time ? ` order by ${time.name} desc` : ""} limit 10`
}
