import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { NonBlank, oneLine, unique } from "../../contract/mod.ts"
import type { InvalidImport } from "../errors.ts"
import { maybe, Priority } from "../limits.ts"
import { unixLines } from "../rules/fields.ts"
import { foldId, INDEFINITELY, type Link, LinkType } from "../task.ts"
import { checklistIn } from "./checklist.ts"
import { decodeAt, ForeignTime, type Placed, requireDistinctIds } from "./reading.ts"
import type { ForeignTask, Shipment } from "./records.ts"

const Text = maybe(Schema.String)

const Dependency = Schema.Struct({ issue_id: Text, depends_on_id: Schema.String, type: Text })

const Issue = Schema.Struct({
  id: NonBlank,
  title: NonBlank,
  description: Text,
  design: Text,
  acceptance_criteria: Text,
  notes: Text,
  status: Text,
  priority: maybe(Priority),
  issue_type: Text,
  assignee: Text,
  labels: maybe(Schema.Array(Schema.String)),
  external_ref: Text,
  created_by: Text,
  close_reason: Text,
  created_at: maybe(ForeignTime),
  updated_at: maybe(ForeignTime),
  closed_at: maybe(ForeignTime),
  defer_until: maybe(ForeignTime),
  comments: maybe(Schema.Array(Schema.Struct({ author: Text, text: Schema.String, created_at: maybe(ForeignTime) }))),
  dependencies: maybe(Schema.Array(Dependency)),
})
type Issue = typeof Issue.Type
type Dependency = typeof Dependency.Type

type Raw = Readonly<Record<string, unknown>>

/** Newer exports begin with a line that says where they came from. */
const isHeader = ({ _schema, id }: Raw): boolean => _schema !== undefined && id === undefined

const isSkipped = ({ _type = "issue", status, ephemeral, wisp, is_template }: Raw): boolean =>
  _type !== "issue" || String(status).toLowerCase() === "tombstone" || [ephemeral, wisp, is_template].some(Boolean)

const statusOf = ({ status }: Issue): string => status?.trim().toLowerCase().replace(/[ -]/g, "_") || "open"

const kindOf = ({ type }: Dependency): string => type?.trim().toLowerCase().replaceAll("_", "-") || "blocks"

const STATUSES = new Map<string, ForeignTask["status"]>([
  ["open", "open"],
  ["in_progress", "in_progress"],
  ["hooked", "in_progress"],
  ["closed", "done"],
])

const taskOf = (
  issue: Issue,
  raw: Raw,
  edges: ReadonlyArray<Dependency>,
  unfinished: ReadonlySet<string>,
): ForeignTask => {
  const targets = (kind: string) =>
    unique(edges.filter((edge) => kindOf(edge) === kind).map((edge) => edge.depends_on_id))
  const after = targets("blocks")
  const [parent = null] = targets("parent-child")
  const links = edges.flatMap((edge): ReadonlyArray<Link> => {
    const [kind, target] = [kindOf(edge), edge.depends_on_id]
    if (kind === "blocks" || (kind === "parent-child" && target === parent)) return []
    return [{ target, type: Schema.is(LinkType)(kind) ? kind : "related" }]
  })
  const known = STATUSES.get(statusOf(issue))
  // Whatever beads held back stays held back, unless a date or a dependency already does that.
  const isHeldBack = known === undefined && !after.some((id) => unfinished.has(foldId(id)))
  const design = issue.design?.trim() && `## Design\n\n${issue.design}`
  const { criteria, remarks } = checklistIn(issue.acceptance_criteria ?? "")
  const notes = [
    ...(issue.notes ? [{ text: issue.notes, actor: null, at: issue.updated_at ?? null }] : []),
    ...(issue.comments ?? []).map(({ text, author, created_at }) => ({
      text,
      actor: author || null,
      at: created_at ?? null,
    })),
  ]
  return {
    id: issue.id.trim(),
    title: oneLine(issue.title),
    body: unixLines([issue.description, design, remarks].filter(Boolean).join("\n\n")),
    status: known ?? "open",
    priority: issue.priority ?? 2,
    type: issue.issue_type || "task",
    labels: unique(issue.labels ?? []),
    parent,
    after,
    links,
    references: issue.external_ref ? [issue.external_ref] : [],
    assignee: issue.assignee?.trim() || null,
    defer_until: issue.defer_until ?? (isHeldBack ? INDEFINITELY : null),
    criteria: criteria.map(({ text, checked }) => ({
      text,
      checked: checked || known === "done",
    })),
    notes: notes.filter(({ text }) => text.trim() !== ""),
    extra: Object.fromEntries(
      Object.entries(raw).filter(([field]) =>
        field === "status" ? !known : field !== "_type" && !Object.hasOwn(Issue.fields, field),
      ),
    ),
    created_by: issue.created_by?.trim() || null,
    created_at: issue.created_at ?? null,
    updated_at: issue.updated_at ?? null,
    closed_at: issue.closed_at ?? null,
    close_reason: issue.close_reason || null,
  }
}

export const readBeads = (lines: ReadonlyArray<Placed<Raw>>): Either.Either<Shipment, InvalidImport> =>
  Either.gen(function* () {
    const decode = decodeAt(Issue)
    const records = lines.filter(({ value }) => !isHeader(value))
    const kept = records.filter(({ value }) => !isSkipped(value))
    const issues = yield* Either.all(
      kept.map((line) => Either.map(decode(line), (value) => ({ place: line.place, value, raw: line.value }))),
    )
    yield* requireDistinctIds(issues)

    const edges = new Map(issues.map(({ value }): [string, Array<Dependency>] => [foldId(value.id), []]))
    const warnings: Array<string> = lines.length === 0 ? ["the file is empty"] : []
    for (const { value } of issues) {
      for (const edge of value.dependencies ?? []) {
        const owner = edges.get(foldId(edge.issue_id || value.id))
        if (owner) owner.push(edge)
        else warnings.push(`${value.id}: dropped an edge from ${edge.issue_id}, which is not imported`)
      }
    }
    const unfinished = new Set(
      issues.filter(({ value }) => statusOf(value) !== "closed").map(({ value }) => foldId(value.id)),
    )
    const foreign = issues.map(({ value, raw }) => taskOf(value, raw, edges.get(foldId(value.id)) ?? [], unfinished))
    return { format: "beads", foreign, histories: [], actors: [], skipped: records.length - kept.length, warnings }
  })
