import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { keysOf, objectOf, oneLine, unique } from "../../platform/mod.ts"
import { InvalidImport } from "../errors.ts"
import { readYaml } from "../plan/yaml.ts"
import { maybe, unixLines } from "../rules/fields.ts"
import { foldId, INDEFINITELY } from "../rules/task.ts"
import { checklistIn, FENCE } from "./checklist.ts"
import { withSourceReadiness } from "./hierarchy.ts"
import { decodeAt, ForeignTime, faultIn, invalidAt, PRIORITIES } from "./reading.ts"
import { type ForeignTask, type Shipment, shipmentOf } from "./records.ts"

interface BacklogFile {
  readonly name: string
  /** Its path from the root of the file system, which says whether it is a draft or archived. */
  readonly path: string
  readonly text: string
}

const Text = maybe(Schema.String)
const Texts = maybe(Schema.ArrayEnsure(Schema.String))

const FrontMatter = Schema.Struct({
  id: NonBlank,
  title: NonBlank,
  status: Text,
  assignee: Texts,
  reporter: Text,
  labels: Texts,
  priority: Text,
  type: Text,
  dependencies: Texts,
  parent_task_id: Text,
  references: Texts,
  created_date: maybe(ForeignTime),
  updated_date: maybe(ForeignTime),
})

const STATUSES = new Map<string, ForeignTask["status"]>([
  ["todo", "open"],
  ["inprogress", "in_progress"],
  ["done", "done"],
])

const foldStatus = (status: string): string => status.toLowerCase().replace(/[\s_-]/g, "")

/** A section's marker, then the headings that stand for it in files that have no markers. */
const SECTIONS = {
  description: ["SECTION:DESCRIPTION", "description"],
  criteria: ["AC", "acceptance criteria"],
  doneCriteria: ["DOD", "definition of done"],
  plan: ["SECTION:PLAN", "implementation plan", "plan"],
  notes: ["SECTION:NOTES", "implementation notes", "notes"],
  summary: ["SECTION:FINAL_SUMMARY", "final summary"],
  comments: ["COMMENTS", "comments"],
} as const
type Section = keyof typeof SECTIONS

const sectionNamed = (name: string): Section | undefined =>
  keysOf(SECTIONS).find((section) => SECTIONS[section].some((each) => each.toLowerCase() === name.toLowerCase()))

const headingIn = (line: string): string | undefined =>
  line.startsWith("## ")
    ? line
        .slice(3)
        .trim()
        .replace(/(\(optional\))?:?$/i, "")
        .trimEnd()
    : undefined

/** Sorts each line into its section. Text under any other heading joins the description, so that none is lost. */
const sectionsIn = (body: string): ((section: Section) => string) => {
  const sorted: Array<{ readonly section: Section; readonly line: string }> = []
  let current: Section = "description"
  let marker: string | undefined
  let isFenced = false
  for (const line of body.split("\n")) {
    const [, name = "", edge] = /^\s*<!-- ([A-Z_:]+):(BEGIN|END) -->\s*$/.exec(line) ?? []
    const heading = marker === undefined && !isFenced ? headingIn(line) : undefined
    if (edge === "BEGIN" && marker === undefined) {
      marker = name
      current = sectionNamed(name) ?? "description"
    } else if (edge === "END" && name === marker) {
      marker = undefined
      isFenced = false
    } else {
      if (heading !== undefined) current = sectionNamed(heading) ?? "description"
      if (FENCE.test(line)) isFenced = !isFenced
      if (heading === undefined || !sectionNamed(heading)) sorted.push({ section: current, line })
    }
  }
  return (wanted) =>
    sorted
      .flatMap(({ section, line }) => (section === wanted ? line : []))
      .join("\n")
      .trim()
}

const handle = (name: string | undefined): string | null => name?.trim().replace(/^@/, "") || null

const COMMENT_HEADER = /^(?:author:(.*)\n+)?created:(.*)\n+--- *\n/gm

