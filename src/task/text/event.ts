import { keysOf, oneLine, same, truncate } from "../../platform/mod.ts"
import type { TaskEvent } from "../rules/event.ts"

const BOOKKEEPING = ["claim", "lease_ms", "next_criterion", "planned", "synced", "updated_at"]

const onlyIn = <A>(items: ReadonlyArray<A> = [], others: ReadonlyArray<A> = []) =>
  items.filter((item) => !others.some((other) => same(item, other)))

/** The fields that an event changed, as a caller knows them. */
export const fieldsChangedBy = ({ type, data }: TaskEvent): ReadonlyArray<string> => {
  const fields = keysOf(data.new).filter((field) => !BOOKKEEPING.includes(field))
  return type === "noted" ? ["notes"] : fields.length > 0 ? fields : keysOf(data.new).slice(0, 1)
}

const shown = (value: unknown): string =>
  truncate(oneLine(Array.isArray(value) ? value.join(", ") || "none" : String(value ?? "none")), 40)

const whatHappened = (event: TaskEvent): string => {
  const { old, new: fresh, text = "" } = event.data
  const [gained, lost] = event.type === "detached" ? [old, fresh] : [fresh, old]
  const criteria = onlyIn(fresh.criteria, old.criteria)
  switch (event.type) {
    case "created":
      return fresh.title ?? ""
    case "noted":
      return text
    case "transitioned":
      return `${old.status} -> ${fresh.status}`
    case "claim_taken":
      return `from ${old.claim?.actor}`
    case "lease_renewed":
      return `until ${fresh.claim?.expires_at}`
    case "checked":
    case "unchecked":
    case "criteria_changed":
      return criteria.length > 0
        ? criteria.map(({ index, text }) => `${index}: ${text}`).join("; ")
        : onlyIn(old.criteria, fresh.criteria)
            .map(({ index, text }) => `removed ${index}: ${text}`)
            .join("; ")
    case "verified":
      return onlyIn(fresh.evidence, old.evidence)
        .map(({ ref, exit_code }) => `${ref}: ${exit_code === null ? "timed out" : `exit ${exit_code}`}`)
        .join("; ")
    case "attached":
    case "detached":
      return [
        ...onlyIn(gained.links, lost.links).map(({ type, target }) => `${type} ${target}`),
        ...onlyIn(gained.evidence, lost.evidence).map(({ kind, ref }) => `${kind} ${ref}`),
        ...onlyIn(gained.after, lost.after).map((id) => `after ${id}`),
        ...[gained.binding, gained.workspace].filter(Boolean),
      ].join("; ")
    case "diverged":
      return (fresh.divergence ?? []).map(({ field }) => field).join(", ")
    default:
      return fieldsChangedBy(event)
        .map((field) => {
          const value = Reflect.get(fresh, field)
          const isPlain = [value].flat().every((item) => item === null || typeof item !== "object")
          return isPlain && value !== undefined
            ? `${field}: ${shown(Reflect.get(old, field))} -> ${shown(value)}`
            : field
        })
        .join("; ")
  }
}

export const describeEvent = (event: TaskEvent): string =>
  [
    truncate(oneLine(whatHappened(event)), 160),
    event.data.holder !== undefined && event.type !== "claim_taken" && `(held by ${event.data.holder})`,
    event.forced && "FORCED",
    event.reason !== null && `"${oneLine(event.reason)}"`,
  ]
    .filter(Boolean)
    .join(" ")
