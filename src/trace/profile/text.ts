import { priceGapLines } from "../../model/mod.ts"
import { columns, counted, dollars, groupBy, localTime, type Style, section, sumOf, wrap } from "../../platform/mod.ts"
import { shortId } from "../storage/sessions.ts"
import { smallDollars } from "../text/reports.ts"
import type { SpendFinding } from "./findings.ts"
import type { Period, Profile } from "./profile.ts"
import type { Cause, Kind } from "./tally.ts"

export const KIND_NAMES: Readonly<Record<Kind, string>> = {
  opening: "The opening prompt, at every step",
  tool_output: "Tool output, while it was carried",
  messages: "Messages",
  output: "The agent's own output",
  harness: "Added by the harness later",
  subagents: "Subagents",
  compaction: "Compactions",
  cache_rewrite: "Cache rewrites",
  other: "Other",
}

export const CAUSE_NAMES: Readonly<Record<Cause, string>> = {
  idle: "idle past the cache's lifetime",
  model_change: "the model changed",
  tools_change: "just after the tools changed",
  mode_change: "just after the mode changed",
  resume: "just after a resume",
  compaction: "just after a compaction",
  new_prompt: "just after a new prompt",
  agent_message: "just after another agent's message",
  parallel_calls: "just after ten or more calls at once",
  web_search: "just after a web search",
  provider: "the provider's cache missed an unchanged prompt",
  unknown: "unknown",
}

const WIDEST = 100
/** Divided by the limit, this is the least share of the total that gets a line: 1% by default. */
const SMALL_SHARE = 0.05

const partLines = ({ parts, total_usd, cache_rewrites }: Profile, style: Style, limit: number) => {
  const row = (usd: number, name: string) => [smallDollars(usd), `${((100 * usd) / total_usd).toFixed(1)}%`, name]
  const kinds = [...groupBy(parts, ({ kind }) => kind)]
    .map(([kind, own]) => ({ kind, own, usd: sumOf(own, ({ usd }) => usd) }))
    .sort((a, b) => b.usd - a.usd)
  const isWorthALine = ({ usd }: { readonly usd: number }) => usd >= (SMALL_SHARE / limit) * total_usd
  const causes = cache_rewrites.map(({ cause, count, usd }) => ({ key: `${CAUSE_NAMES[cause]} (${count}×)`, usd }))
  const rows = kinds.flatMap(({ kind, own, usd }) => {
    const heading = row(usd, KIND_NAMES[kind]).map(style.bold)
    const all = kind === "cache_rewrite" ? causes : own
    const count = Math.min(limit, all.filter(isWorthALine).length)
    if (count === 0 && !isWorthALine({ usd })) return [heading]
    const rest = all.length > count + 1 ? all.slice(count) : []
    const ofRest = sumOf(rest, ({ usd }) => usd)
    return [
      heading,
      ...all.slice(0, all.length - rest.length).map(({ key, usd }) => row(usd, `  ${key}`)),
      ...(rest.length > 0
        ? [row(ofRest, `  ${rest.length} ${count > 0 ? "more" : "small parts"}`).map(style.dim)]
        : []),
    ]
  })
  return columns(style, rows, { right: [0, 1], indent: 2 })
}

export const savingText = ({ bound, saving_usd }: SpendFinding): string =>
  `${bound === "exact" ? "exactly" : "at most"} ${dollars(saving_usd)}`

const findingLines = (finding: SpendFinding, style: Style): ReadonlyArray<string> => {
  const { change, evidence, would_cost_usd, bound, session_id } = finding
  const indented = (text: string, indent: string) =>
    wrap(text, Math.min(style.width, WIDEST) - indent.length).map((line) => indent + line)
  const total = `${bound === "exact" ? "" : "at least "}${dollars(would_cost_usd)}`
  return [
    ...indented(change, "  ").map(style.bold),
    ...indented(`Saves ${savingText(finding)}, which leaves ${total}.`, "    ").map(style.green),
    ...indented(`${evidence}${session_id ? ` See session ${shortId(session_id)}.` : ""}`, "    ").map(style.dim),
  ]
}

const comparisonLines = ({ at, before, after }: NonNullable<Profile["comparison"]>, style: Style) => {
  const title = `Before and after ${localTime(at)}, for each 100 responses`
  if (before.responses === 0 || after.responses === 0)
    return section(style, title, [`  Nothing ran ${before.responses === 0 ? "before" : "after"} it.`])
  const row = (name: string, usdIn: (period: Period) => number) => {
    const [was, is] = [(100 * usdIn(before)) / before.responses, (100 * usdIn(after)) / after.responses]
    const change = was > 0 ? `${is >= was ? "+" : ""}${Math.round((100 * (is - was)) / was)}%` : "new"
    return [name, dollars(was), dollars(is), change]
  }
  const kinds = new Set([...before.kinds, ...after.kinds].map(({ kind }) => kind))
  const rows = [
    ...[...kinds].map((kind) =>
      row(KIND_NAMES[kind], ({ kinds }) => kinds.find((each) => each.kind === kind)?.usd ?? 0),
    ),
    row("Total", ({ total_usd }) => total_usd).map(style.bold),
    ["Responses", String(before.responses), String(after.responses)].map(style.dim),
    ["Sessions", String(before.sessions), String(after.sessions)].map(style.dim),
  ]
  return section(style, title, [
    ...columns(style, rows, { header: ["", "before", "after", "change"], right: [1, 2, 3], indent: 2 }),
    style.dim("  The work differed too, so look at the part that your change was aimed at."),
  ])
}

/** `limit` is the most parts to name of each kind, and the most savings. */
export const profileLines = (profile: Profile, style: Style, limit: number): ReadonlyArray<string> => {
  const { total_usd, sessions, responses, findings, comparison, unpriced_models } = profile
  const cost = `${dollars(total_usd)}${unpriced_models.length > 0 || profile.unknown_tokens ? "+" : ""}`
  const isUnknown = total_usd === 0 && profile.unknown_tokens !== undefined
  const total = isUnknown ? "An unknown cost" : `${style.bold(style.green(cost))} at API prices,`
  return [
    `${total} for ${counted(responses, "response")} in ${counted(sessions, "session")}`,
    ...priceGapLines(profile, style),
    ...section(style, "Where it went", partLines(profile, style, limit)),
    ...section(
      style,
      `What would have cost less${findings.length > 1 ? " (these overlap: do not add them up)" : ""}`,
      findings.slice(0, limit).flatMap((finding) => findingLines(finding, style)),
    ),
    ...(findings.length > limit ? [style.dim(`  and ${findings.length - limit} more; raise --top to see them`)] : []),
    ...(comparison ? comparisonLines(comparison, style) : []),
    "",
  ]
}