const commentsIn = (text: string): ForeignTask["notes"] => {
  const [before = "", ...parts] = `${text}\n`.split(COMMENT_HEADER)
  const comments = Array.from({ length: parts.length / 3 }, (_, at) => ({
    actor: handle(parts[at * 3]),
    at: Option.getOrNull(Schema.decodeUnknownOption(ForeignTime)(parts[at * 3 + 1]?.trim())),
    text: (parts[at * 3 + 2] ?? "")
      .trim()
      .replace(/(^|\n)---$/, "")
      .trimEnd(),
  }))
  return [{ text: before.trim(), actor: null, at: null }, ...comments]
}

/** Backlog.md writes `assignee: @name`, which YAML forbids. */
const quoteHandles = (yaml: string): string =>
  yaml.replace(/^(?:assignee|reporter):.*(?:\n\s*- .*)*/gm, (entry) =>
    entry.replace(/(?<=: +|- +|\[ *|, *)@[^\s,\]'"]+/g, '"$&"'),
  )

const frontMatterOf = ({ name, text }: BacklogFile) =>
  Either.gen(function* () {
    const source = unixLines(text)
    const [whole, opening = "", yaml = ""] = /^(\s*---[ \t]*\n)(|.*?\n)---[ \t]*(?=\n|$)/s.exec(source) ?? []
    if (whole === undefined) {
      return yield* Either.left(
        invalidAt(`${name}, line 1`, "a Backlog.md task begins with front matter between two --- lines"),
      )
    }
    const placeAt = (line: number) => `${name}, line ${opening.split("\n").length - 1 + line}`
    const { value: raw } = yield* Either.mapLeft(readYaml(quoteHandles(yaml)), ({ line, why }) =>
      invalidAt(placeAt(line), why),
    )
    const place = placeAt(1)
    const fields = yield* decodeAt(FrontMatter)({ place, value: raw })
    return { fields, raw: objectOf(raw), body: source.slice(whole.length) }
  })

/** `finished` is the board's last status, folded. */
const taskIn = (file: BacklogFile, finished: string) =>
  Either.map(frontMatterOf(file), ({ fields, raw, body }): ForeignTask => {
    const section = sectionsIn(body)
    const checklists = [section("criteria"), section("doneCriteria")].map(checklistIn)
    const [folder, above] = file.path.split(/[\\/]/).reverse().slice(1)
    const column = foldStatus(fields.status || "todo")
    const named = column === finished ? "done" : STATUSES.get(column)
    const status =
      named === "done" || folder === "completed" ? "done" : above === "archive" ? "cancelled" : (named ?? "open")
    const assignees = (fields.assignee ?? []).flatMap((each) => handle(each) ?? [])
    const priority = PRIORITIES.get(fields.priority?.toLowerCase() ?? "medium")
    const titled = (title: string, text: string) => ({
      text: text && `${title}:\n${text}`,
      actor: null,
      at: fields.updated_date ?? null,
    })
    const isUnused = (field: string) =>
      !Object.hasOwn(FrontMatter.fields, field) ||
      (field === "assignee" && assignees.length > 1) ||
      (field === "priority" && priority === undefined)
    return {
      id: fields.id.trim(),
      title: oneLine(fields.title),
      body: [section("description"), ...checklists.map(({ remarks }) => remarks)].filter(Boolean).join("\n\n"),
      status,
      priority: priority ?? 2,
      type: fields.type?.toLowerCase() || "task",
      labels: unique([
        ...(fields.labels ?? []),
        ...(named === undefined && fields.status ? [fields.status.toLowerCase()] : []),
      ]),
      parent: fields.parent_task_id || null,
      after: unique(fields.dependencies ?? []),
      links: [],
      references: fields.references ?? [],
      assignee: assignees[0] ?? null,
      defer_until: folder === "drafts" && status === "open" ? INDEFINITELY : null,
      criteria: checklists.flatMap(({ criteria }) => criteria),
      notes: [
        titled("Plan", section("plan")),
        titled("Notes", section("notes")),
        titled("Final summary", section("summary")),
        ...commentsIn(section("comments")),
      ].filter(({ text }) => text !== ""),
      extra: Object.fromEntries(Object.entries(raw).filter(([field]) => isUnused(field))),
      created_by: handle(fields.reporter),
      created_at: fields.created_date ?? null,
      updated_at: fields.updated_date ?? null,
      closed_at: null,
      close_reason: status === "cancelled" ? "archived in Backlog.md" : null,
    }
  })

const isArchived = ({ path }: BacklogFile) => /[\\/]archive[\\/][^\\/]+[\\/][^\\/]+$/.test(path)

/** `BACK-017.02` and `task-17.2` have the same number. */
const numberOf = (id: string): string => id.replace(/^\D+/, "").replace(/\b0+(?=\d)/g, "")

/** References keep the prefix and padding that ids had when they were written, and Backlog.md matches them by number. */
const withCurrentIds = (records: ReadonlyArray<ForeignTask>): ReadonlyArray<ForeignTask> => {
  const ids = new Set(records.map(({ id }) => foldId(id)))
  const isTask = (id: string) => /^(?!draft-)\D*\d[\d.]*$/i.test(id)
  const byNumber = new Map(records.flatMap(({ id }) => (isTask(id) ? [[numberOf(id), id]] : [])))
  const current = (id: string) => (ids.has(foldId(id)) || !isTask(id) ? id : (byNumber.get(numberOf(id)) ?? id))
  return records.map((each) => ({
    ...each,
    parent: each.parent && current(each.parent),
    after: each.after.map(current),
  }))
}

/** As in Backlog.md, a file that cannot be read costs only its own task, and the last of `statuses` means finished. */
export const readBacklog = (
  files: ReadonlyArray<BacklogFile>,
  statuses: ReadonlyArray<string> = [],
): Either.Either<Shipment, InvalidImport> => {
  const finished = foldStatus(statuses.at(-1) ?? "done")
  const warnings: Array<string> = []
  if (finished !== "done" && statuses.some((each) => foldStatus(each) === "done"))
    warnings.push(`the board's last status is ${statuses.at(-1)}; tasks that are Done count as finished too`)

  const faults: Array<InvalidImport> = []
  const taken = new Set<string>()
  // Backlog.md takes a dependency on an archived task, or on an id that two tasks have, for one that is never met.
  const unmet = new Set<string>()
  const records = [...files.filter((file) => !isArchived(file)), ...files.filter(isArchived)].flatMap((file) => {
    const read = taskIn(file, finished)
    if (Either.isLeft(read)) {
      faults.push(read.left)
      return []
    }
    const given = read.right.id
    let id = given
    while (taken.has(foldId(id))) id += isArchived(file) ? "-archived" : "-again"
    taken.add(foldId(id))
    if (id !== given) warnings.push(`${file.name} has the id ${given}, as another task does, so it is ${id}`)
    if (isArchived(file) === (id === given)) unmet.add(foldId(given))
    return [{ ...read.right, id }]
  })
  const [fault, ...others] = faults
  if (fault && records.length === 0)
    return Either.left(
      others.length === 0 ? fault : new InvalidImport({ message: fault.message, missing: others.map(faultIn) }),
    )

  const foreign = withCurrentIds(records).map((record) => {
    const stuck = record.status === "open" ? record.after.filter((id) => unmet.has(foldId(id))) : []
    if (stuck.length === 0) return record
    warnings.push(
      `${record.id}: deferred, since it depends on ${stuck.join(", ")}, which is archived or names two tasks`,
    )
    return { ...record, defer_until: INDEFINITELY }
  })
  return Either.right(
    shipmentOf("backlog", {
      foreign: withSourceReadiness(
        foreign,
        () => false,
        (line) => warnings.push(line),
      ),
      skipped: faults.length,
      unreadable: faults.map(faultIn),
      warnings,
    }),
  )
}
