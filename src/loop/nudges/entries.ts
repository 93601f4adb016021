// Memory as an agent is told it: a few bounded lines each.

import { type Item, isHard, itemOf, placesOf, type Topic } from "../../graph/mod.ts"
import { oneLine, sha256 } from "../../platform/mod.ts"
import { quoted, tokensIn } from "./fitting.ts"

export interface Entry {
  /** The entity that it is about. */
  readonly key: string
  /** Tells it from any other entry about that entity. */
  readonly mark: string
  readonly view: string
  readonly text: string
}

const LABELS: Readonly<Record<string, string>> = {
  coding_preferences: "Rule",
  decisions: "Decision",
  prior_bugs: "Known failure",
  timeline: "Recent change",
  infra_topology: "Topology",
  docs: "Note",
}
const FIX_LABELS = { resolved: "Fix", disputed: "Disputed fix", failed: "Did not work" } as const
const FIXES_SHOWN = 3
const STEPS_SHOWN = 4

const fixLines = ({ fixes = [] }: Item) =>
  fixes
    .slice(0, FIXES_SHOWN)
    .flatMap(({ outcome, summary, root_cause, steps = [] }) => [
      ...(root_cause ? [`  Cause: ${quoted(root_cause, 320)}`] : []),
      `  ${FIX_LABELS[outcome]}: ${quoted(summary.split("\n", 1)[0] ?? "", 320)}`,
      ...steps.slice(0, STEPS_SHOWN).map((step) => `    ${quoted(step, 360)}`),
    ])

export const markOf = ({ key, isShared, lead }: Topic): string =>
  isShared ? `${key} ${sha256(lead.description ?? "", 12)}${isHard(lead) ? " hard" : ""}` : key

const noticeLines = ({ contradictions = [] }: Item) =>
  contradictions.flatMap(({ summary, prevails }) =>
    prevails ? `  A newer rule may contradict this: ${quoted(summary, 120)}` : [],
  )

const isCutFrom = (summary: string, line: string) => summary.endsWith("…") && line.startsWith(summary.slice(0, -1))

/** A hard rule is told whole: its last words may be the exception. */
export const entryOf = (topic: Topic, now: string): Entry => {
  const isWhole = isHard(topic.lead)
  const width = isWhole ? Number.POSITIVE_INFINITY : 240
  const item = itemOf(topic, now, { detail: isWhole ? "full" : "compact", relations: "summary" })
  const { path, service, language, framework, environment } = item.scope
  const source = item.source_refs.find((ref) => !ref.startsWith("record:"))?.replace(/^(session:.{8}).*/, "$1")
  const facts = [
    isWhole && "hard",
    ...(item.scopes ? placesOf(item) : [path, service, language, framework, environment]),
    item.status === "stale" && "may be out of date",
    item.status === "unreviewed" && "an agent's, not yet accepted",
    source,
  ]
  const lines = item.description?.split("\n") ?? []
  // A summary that was cut short is whole in the description.
  const heading = (isWhole && lines.find((line) => isCutFrom(item.summary, line))) || item.summary
  const more = lines.filter((line) => ![oneLine(heading), ""].includes(oneLine(line)))
  const aside = quoted(facts.filter(Boolean).join(", "), isWhole ? width : undefined)
  return {
    key: topic.key,
    mark: markOf(topic),
    view: topic.view.name,
    text: [
      `- ${LABELS[topic.view.include] ?? "Note"}: ${quoted(heading, width)}${aside && ` (${aside})`}`,
      ...(more.length > 0 ? [`  ${quoted(more.join("; "), width)}`] : []),
      ...noticeLines(item),
      ...fixLines(item),
    ].join("\n"),
  }
}

/** The entries that fit, in order. The first loses its last lines rather than be left out. */
export const entriesThatFit = <A extends Entry>(entries: ReadonlyArray<A>, budget: number): ReadonlyArray<A> => {
  let left = budget
  return entries.flatMap((entry, at) => {
    const lines = entry.text.split("\n")
    while (at === 0 && lines.length > 1 && tokensIn(lines.join("\n")) > left) lines.pop()
    const text = lines.join("\n")
    if (tokensIn(text) > left) return []
    left -= tokensIn(text)
    return { ...entry, text }
  })
}
