// Two sides may give one index to different criteria, so a change finds its criterion by the wording that it saw.

import { REDACTED } from "../../platform/mod.ts"
import { isSameCriterion } from "../rules/criteria.ts"
import type { NewEvent } from "../rules/event.ts"
import type { Criterion, NewCriterion, Task } from "../rules/task.ts"

const hides = (shown: string, text: string): boolean => {
  const [first = "", ...rest] = shown.split(REDACTED)
  const last = rest.pop()
  if (last === undefined || !text.startsWith(first)) return false
  let at = first.length
  for (const part of rest) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.slice(at).endsWith(last)
}

/** A store may hold a secret that every copy of the text lost on its way out. */
export const isSameText = (a: string | null | undefined, b: string | null | undefined): boolean =>
  a === b || (typeof a === "string" && typeof b === "string" && (hides(a, b) || hides(b, a)))

type Criteria = Pick<Task, "criteria" | "next_criterion">

/** By index, the wordings that each criterion had before. */
export type Wordings = Map<number, ReadonlyArray<NewCriterion>>

/** A wording that was replaced by one who had not seen it. */
interface Overwritten {
  readonly index: number
  readonly wording: NewCriterion
}

/** A run counts only for the exact command. */
const isTickFor = (a: NewCriterion, b: NewCriterion) => isSameText(a.text, b.text) && a.verify === b.verify

const find = (criteria: ReadonlyArray<Criterion>, wordings: Wordings, seen: Criterion): Criterion | undefined =>
  criteria.find((each) => each.index === seen.index && isSameCriterion(each, seen)) ??
  criteria.find((each) => isSameCriterion(each, seen)) ??
  criteria.find(({ index }) => wordings.get(index)?.some((each) => isSameCriterion(each, seen))) ??
  criteria.find(
    (each) => each.index === seen.index && isSameText(each.text, seen.text) && isSameText(each.verify, seen.verify),
  ) ??
  // Releases before 0.3 imported a criterion without its command.
  criteria.find(({ text }) => seen.verify === null && text === seen.text)

/** Makes an event's change to criteria that may have moved on since, and adds to `wordings`. */
export const rebaseCriteria = (
  task: Criteria,
  { type, data }: NewEvent,
  wordings: Wordings,
): Criteria & { readonly overwritten: ReadonlyArray<Overwritten> } => {
  const [before, after] = [data.old.criteria ?? [], data.new.criteria ?? []]
  // A tick holds for the wording that was ticked, and only its own run ticks a command.
  const isTicked = (wanted: Criterion, wording: NewCriterion) =>
    wanted.checked && isTickFor(wanted, wording) && (wording.verify === null || type === "verified")
  const placed = new Map<Criterion, Criterion | undefined>()
  const added: Array<Criterion> = []
  const overwritten: Array<Overwritten> = []
  const order: Array<number> = []
  let next = task.next_criterion

  for (const seen of before) {
    const current = after.some(({ index }) => index === seen.index) ? undefined : find(task.criteria, wordings, seen)
    if (current) placed.set(current, undefined)
  }
  for (const wanted of after) {
    const seen = before.find(({ index }) => index === wanted.index)
    const current = seen
      ? find(task.criteria, wordings, seen)
      : task.criteria.find(
          (each) => wanted.index < task.next_criterion && !placed.has(each) && isSameCriterion(each, wanted),
        )
    if (current) order.push(current.index)
    if (!seen && !current) {
      const index = Math.max(next, wanted.index)
      next = index + 1
      order.push(index)
      added.push({ ...wanted, index, checked: isTicked(wanted, wanted) })
    }
    if (!seen || !current) continue
    const wording = {
      text: wanted.text === seen.text ? current.text : wanted.text,
      verify: wanted.verify === seen.verify ? current.verify : wanted.verify,
    }
    if (!isSameCriterion(wording, current)) {
      const fields = ["text", "verify"] as const
      if (fields.some((field) => wording[field] !== current[field] && seen[field] !== current[field]))
        overwritten.push({ index: current.index, wording: current })
      wordings.set(current.index, [...(wordings.get(current.index) ?? []), current])
      placed.set(current, { ...current, ...wording, checked: isTicked(wanted, wording) })
    } else if (wanted.checked !== seen.checked && isTickFor(seen, current) && isTickFor(wanted, current)) {
      placed.set(current, { ...current, checked: isTicked(wanted, current) })
    }
  }

  const criteria = [...task.criteria.flatMap((each) => (placed.has(each) ? (placed.get(each) ?? []) : each)), ...added]
  // A plan may reorder them. Its order holds if it speaks of them all.
  const isWhole = criteria.every(({ index }) => order.includes(index))
  return {
    criteria: isWhole ? criteria.sort((a, b) => order.indexOf(a.index) - order.indexOf(b.index)) : criteria,
    next_criterion: Math.max(next, data.new.next_criterion ?? 0),
    overwritten,
  }
}
