import * as Either from "effect/Either"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { callerZone, isoTime, keysOf, redactByOwnRules, redactValue, truncate, unique } from "../../platform/mod.ts"
import { InvalidPlan, PlanConflict } from "../errors.ts"
import { type Acting, heldByAnother, unless } from "../rules/acting.ts"
import { requireReasonToRelax, requireUnfinished, withCriteria } from "../rules/criteria.ts"
import { differences, eventsFor, type NewEvent, type Patch } from "../rules/event.ts"
import { parseDeferral, unlessNone } from "../rules/fields.ts"
import { hasTooManyAncestors, MOST_ANCESTORS } from "../rules/graph.ts"
import { blankTask, foldId, type Task } from "../rules/task.ts"
import { allocateIds, loadTasks, tasksWith } from "../storage/tasks.ts"
import { query } from "../storage/transaction.ts"
import type { Plan, PlanEntry, PlanPath } from "./format.ts"
import { asStoredIn, fieldsOfEntry, mergePlan } from "./merge.ts"

const mistake = (path: PlanPath, message: string) => new InvalidPlan({ message, detail: { path } })

const referencesOf = ({ after = [], parent, from }: PlanEntry) => [...after, parent ?? [], from ?? []].flat()

const indexOfRepeat = (names: ReadonlyArray<string>): number => {
  const seen = new Set<string>()
  return names.findIndex((name) => seen.size === seen.add(name).size)
}

/** What is wrong with a plan's keys and parents, whatever the store holds. */
const mistakeIn = ({ tasks }: Plan): InvalidPlan | undefined => {
  const repeat = indexOfRepeat(tasks.map(({ key }) => key))
  if (repeat >= 0) return mistake(["tasks", repeat, "key"], `the key ${tasks[repeat]?.key} is used twice`)
  const parents = new Map(tasks.map(({ key, parent }) => [key, parent]))
  const deep = tasks.findIndex(({ key }) => hasTooManyAncestors(key, (each) => parents.get(each)))
  return deep < 0
    ? undefined
    : mistake(["tasks", deep, "parent"], `a task may have at most ${MOST_ANCESTORS} ancestors`)
}

const shown = (value: unknown): string => truncate(JSON.stringify(redactValue(value, redactByOwnRules)), 200)

interface Wanted {
  readonly name: string
  readonly key: string
  readonly planned: NonNullable<Task["planned"]>
  readonly origin: string | undefined
  readonly doneCriteria: ReadonlyArray<string>
}

const linksWith = ({ links }: Task, origin: string | undefined): Patch =>
  origin === undefined || links.some(({ target }) => target === origin)
    ? {}
    : { links: [...links, { target: origin, type: "discovered-from" }] }

const creation = (blank: Task, { name, key, planned, origin, doneCriteria }: Wanted, by: Acting) => {
  const criteria = withCriteria(blank, [
    ...planned.fields.criteria,
    ...doneCriteria.map((text) => ({ text, verify: null })),
  ])
  const set = { ...planned.fields, ...criteria, ...linksWith(blank, origin), plan: { name, key }, planned }
  return eventsFor(blank, [{ type: "created", set, reason: by.reason }], by)
}

const revision = (task: Task, { name, key, planned, origin, doneCriteria }: Wanted, by: Acting) =>
  Either.gen(function* () {
    const isOwn = task.plan?.name === name
    const merge = mergePlan(task, planned.fields, isOwn ? task.planned?.fields : undefined, doneCriteria)
    const set = differences(task, { ...merge.set, ...linksWith(task, origin) })
    if (set.criteria) yield* requireUnfinished(task, by)
    if (merge.relaxes) yield* requireReasonToRelax(task, by)
    const isUpdated = keysOf(set).length > 0
    const conflict =
      merge.conflicts.length > 0 &&
      new PlanConflict({
        message: "the plan and the store both changed a field; make them agree, or take the plan's side with --force",
        missing: merge.conflicts.map(
          ({ field, plan, store }) =>
            `${key}: ${field} is ${shown(plan)} in the plan and ${shown(store)} in ${task.id}`,
        ),
        hint: command`task export --format plan ${isOwn ? ["--plan", name] : []}`,
      })
    const record = isOwn || task.plan === null ? { plan: { name, key }, planned } : {}
    const changes = yield* unless([conflict, isUpdated && heldByAnother(task, by)], by, [
      { type: "edited", set: { ...set, ...record } },
    ])
    return { outcome: isUpdated ? "updated" : "unchanged", events: eventsFor(task, changes, by) } as const
  })

