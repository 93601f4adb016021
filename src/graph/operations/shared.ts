import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, Feedback, repeated, textUpTo, timeField, wholeNumber, withDefault } from "../../contract/mod.ts"
import { callerZone, isoTime, keysOf, parseRange } from "../../platform/mod.ts"
import { callerRepository, projectErrors } from "../../project/mod.ts"
import { ConfirmationRequired } from "../errors.ts"
import { parseTerms } from "../retrieval/scope.ts"
import { subgraphs } from "../rules/ontology.ts"
import { relativeTo } from "../rules/scope-paths.ts"
import type { Period } from "../storage/revisions.ts"

/** Passes if the flag was given, or if a person on a terminal says yes. `hint` is the command with its flag. */
export const confirmed = Effect.fnUntraced(function* (
  flag: boolean,
  what: string,
  hint: string,
): Effect.fn.Return<void, ConfirmationRequired, Feedback> {
  if (flag || (yield* (yield* Feedback).confirm(`This ${what}. Go on?`))) return
  return yield* new ConfirmationRequired({ message: `this ${what}, so it must be confirmed`, hint })
})

export const readErrors = [...projectErrors, BadUsage] as const

/** A command that only reads memory, and that an agent may run from its sandbox. */
export const readsMemory = { effect: "reads", access: { reach: "project", sandbox: true }, errors: readErrors } as const

export const SubgraphName = Schema.Literal(...keysOf(subgraphs))

/** Free text, up to a length that can be searched or stored quickly. */
export const Prose = textUpTo(100_000)

export const Share = Schema.Number.pipe(Schema.filter((value) => (value >= 0 && value <= 1) || "must be from 0 to 1"))

export const limitOf = (usual: number, most = 500) => withDefault(wholeNumber(1, most), usual, "the most to show")

export const scopeField = repeated(
  Schema.String,
  "where, as key:value: repo, service, path, language, framework, audience or environment",
)

/** Reads `--scope`. Agents name a file by its full path, which memory knows from the top of the repository. */
export const scopeIn = Effect.fnUntraced(function* <Extra extends string = never>(
  given: ReadonlyArray<string>,
  extras?: ReadonlyArray<Extra>,
) {
  const terms = yield* parseTerms(given, extras)
  if (terms.path === undefined) return terms
  const repository = yield* callerRepository
  return { ...terms, path: relativeTo(repository?.root ?? "", terms.path) }
})

export const timeFields = {
  as_of: timeField("read what was true at this time"),
  known_at: timeField("read what had been recorded by this time"),
}

export const rangeFields = {
  since: timeField("from this time: a date, or a duration such as 7d"),
  until: timeField("up to this time"),
}

/** `--since` and `--until` as stored times, the second not included. */
export const boundsOf = (range: Period, now?: string): Effect.Effect<Period, BadUsage> =>
  Effect.flatMap(Effect.zip(Clock.currentTimeMillis, callerZone), ([clock, zone]) =>
    Either.map(parseRange(range, { now: now === undefined ? clock : Date.parse(now), zone }), ({ start, end }) => ({
      since: range.since === undefined ? undefined : isoTime(start),
      until: range.until === undefined ? undefined : isoTime(end),
    })),
  )
