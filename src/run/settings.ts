import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { NonBlank, wholeNumber } from "../contract/mod.ts"
import { DAY_MS, parseDuration, recordOf } from "../platform/mod.ts"
import { setting } from "../project/mod.ts"
import { slotEntity } from "./chores/catalog.ts"

const Duration = Schema.String.pipe(
  Schema.filter(
    (text) =>
      Either.match(parseDuration(text), { onLeft: () => false, onRight: (ms) => ms > 0 && ms <= DAY_MS }) ||
      "must be a duration of up to a day, such as 45m",
  ),
)

const Agent = Schema.Struct({
  command: Schema.NonEmptyArray(Schema.String),
  env: Schema.optional(Schema.Array(NonBlank)),
  slots: Schema.optional(wholeNumber(1, 16)),
  timeout: Schema.optional(Duration),
  stall: Schema.optional(Duration),
})

export const agentsSetting = setting({
  key: "engine.agents",
  description:
    'agents that the engine may ask to start, by name: {"NAME":{"command":[…],"env":[…],"slots":1,"timeout":"60m","stall":"5m"}}',
  schema: recordOf(Agent),
  fallback: {},
})

export interface Slot {
  readonly number: number
  readonly agent: string
  readonly command: ReadonlyArray<string>
  /** Names of the variables to pass on. */
  readonly env: ReadonlyArray<string>
  readonly timeoutMs: number
  readonly stallMs: number
}

/** Numbered from 1, in the order of the agents' names. */
export const slotsOf = (agents: typeof agentsSetting.fallback): ReadonlyArray<Slot> =>
  Object.entries(agents)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([agent, { command, env = [], slots = 1, timeout = "60m", stall = "5m" }]) => {
      const [timeoutMs, stallMs] = [Either.getOrThrow(parseDuration(timeout)), Either.getOrThrow(parseDuration(stall))]
      return Array.from({ length: slots }, () => ({ agent, command, env, timeoutMs, stallMs }))
    })
    .map((slot, at) => ({ ...slot, number: at + 1 }))

export const slotAt = (slots: ReadonlyArray<Slot>, entity: string) =>
  slots.find(({ number }) => slotEntity(number) === entity)