/** Works out what a plan would do: its events, and the refusals that stand in the way. */
export const weighPlan = (plan: Plan, doneCriteria: ReadonlyArray<string>) =>
  query(function* ({ by }) {
    const name = plan.plan.trim()
    const keys = plan.tasks.map(({ key }) => key)
    const wrong = mistakeIn(plan)
    if (wrong) return yield* wrong
    const own = new Map((yield* tasksWith("plan", [name])).map((task) => [task.plan?.key ?? "", task]))
    const named = new Map(
      (yield* loadTasks([...keys, ...plan.tasks.flatMap(referencesOf)])).map((task) => [foldId(task.id), task]),
    )
    // An exported plan gives a task that it does not own its id as a key.
    const existing = (key: string) =>
      own.get(key) ?? (named.get(foldId(key))?.plan?.name === name ? undefined : named.get(foldId(key)))
    const fresh = (yield* allocateIds(keys.filter((key) => !existing(key)).length)).values()
    const ids = new Map(keys.map((key) => [key, existing(key)?.id ?? fresh.next().value ?? ""]))

    const twice = indexOfRepeat([...ids.values()])
    if (twice >= 0)
      return yield* mistake(["tasks", twice, "key"], `${keys[twice]} names a task that an earlier key does`)

    const events: Array<NewEvent> = []
    const refusals: Array<Either.Either.Left<ReturnType<typeof revision>>> = []
    const keysThat: Record<"created" | "updated" | "unchanged", Array<string>> = {
      created: [],
      updated: [],
      unchanged: [],
    }
    for (const [at, entry] of plan.tasks.entries()) {
      const resolve = (field: string) => (reference: string) =>
        Either.fromNullable(ids.get(reference) ?? own.get(reference)?.id ?? named.get(foldId(reference))?.id, () =>
          mistake(
            ["tasks", at, field],
            `${reference} is neither a key of this plan nor a task's id${didYouMean(nearMatches(reference, keys))}`,
          ),
        )
      const task = existing(entry.key)
      const defer = entry.defer ?? null
      // A duration counts from the apply that first saw it.
      const defer_until =
        task?.planned?.defer === defer
          ? task.planned.fields.defer_until
          : yield* Either.mapLeft(parseDeferral(defer ?? "none", by.now, yield* callerZone), ({ message }) =>
              mistake(["tasks", at, "defer"], message),
            )
      const parent = entry.parent === undefined ? null : ids.has(entry.parent) ? entry.parent : unlessNone(entry.parent)
      const given = fieldsOfEntry(entry, {
        after: unique(yield* Either.all((entry.after ?? []).map(resolve("after")))),
        parent: parent === null ? null : yield* resolve("parent")(parent),
        defer_until,
      })
      const fields = task ? asStoredIn(task, given) : given
      const origin = entry.from === undefined ? undefined : yield* resolve("from")(entry.from)
      const wanted = { name, key: entry.key, planned: { fields, defer }, origin, doneCriteria }
      if (!task) {
        events.push(...creation(blankTask(ids.get(entry.key) ?? "", isoTime(by.now)), wanted, by))
        keysThat.created.push(entry.key)
        continue
      }
      const weighed = revision(task, wanted, by)
      if (Either.isLeft(weighed)) refusals.push(weighed.left)
      else {
        events.push(...weighed.right.events)
        keysThat[weighed.right.outcome].push(entry.key)
      }
    }

    const orphans = [...own].filter(([key]) => !ids.has(key))
    return {
      events,
      refusals,
      summary: {
        ...keysThat,
        orphaned: orphans.map(([key]) => key),
        ids: Object.fromEntries([...ids, ...orphans.map(([key, { id }]) => [key, id] as const)]),
      },
    }
  })
