import * as Schema from "effect/Schema"
import { command, operation, optional, wholeNumber, withDefault } from "../../contract/mod.ts"
import { columns, counted, grouped, type Style } from "../../platform/mod.ts"
import { type AuditOptions, audit, countsByReport } from "../quality/audit.ts"
import { Finding, healthOf, type Report, reports } from "../rules/findings.ts"
import { Counts } from "../rules/model.ts"
import { loadHead } from "../storage/heads.ts"
import { readMemory, type Times } from "../storage/reading.ts"
import { bullet } from "../text/item.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import { limitOf, readsMemory, Share, SubgraphName, timeFields } from "./shared.ts"

const fields = {
  subgraph: optional(SubgraphName, "only this subgraph"),
  latest: optional(wholeNumber(1), "a quick look, at only so many of the latest changes to claims and entities"),
  limit: limitOf(50, 10_000),
  ...timeFields,
}

const Answer = Schema.Struct({
  report: Schema.String,
  status: Schema.Literal("ok", "watch", "degraded"),
  /** All findings, of which `findings` holds the first. */
  total: Schema.Number,
  /** How many older changes `--latest` left out. */
  unexamined: Schema.Number,
  counts: Counts,
  findings: Schema.Array(Finding),
  ...envelopeFields,
})
type Answer = typeof Answer.Type

const nextAfter = (report: Report | "summary", first: Finding | undefined): string => {
  if (report !== "summary") return first?.suggested_action ?? command`graph quality summary`
  return first ? command`graph quality ${first.kind}` : command`graph status`
}

const examine = (report: Report | "summary") => (input: Times & AuditOptions & { readonly limit: number }) =>
  readMemory(input, function* (moment) {
    const { last_id } = yield* loadHead(moment.project)
    const unexamined = Math.max(0, last_id - (input.latest ?? last_id))
    const isWhole = unexamined === 0
    const indexes = (report === "summary" || report === "projection-drift") && input.known_at === undefined && isWhole
    const all = yield* audit(moment, { ...input, indexes, latest: isWhole ? undefined : input.latest })
    const findings = all.filter(({ kind }) => report === "summary" || kind === report)
    return {
      report,
      status: healthOf(findings),
      total: findings.length,
      unexamined,
      counts: report === "summary" ? countsByReport(all) : { [report]: findings.length },
      findings: findings.slice(0, input.limit),
      ...(yield* envelopeOf(moment, `graph quality ${report}`, nextAfter(report, findings[0]))),
    }
  })

const verdict = ({ status, total, unexamined }: Answer, style: Style) =>
  `${{ ok: style.green, watch: style.yellow, degraded: style.red }[status](status)}: ${total === 0 ? "no findings" : counted(total, "finding")}${unexamined > 0 ? `; ${counted(unexamined, "older change")} not examined` : ""}`

const render = (answer: Answer, style: Style) => [
  verdict(answer, style),
  ...answer.findings.flatMap(({ severity, message }) =>
    bullet(`${severity === "error" ? `${style.red("error:")} ` : ""}${message}`, style),
  ),
  answer.total > answer.findings.length && style.dim("There are more; raise --limit."),
  nextLine(style, answer),
]

const definitionOf = (report: Report | "summary") =>
  ({
    path: `graph quality ${report}`,
    description: report === "summary" ? "count the findings of every quality report" : reports[report],
    ...readsMemory,
    input: Schema.Struct(fields),
    output: Answer,

    run: examine(report),
    render,
  }) as const

const reportOperation = (report: Report) => operation(definitionOf(report))

export const duplicateCandidates = reportOperation("duplicate-candidates")
export const staleFacts = reportOperation("stale-facts")
export const conflictingClaims = reportOperation("conflicting-claims")
export const orphanEntities = reportOperation("orphan-entities")
export const projectionDrift = reportOperation("projection-drift")
export const entityLabelDrift = reportOperation("entity-label-drift")

export const lowConfidence = operation({
  ...definitionOf("low-confidence"),
  input: Schema.Struct({ threshold: withDefault(Share, 0.5, "report claims less sure than this"), ...fields }),
})

export const summary = operation({
  ...definitionOf("summary"),
  access: { reach: "project", sandbox: true, explorer: true },
  render: (answer, style) => [
    verdict(answer, style),
    ...columns(
      style,
      Object.entries(answer.counts).map(([report, count]) => [report, grouped(count)]),
      { right: [1], indent: 2 },
    ),
    nextLine(style, answer),
  ],
})
