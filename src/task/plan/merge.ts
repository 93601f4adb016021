import * as Struct from "effect/Struct"
import { keysOf, oneLine, same, standsFor } from "../../platform/mod.ts"
import { isSameCriterion, withCriteria } from "../rules/criteria.ts"
import type { Patch } from "../rules/event.ts"
import { namesIn, tidyBody, tidyType, unlessNone } from "../rules/fields.ts"
import type { NewCriterion, PlanFields, Task } from "../rules/task.ts"
import type { PlanEntry } from "./format.ts"

const distinct = (criteria: ReadonlyArray<NewCriterion>) =>
  withCriteria({ criteria: [], next_criterion: 0 }, criteria).criteria.map(({ text, verify }) => ({ text, verify }))

/** What an entry asks for, given its references and deferral as the store spells them. */
export const fieldsOfEntry = (
  entry: PlanEntry,
  resolved: Pick<PlanFields, "after" | "parent" | "defer_until">,
): PlanFields => ({
  title: oneLine(entry.title),
  body: tidyBody(entry.body ?? ""),
  priority: entry.priority ?? 2,
  type: tidyType(entry.type ?? "task"),
  labels: namesIn(entry.labels ?? []),
  assignee: unlessNone(entry.assignee ?? "none"),
  needs: namesIn(entry.needs ?? []),
  criteria: distinct(
    [...(entry.criteria ?? []), ...(entry.verify ?? []).map((verify) => ({ text: verify, verify }))].flatMap((each) => {
      const { text, verify = null } = typeof each === "string" ? { text: each, verify: null } : each
      const wording = text ?? verify
      return wording === null ? [] : [{ text: wording.trim(), verify }]
    }),
  ),
  ...resolved,
})

/**
 * A task's side of the comparison, spelled as a plan would be read: an import keeps its source's spelling.
 * The definition of done is not the plan's to manage.
 */
export const fieldsOfTask = (task: Task, doneCriteria: ReadonlyArray<string>): PlanFields => ({
  title: task.title,
  body: tidyBody(task.body),
  priority: task.priority,
  type: tidyType(task.type),
  labels: namesIn(task.labels),
  ...Struct.pick(task, "parent", "after", "assignee", "needs", "defer_until"),
  criteria: distinct(task.criteria.filter(({ text, verify }) => verify !== null || !doneCriteria.includes(text))),
})

/** An exported plan has its secrets redacted. Applying it keeps the texts that it stands for, commands and all. */
export const asStoredIn = (task: Task, fields: PlanFields): PlanFields => ({
  ...fields,
  title: standsFor(fields.title, task.title) ? task.title : fields.title,
  body: standsFor(fields.body, tidyBody(task.body)) ? tidyBody(task.body) : fields.body,
  criteria: fields.criteria.map((given) => {
    if (task.criteria.some((stored) => isSameCriterion(stored, given))) return given
    const { text, verify } =
      task.criteria.find(
        (stored) => standsFor(given.text, stored.text) && standsFor(given.verify ?? "", stored.verify ?? ""),
      ) ?? given
    return { text, verify }
  }),
})

/** Lists are sets: reordering one changes nothing. */
const agree = (a: unknown, b: unknown): boolean =>
  Array.isArray(a) && Array.isArray(b)
    ? a.length === b.length && a.every((item) => b.some((other) => same(item, other)))
    : same(a, b)

interface PlanMerge {
  readonly set: Patch
  /** Fields that both sides changed. `set` holds the plan's value for them. */
  readonly conflicts: ReadonlyArray<{ readonly field: string; readonly plan: unknown; readonly store: unknown }>
  /** A criterion would be removed or reworded. */
  readonly relaxes: boolean
}

/** Writes only what the plan changed since its last apply, so an edit made in the store since then stands. */
export const mergePlan = (
  task: Task,
  wanted: PlanFields,
  base: PlanFields | undefined,
  doneCriteria: ReadonlyArray<string>,
): PlanMerge => {
  const listed = [...wanted.criteria, ...(base?.criteria ?? [])].map(({ text }) => text)
  const stored = fieldsOfTask(
    task,
    doneCriteria.filter((text) => !listed.includes(text)),
  )
  const changed = keysOf(wanted).filter(
    (field) => !agree(wanted[field], stored[field]) && !(base && agree(wanted[field], base[field])),
  )
  const { criteria, ...plain } = Struct.pick<PlanFields, Array<keyof PlanFields>>(wanted, ...changed)
  const isAmong = (list: ReadonlyArray<NewCriterion>, one: NewCriterion) =>
    list.some((each) => isSameCriterion(each, one))
  const kept = task.criteria.filter((each) => !criteria || isAmong(criteria, each) || !isAmong(stored.criteria, each))
  return {
    set: { ...plain, ...withCriteria({ ...task, criteria: kept }, criteria ?? []) },
    conflicts: changed
      .filter((field) => !base || !agree(stored[field], base[field]))
      .map((field) => ({ field, plan: wanted[field], store: stored[field] })),
    relaxes: kept.length < task.criteria.length,
  }
}
