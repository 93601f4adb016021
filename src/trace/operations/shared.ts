import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  didYouMean,
  folderField,
  marked,
  NonBlank,
  nearMatches,
  optional,
  type Problem,
  Redactor,
  refreshField,
  required,
  shellQuote,
  timeField,
  toggle,
  withDefault,
} from "../../contract/mod.ts"
import { CallerZone, parseRange, parseZone } from "../../platform/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { findColumn, Text } from "../../store/mod.ts"
import { agentName, FORMAT_NAMES } from "../agents/mod.ts"
import { inCorpus, readCatalog } from "../corpus/corpus.ts"
import { inFreshCorpus, type Refreshing } from "../corpus/freshness.ts"
import { corpusErrors } from "../errors.ts"
import { askedPlaces, type Selection } from "../storage/selection.ts"

export const rawField = { raw: marked("secrets", toggle("leave secrets in")) }

/** With `raw`, nothing that `work` reads is redacted. */
export const rawIf =
  (raw: boolean) =>
  <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Redactor> =>
    raw
      ? Effect.provideService(work, Redactor, { load: Effect.succeed(identity), withoutSecrets: Effect.succeed })
      : work

export const corpusField = { corpus_root: folderField("another corpus folder than your own") }

/** For an operation that answers from the corpus. */
export const readerFields = { ...corpusField, ...refreshField }

export const agentField = {
  agent: optional(NonBlank, "only this agent, such as claude-code, codex, copilot-cli, cursor or an imported one"),
}

const timeFields = {
  since: timeField("from this date or time, or this long ago: 2026-05-31, 7d"),
  until: timeField("up to the end of this date, or this time"),
}

export const filterFields = { ...agentField, ...timeFields, ...readerFields }

/** What an operation that calls `filtersOf` can fail with. */
export const filterErrors = [...corpusErrors, BadUsage, ...projectErrors] as const

export const ceilingField = {
  max_cost_usd: optional(
    Schema.Finite.pipe(Schema.nonNegative()),
    "the most that this run may spend (default: model.max_cost_usd, 25)",
  ),
}

/** Arguments as the words that give them on a command line. */
export const flagsOf = (args: Readonly<Record<string, string | number | boolean | undefined>>): ReadonlyArray<string> =>
  Object.entries(args).flatMap(([field, value]) => {
    const flag = `--${field.replaceAll("_", "-")}`
    return value === true ? [flag] : value === false || value === undefined ? [] : [flag, String(value)]
  })

export const corpusFlag = (corpus_root: string | undefined): ReadonlyArray<string> => flagsOf({ corpus_root })

/** A hint must work when run as it stands, so one that reads a corpus keeps the caller's. */
export const onCorpus = (root: string | undefined, hint: string): string =>
  root !== undefined &&
  /^orlop trace (?:embed|import|list|materialize|show|status)\b/.test(hint) &&
  !hint.includes(" --corpus-root ")
    ? `${hint} --corpus-root ${shellQuote(root)}`
    : hint

/** The rules under an operation write hints without knowing of `--corpus-root`. */
const hintingAt =
  (root: string | undefined) =>
  <A, E extends Problem, R>(body: Effect.Effect<A, E, R>) =>
    Effect.mapError(
      body,
      (problem): E => (problem.hint ? Object.assign(problem, { hint: onCorpus(root, problem.hint) }) : problem),
    )

/** `inCorpus` for an operation that takes `--corpus-root`, and fills the corpus or reports on its state. */
export const inAskedCorpus =
  (root: string | undefined, access: "read" | "write" = "read") =>
  <A, E extends Problem, R>(body: Effect.Effect<A, E, R>) =>
    body.pipe(hintingAt(root), inCorpus(root, access))

/** `inFreshCorpus` for an operation that takes `readerFields`. */
export const answering =
  (input: Refreshing, access: "read" | "write" = "read") =>
  <A extends object, E extends Problem, R>(body: Effect.Effect<A, E, R>) =>
    body.pipe(hintingAt(input.corpus_root), inFreshCorpus(input, access))

export const sourceFields = {
  ...agentField,
  source_root: folderField("read transcripts under this folder, not the agents' own"),
  ...corpusField,
  quiesce_seconds: withDefault(
    Schema.Number.pipe(Schema.nonNegative()),
    0,
    "leave a session until its files have been quiet this long",
  ),
}

export const sessionField = { session: required(NonBlank, "the session's id, or enough of its start or end") }

const unknownAgent = (typed: string, known: ReadonlyArray<string>) =>
  new BadUsage({
    message: `agent: there is none named ${typed}${didYouMean(nearMatches(typed, known))} (known: ${known.join(", ")})`,
  })

/** The name of an agent whose files Orlop can read. */
export const readableAgent = (typed: string | undefined): Effect.Effect<string | undefined, BadUsage> => {
  if (typed === undefined) return Effect.succeed(undefined)
  return FORMAT_NAMES.includes(agentName(typed)) ? Effect.succeed(agentName(typed)) : unknownAgent(typed, FORMAT_NAMES)
}

/** As `readableAgent`, or one whose trajectories were imported. */
const storedAgent = Effect.fnUntraced(function* (typed: string) {
  if (FORMAT_NAMES.includes(agentName(typed))) return agentName(typed)
  const stored = yield* readCatalog(findColumn(Text)`select distinct agent from sessions`)
  const known = [...new Set([...FORMAT_NAMES, ...stored])]
  return known.includes(agentName(typed)) ? agentName(typed) : yield* unknownAgent(typed, known)
})

/** What `--agent`, `--project`, `--since`, `--until` and `--timezone` ask for. */
export const filtersOf = Effect.fnUntraced(function* (input: {
  readonly agent?: string
  readonly since?: string
  readonly until?: string
  readonly timezone?: string
}) {
  const zone = yield* parseZone(input.timezone ?? (yield* CallerZone))
  const now = yield* Clock.currentTimeMillis
  const span = (input.since ?? input.until) === undefined ? undefined : yield* parseRange(input, { now, zone })
  const agent = input.agent === undefined ? undefined : yield* storedAgent(input.agent)
  const selection: Selection = { agent, places: yield* askedPlaces }
  return { selection, span, zone }
})
