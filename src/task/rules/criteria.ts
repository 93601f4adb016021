import * as Either from "effect/Either"
import { command } from "../../contract/mod.ts"
import { CriterionNotFound, VerifyOnly, type WrongState } from "../errors.ts"
import { type Acting, heldByAnother, noChange, requireReason, unless } from "./acting.ts"
import type { Change, Patch } from "./event.ts"
import { UNFINISHED, wrongState } from "./lifecycle.ts"
import { type Criterion, isClosed, type NewCriterion, type Task } from "./task.ts"

export const criterionAt = (
  { id, criteria }: Pick<Task, "id" | "criteria">,
  index: number,
): Either.Either<Criterion, CriterionNotFound> =>
  Either.fromNullable(
    criteria.find((criterion) => criterion.index === index),
    () =>
      new CriterionNotFound({
        task: id,
        index,
        message: `${id} has no criterion ${index}; it has ${criteria.map((each) => each.index).join(", ") || "none"}`,
        hint: command`task criteria list ${id}`,
      }),
  )

export const isSameCriterion = (a: NewCriterion, b: NewCriterion): boolean => a.text === b.text && a.verify === b.verify

/** Adds those that the task lacks. An index is never used twice. */
export const withCriteria = (
  task: Pick<Task, "criteria" | "next_criterion">,
  added: ReadonlyArray<NewCriterion>,
): Pick<Task, "criteria" | "next_criterion"> => {
  const criteria = [...task.criteria]
  let index = task.next_criterion
  for (const { text, verify } of added) {
    if (!criteria.some((known) => isSameCriterion(known, { text, verify }))) {
      criteria.push({ index: index++, text, checked: false, verify })
    }
  }
  return { criteria, next_criterion: index }
}

/** A closed task's criteria are the record of what it was closed against. */
export const requireUnfinished = (task: Task, by: Acting): Either.Either<void, WrongState> =>
  isClosed(task) ? wrongState(task, by, "change the criteria of", UNFINISHED) : Either.void

/** Once work has begun, whoever moves the goal must say why. */
export const requireReasonToRelax = (task: Task, by: Acting) =>
  task.started_at === null
    ? Either.void
    : requireReason(by, `changing a criterion of ${task.id} after its first claim`, "why it no longer applies")

const change = (task: Task, by: Acting, type: Change["type"], set: Patch) =>
  Either.flatMap(requireUnfinished(task, by), () => unless([heldByAnother(task, by)], by, [{ type, set }]))

export const tick = (task: Task, by: Acting, indexes: ReadonlyArray<number>, checked: boolean) =>
  Either.gen(function* () {
    const chosen = yield* Either.all(indexes.map((index) => criterionAt(task, index)))
    const verified = chosen.filter(({ verify }) => checked && verify !== null)
    if (verified.length > 0) {
      return yield* Either.left(
        new VerifyOnly({
          message: `only its command can tick criterion ${verified.map(({ index }) => index).join(", ")} of ${task.id}`,
          missing: verified.map(({ index, verify }) => `criterion ${index}: runs ${verify}`),
          hint: command`task done ${task.id} ${by.as}`,
        }),
      )
    }
    if (chosen.every((criterion) => criterion.checked === checked)) return yield* noChange
    const criteria = task.criteria.map((each) => (chosen.includes(each) ? { ...each, checked } : each))
    return yield* change(task, by, checked ? "checked" : "unchecked", { criteria })
  })

export const addCriterion = (task: Task, by: Acting, added: NewCriterion) =>
  change(task, by, "criteria_changed", withCriteria(task, [added]))

export const editCriterion = (task: Task, by: Acting, index: number, wanted: Partial<NewCriterion>) =>
  Either.gen(function* () {
    const old = yield* criterionAt(task, index)
    const { text = old.text, verify = old.verify } = wanted
    if (isSameCriterion(old, { text, verify })) return yield* noChange
    yield* requireReasonToRelax(task, by)
    const criteria = task.criteria.map((each) => (each === old ? { index, text, checked: false, verify } : each))
    return yield* change(task, by, "criteria_changed", { criteria })
  })

export const removeCriterion = (task: Task, by: Acting, index: number) =>
  Either.gen(function* () {
    const wasRemoved = index < task.next_criterion && task.criteria.every((each) => each.index !== index)
    if (wasRemoved) return yield* noChange
    const old = yield* criterionAt(task, index)
    yield* requireReasonToRelax(task, by)
    return yield* change(task, by, "criteria_changed", { criteria: task.criteria.filter((each) => each !== old) })
  })
