import { clipped, counted, oneLine, type Style, truncate, wrap } from "../../platform/mod.ts"
import { type Depth, type Item, placesOf } from "../retrieval/items.ts"
import { tripleOf } from "../rules/model.ts"
import { predicates } from "../rules/ontology.ts"

const FIX_LABELS = { resolved: "fix", disputed: "disputed fix", failed: "did not work" } as const
const LONGEST_GLIMPSE = 240

const fixLines = ({ fixes = [], summary }: Item, style: Style) =>
  fixes.flatMap((fix) => {
    const label = (fix.outcome === "resolved" ? style.green : style.red)(`${FIX_LABELS[fix.outcome]}:`)
    const checks = [
      fix.worked > 0 && `worked ${fix.worked}x`,
      fix.failed > 0 && fix.outcome !== "failed" && `failed ${fix.failed}x`,
    ]
    const text = fix.summary === summary ? "as above" : oneLine(fix.summary)
    return [
      `${label} ${text} ${style.dim(`(${[fix.entity_key, ...checks].filter(Boolean).join(", ")})`)}`,
      ...(fix.root_cause ? [`  cause: ${oneLine(fix.root_cause)}`] : []),
      ...(fix.steps ?? []).map((step, at) => `  ${at + 1}. ${oneLine(step)}`),
    ]
  })

/** What a reader must know before following a rule. */
export const noticeLines = ({ contradictions = [], status }: Item, style: Style): ReadonlyArray<string> =>
  contradictions.map(({ summary, prevails }) => {
    const winner = status === "unreviewed" ? "a rule" : "a newer rule"
    const standing = prevails ? `gives way to ${winner}` : "comes before a rule"
    return `${style.yellow("notice:")} ${standing} that may contradict it: ${summary}`
  })

export const bullet = (text: string, { width }: Style, paint = (line: string) => line): ReadonlyArray<string> =>
  wrap(text, width - 2).map((line, at) => `${at === 0 ? "-" : " "} ${paint(line)}`)

/** One answer as a bullet: what it says, then where it comes from. */
export const itemLines = (item: Item, style: Style, depth?: Depth, heading = item.summary): ReadonlyArray<string> => {
  const { description, breakdown, relations, cautions = [] } = item
  const isFull = depth?.detail === "full"
  const facts = [
    item.entity_key,
    ...placesOf(item).filter((term) => term !== item.entity_key),
    `score ${item.score.toFixed(2)}`,
    item.status !== "active" && item.status,
    item.via && `via ${item.via}`,
    isFull && item.truth,
    depth?.relations === "summary" &&
      `${counted(item.relation_count, "claim")}: ${item.relation_predicates.join(", ")}`,
    ...item.source_refs.filter((ref) => isFull || !ref.startsWith("record:")).slice(0, isFull ? undefined : 1),
  ]
  const said = description?.split("\n").filter((line) => line.trim()) ?? []
  const isLink = !predicates[item.predicate].placed && item.fixes === undefined
  const body = [
    ...(isFull ? said : said.slice(0, isLink ? undefined : 3).map((line) => clipped(line, LONGEST_GLIMPSE))),
    ...fixLines(item, style),
    ...noticeLines(item, style),
    ...cautions.map((caution) => `${style.yellow("caution:")} ${caution}`),
    ...(relations ?? []).map((relation) => `${style.dim("↳")} ${tripleOf(relation)}`),
  ]
  const parts = Object.entries(breakdown ?? {}).flatMap(([name, value]) =>
    value === null ? [] : `${name} ${value.toFixed(2)}`,
  )
  const width = style.width - 2
  return [
    ...bullet(heading, style, style.bold),
    ...[
      ...body.flatMap((line) => wrap(line, width)),
      ...wrap(facts.filter(Boolean).join(" · "), width).map(style.dim),
      ...(isFull ? [item.claim_key, truncate(parts.join(", "), width)].map(style.dim) : []),
    ].map((line) => `  ${line}`),
  ]
}
