// task-master's tasks.json: `{tag: {tasks}}`, or from before it had tags, `{tasks}`.
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { objectOf, oneLine, Strings, unique } from "../../platform/mod.ts"
import type { InvalidImport } from "../errors.ts"
import { maybe, unixLines } from "../rules/fields.ts"
import { foldId, INDEFINITELY, isClosed, slug } from "../rules/task.ts"
import { withSourceReadiness } from "./hierarchy.ts"
import { decodeAt, ForeignTime, type Placed, PRIORITIES, requireDistinctIds } from "./reading.ts"
import { type ForeignTask, type Shipment, shipmentOf } from "./records.ts"

const Text = maybe(Schema.String)
const Id = Schema.Union(Schema.Number, NonBlank)

const Entry = Schema.Struct({
  id: Id,
  title: NonBlank,
  description: Text,
  details: Text,
  testStrategy: Text,
  status: Text,
  priority: Text,
  assignee: Text,
  tags: maybe(Strings),
  dependencies: maybe(Schema.Array(Id)),
  subtasks: maybe(Schema.Array(Schema.Unknown)),
})

const STATUSES = new Map<string, ForeignTask["status"]>([
  ["pending", "open"],
  ["in-progress", "in_progress"],
  ["review", "in_review"],
  ["done", "done"],
  ["completed", "done"],
  ["cancelled", "cancelled"],
])

const MAIN_TAG = "master"

/** The tasks under each tag. There is none if the value is not task-master's. */
export const tagsIn = (value: unknown): ReadonlyMap<string, ReadonlyArray<unknown>> => {
  if (!Predicate.isRecord(value) || "id" in value) return new Map()
  const tags = [[MAIN_TAG, value] as const, ...Object.entries(value)]
  return new Map(
    tags.flatMap(([tag, each]) => (Predicate.isRecord(each) && Array.isArray(each.tasks) ? [[tag, each.tasks]] : [])),
  )
}

interface Read extends Placed<ForeignTask> {
  /** Its status as task-master names it. */
  readonly state: string
}

const timeIn = (value: unknown) => Either.getOrNull(Schema.decodeUnknownEither(ForeignTime)(value))

/** An entry and its subtasks. Every tag counts from 1, so each but the main one has a `prefix`. */
const entriesOf = (
  given: Placed<unknown>,
  tag: { readonly name: string; readonly prefix: string },
  parent?: Read,
): Either.Either<ReadonlyArray<Read>, InvalidImport> =>
  Either.gen(function* () {
    const entry = yield* decodeAt(Entry)(given)
    const raw = objectOf(given.value)
    // Among subtasks, a number without a dot is a sibling's.
    const idOf = (id: string | number) => {
      const text = String(id).trim()
      return parent && !text.includes(".") ? `${parent.value.id}.${text}` : `${tag.prefix}${text}`
    }
    const state = entry.status?.trim().toLowerCase().replace(/[ _]/g, "-") || "pending"
    const priority = PRIORITIES.get(entry.priority?.trim().toLowerCase() ?? "")
    const section = (heading: string, text = "") => text.trim() && `## ${heading}\n\n${text.trim()}`
    const isUnused = (field: string) =>
      field === "status"
        ? !STATUSES.has(state)
        : field === "priority"
          ? priority === undefined
          : !Object.hasOwn(Entry.fields, field)
    const value: ForeignTask = {
      id: idOf(entry.id),
      title: oneLine(entry.title),
      body: unixLines(
        [entry.description?.trim(), section("Details", entry.details), section("Test strategy", entry.testStrategy)]
          .filter(Boolean)
          .join("\n\n"),
      ),
      status: STATUSES.get(state) ?? "open",
      priority: priority ?? parent?.value.priority ?? 2,
      type: "task",
      labels: unique([...(tag.name === MAIN_TAG ? [] : [tag.name]), ...(entry.tags ?? [])]),
      parent: parent?.value.id ?? null,
      after: unique((entry.dependencies ?? []).map(idOf)),
      links: [],
      references: [],
      assignee: entry.assignee?.trim() || null,
      defer_until: null,
      criteria: [],
      notes: [],
      extra: Object.fromEntries(Object.entries(raw).filter(([field]) => isUnused(field))),
      created_by: null,
      // Only some versions write these, and only on some tasks, so they can neither name a task nor order its changes.
      created_at: null,
      updated_at: null,
      closed_at: timeIn(raw.updatedAt),
      close_reason: null,
    }
    const read = { place: given.place, value, state }
    const below = yield* Either.all(
      (entry.subtasks ?? []).map((each, at) =>
        entriesOf({ place: `${given.place}.subtasks[${at}]`, value: each }, tag, read),
      ),
    )
    return [read, ...below.flat()]
  })

export const readTaskMaster = (
  name: string,
  tags: ReadonlyMap<string, ReadonlyArray<unknown>>,
): Either.Either<Shipment, InvalidImport> =>
  Either.gen(function* () {
    const prefixes = new Set<string>()
    const lists = [...tags].flatMap(([tag, entries]) => {
      let prefix = tag === MAIN_TAG ? "" : `${slug(tag, 60) || "tag"}-`
      while (prefixes.has(prefix)) prefix = `${prefix}tag-`
      prefixes.add(prefix)
      return entries.map((value, at) =>
        entriesOf({ place: `${name}, ${tag}.tasks[${at}]`, value }, { name: tag, prefix }),
      )
    })
    const entries = (yield* Either.all(lists)).flat()
    yield* requireDistinctIds(entries)

    const warnings: Array<string> = []
    const byId = new Map(entries.map((each) => [foldId(each.value.id), each]))
    const isWaiting = ({ after }: ForeignTask) =>
      after.some((id) => !isClosed(byId.get(foldId(id))?.value ?? { status: "done" }))
    // A dependency that explains the status `blocked` also ends it.
    const isPutOff = ({ state, value }: Read) => !STATUSES.has(state) && !(state === "blocked" && isWaiting(value))
    const foreign = entries.map((entry) => {
      const { state, value } = entry
      if (!STATUSES.has(state) && !["blocked", "deferred"].includes(state))
        warnings.push(`${value.id}: deferred, since the status ${state} is not known`)
      const parent = byId.get(foldId(value.parent ?? ""))
      // task-master offers a subtask only as part of a task that is to be worked on.
      const isStranded = parent && (isPutOff(parent) || !["open", "in_progress"].includes(parent.value.status))
      return isPutOff(entry) || (isStranded && !isClosed(value)) ? { ...value, defer_until: INDEFINITELY } : value
    })
    // Once a task is under way, its subtasks are offered whatever it depends on.
    const passesDown = ({ status }: ForeignTask) => status !== "in_progress"
    return shipmentOf("task-master", {
      foreign: withSourceReadiness(foreign, passesDown, (line) => warnings.push(line)),
      warnings,
    })
  })
