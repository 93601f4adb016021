import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { PluginApi } from "../../engine/mod.ts"
import { DAY_MS } from "../../platform/mod.ts"
import { PLUGIN } from "./catalog.ts"
import { Item } from "./queue.ts"

type Strikes = Readonly<Record<string, { readonly events: ReadonlyArray<string>; readonly at: string }>>

const PARKED_AT = 2
const FORGIVEN_AFTER_MS = 30 * DAY_MS

const keyOf = (family: string, { project, id, version }: Item): string => `${family} ${project} ${id} ${version}`

export const strikesAgainst = (strikes: Strikes, family: string, item: Item, now: number): number => {
  const entry = strikes[keyOf(family, item)]
  return entry && Math.abs(now - Date.parse(entry.at)) < FORGIVEN_AFTER_MS ? entry.events.length : 0
}

/** An item that was rejected, or failed twice, is passed over so that its queue moves on. */
export const isParked = (...asked: Parameters<typeof strikesAgainst>): boolean => strikesAgainst(...asked) >= PARKED_AT

const aboutAnItem = Schema.decodeUnknownOption(
  Schema.Struct({
    request: Schema.Struct({ plugin_id: Schema.Literal(PLUGIN), family: Schema.String, parameters: Item }),
    effect: Schema.optional(Schema.NullOr(Schema.Struct({ achieved: Schema.NullOr(Schema.Boolean) }))),
  }),
)

const WEIGHTS: Readonly<Record<string, number>> = {
  proposal_rejected: PARKED_AT,
  attempt_effect_reconciled: 1,
  attempt_closed_unknown: 1,
}

/** Strikes are kept by event, so an event that is delivered twice counts once. */
export const withEvent = (strikes: Strikes, { id, type, data, created_at }: PluginApi.EngineEvent): Strikes => {
  const weight = WEIGHTS[type] ?? 0
  const about = weight === 0 ? undefined : Option.getOrUndefined(aboutAnItem(data))
  if (!about || about.effect?.achieved) return strikes
  const kept = Object.entries(strikes).filter(
    ([, { at }]) => Date.parse(created_at) - Date.parse(at) < FORGIVEN_AFTER_MS,
  )
  const key = keyOf(about.request.family, about.request.parameters)
  const earlier = new Map(kept).get(key)?.events ?? []
  const events = [...new Set([...earlier, ...Array.from({ length: weight }, (_, at) => `${id}/${at}`)])]
  return { ...Object.fromEntries(kept), [key]: { events, at: created_at } }
}
