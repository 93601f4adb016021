import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { counted, groupBy, oneLine, Strings, unique } from "../../platform/mod.ts"
import type { InvalidImport } from "../errors.ts"
import { maybe, Priority, unixLines } from "../rules/fields.ts"
import { foldId } from "../rules/task.ts"
import { type Bead, type BeadEdge, type Readiness, readinessAmong, STATUSES } from "./beads-readiness.ts"
import { checklistIn } from "./checklist.ts"
import { withSourceReadiness } from "./hierarchy.ts"
import { decodeAt, ForeignTime, type Placed, requireDistinctIds } from "./reading.ts"
import { type ForeignTask, Memory, type Shipment, shipmentOf } from "./records.ts"

const Text = maybe(Schema.String)

const Dependency = Schema.Struct({
  issue_id: Text,
  depends_on_id: Schema.String,
  type: Text,
  metadata: Schema.optional(Schema.Unknown),
})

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
  labels: maybe(Strings),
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
const isHeader = ({ _schema, id }: Raw) => _schema !== undefined && id === undefined

const fold = (word: unknown): string => (typeof word === "string" ? word.trim().toLowerCase() : "")

const isIssue = ({ _type = "issue" }: Raw) => fold(_type) === "issue"
const isMemory = (raw: Raw): raw is Raw & Memory => fold(raw._type) === "memory" && Schema.is(Memory)(raw)

/** Why a record is not imported. */
const reasonToSkip = (raw: Raw): string | undefined => {
  if (!isIssue(raw)) return fold(raw._type) === "memory" ? "without a key or a text" : `of the type ${raw._type}`
  if (fold(raw.status) === "tombstone") return "deleted"
  return raw.is_template ? "kept as a template" : raw.ephemeral || raw.wisp ? "ephemeral" : undefined
}

const statusOf = ({ status }: Issue): string => fold(status).replace(/[ -]/g, "_") || "open"

const edgeOf = ({ type, depends_on_id, metadata }: Dependency): BeadEdge => ({
  kind: fold(type).replace(/[ _]/g, "-") || "blocks",
  target: depends_on_id.trim(),
  metadata,
})

const taskOf = (issue: Issue, raw: Raw, readiness: Readiness): ForeignTask => {
  const known = STATUSES.get(statusOf(issue))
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
    ...readiness,
    references: issue.external_ref ? [issue.external_ref] : [],
    assignee: issue.assignee?.trim() || null,
    criteria: criteria.map(({ text, checked }) => ({ text, checked: checked || known === "done" })),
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
    const memories = records.map(({ value }) => value).filter(isMemory)
    const others = records.filter(({ value }) => !isMemory(value))
    const skipped = others.filter(({ value }) => reasonToSkip(value) !== undefined)
    const decoded = (line: Placed<Raw>) => Either.map(decode(line), (value) => ({ ...line, value, raw: line.value }))
    const issues = yield* Either.all(others.filter(({ value }) => reasonToSkip(value) === undefined).map(decoded))
    yield* requireDistinctIds(issues)
    const unseen = skipped
      .filter(({ value }) => isIssue(value) && fold(value.status) !== "tombstone")
      .flatMap((line) => Either.getOrUndefined(decoded(line)) ?? [])
    const deleted = skipped
      .filter(({ value }) => fold(value.status) === "tombstone")
      .flatMap((line) => Either.getOrUndefined(decodeAt(Issue.pick("id", "created_at"))(line)) ?? [])

    const warnings: Array<string> = lines.length === 0 ? ["the file is empty"] : []
    const warn = (line: string) => void warnings.push(line)
    const all = [...unseen, ...issues]
    const edges = new Map(all.map(({ value }): [string, Array<BeadEdge>] => [foldId(value.id), []]))
    for (const { value } of all) {
      for (const edge of value.dependencies ?? []) {
        const owner = edges.get(foldId(edge.issue_id || value.id))
        if (owner) owner.push(edgeOf(edge))
        else warn(`${value.id}: dropped an edge from ${edge.issue_id}, which is not imported`)
      }
    }
    const read = all.map(({ value, raw }) => {
      const bead: Bead = {
        id: value.id.trim(),
        status: statusOf(value),
        type: fold(value.issue_type),
        isPinned: Boolean(raw.pinned),
        isImported: reasonToSkip(raw) === undefined,
        defer_until: value.defer_until ?? null,
        edges: edges.get(foldId(value.id)) ?? [],
      }
      return { value, raw, bead }
    })
    const beads = read.map(({ bead }) => bead)
    const readinessOf = readinessAmong(beads, warn)
    const foreign = read.flatMap(({ value, raw, bead }) =>
      bead.isImported ? taskOf(value, raw, readinessOf(bead)) : [],
    )
    const left_behind = Array.from(
      groupBy(skipped, ({ value }) => reasonToSkip(value)),
      ([why, each]) =>
        `${counted(each.length, "record")}, ${why}: ${each.map(({ place, value }) => value.id ?? value.key ?? place).join(", ")}`,
    )
    return shipmentOf("beads", {
      foreign: withSourceReadiness(foreign, () => true, warn),
      memories: memories.map(({ key, value }) => ({ key, value })),
      deleted: deleted.map(({ id, created_at }) => ({ id: id.trim(), created_at: created_at ?? null })),
      skipped: skipped.length,
      left_behind,
      warnings,
    })
  })
