import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import {
  BadUsage,
  command,
  marked,
  NonBlank,
  operation,
  optional,
  repeated,
  required,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { type Moment, parseTerms, presentIn, type Scope, views } from "../../graph/mod.ts"
import { DAY_MS, isoNow, isoTime, StringOrNull, Strings, unique } from "../../platform/mod.ts"
import { currentProject, projectErrors } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { isCheck } from "../commands.ts"
import { markOf } from "./entries.ts"
import { failureIn } from "./failure.ts"
import { MOST_HOOK_TOKENS, tokensIn } from "./fitting.ts"
import { checkKey, isDue, type Prompting, takeInstruction } from "./instructions.ts"
import { fingerprintsOf, isLoaded, LoadedTexts, MOST_FINGERPRINTS, NOTHING_LOADED } from "./loaded.ts"
import * as Lookups from "./lookups.ts"
import { dropMarksBefore, forgetTold, ifWritable, type Marking, mark, unmarked } from "./marks.ts"
import { scopeOfCaller } from "./scope.ts"
import { forFiles, forSession } from "./standing.ts"
import { toldOf } from "./telling.ts"

const Event = Schema.Literal(
  "session_start",
  "pre_read",
  "pre_edit",
  "pre_deploy",
  "test_failed",
  "test_passed",
  "stop",
)
const Text = Schema.String.pipe(Schema.maxLength(200_000))

const Input = Schema.Struct({
  event: optional(Event, "what is happening"),
  session: required(NonBlank.pipe(Schema.maxLength(200)), "the agent's session, which is never told a thing twice"),
  path: optional(NonBlank, "the file that is about to be read or edited, or that failed"),
  other_path: repeated(NonBlank, "a further file of the same read or edit"),
  scope: repeated(Schema.String, "where, as key:value, such as service:billing (default: this repository)"),
  query: optional(Text, "what the failed command printed, or the failure in words"),
  signature: repeated(NonBlank, "the failure's signature, if you have it; the query is then its telling lines"),
  command: optional(Text, "the command that failed, passed or is about to deploy"),
  limit: withDefault(wholeNumber(1, 50), 5, "the most entries, beside hard rules"),
  budget: withDefault(
    wholeNumber(50, MOST_HOOK_TOKENS),
    600,
    "the tokens to use, at four bytes each; only hard rules go beyond",
  ),
  used: withDefault(
    wholeNumber(0),
    0,
    "tokens that the hook's answer holds already; even hard rules stop at 2,400 in all",
  ),
  loaded: optional(
    Schema.String.pipe(Schema.maxLength(MOST_FINGERPRINTS * 16)),
    "fingerprints of the sentences in the agent's instruction files, which it is not told again; hooks give this",
  ),
  brief: toggle("with session_start, give all of prime and not only memory"),
  fresh: toggle("the session was compacted or cleared, so what it was told may be said again"),
  unattended: toggle("with --brief, give only rules and memory, for an agent that Orlop has given its task"),
})
type Input = typeof Input.Type
export type NudgeInput = typeof Input.Encoded

const Nudge = Schema.Struct({
  silent: Schema.Boolean,
  event: Schema.NullOr(Event),
  inject_context: StringOrNull,
  instruction: StringOrNull,
  injected_keys: Strings,
  views_read: Strings,
  /** Why it is silent. */
  detail: StringOrNull,
})
type Nudge = typeof Nudge.Type

const MARKS_KEPT_MS = 30 * DAY_MS
const BRIEFING = "the briefing"

const atFile = {
  heading: "Orlop memory for this file:",
  views: [views.coding_preferences, views.decisions, views.prior_bugs],
}

const moments = {
  session_start: { heading: "Orlop memory for this project:", views: [views.coding_preferences, views.decisions] },
  pre_read: atFile,
  pre_edit: atFile,
  pre_deploy: { heading: "Orlop memory for this deployment:", views: [views.coding_preferences, views.infra_topology] },
  test_failed: {
    heading: "Orlop memory for this failure. Check that it applies:",
    views: [views.prior_bugs, views.timeline],
  },
}
type Telling = keyof typeof moments

interface Place {
  readonly scope: Scope
  /** The scope's path and the other paths, from the repository's top. */
  readonly files: ReadonlyArray<string>
}

const loadedIn = ({ loaded }: Input) =>
  Effect.map(LoadedTexts, (texts) => new Set(loaded?.split(" ") ?? texts.flatMap(fingerprintsOf)))

const silence = (detail: string): Partial<Nudge> => ({ detail })

const lookUp = Effect.fnUntraced(function* (
  moment: Moment,
  event: Telling,
  { query, signature, command: line, budget }: Input,
  { scope, files }: Place,
) {
  if (event === "session_start") return yield* forSession(moment, scope, budget)
  if (event === "pre_deploy") return yield* Lookups.forDeploy(moment, line ?? query ?? "", scope)
  if (event === "pre_read" || event === "pre_edit") return yield* forFiles(moment, Struct.omit(scope, "path"), files)
  const told = signature.length > 0 ? { causes: signature, text: query ?? "", isDescribed: false } : undefined
  return yield* Lookups.forFailure(moment, told ?? failureIn(query ?? "", line), line, scope)
})

/** What the session did, where a later instruction depends on it. A failure with a known fix leaves nothing to record. */
const deedsOf = (event: Telling, { command: line }: Input, { files }: Place, isKnown: boolean) =>
  event === "pre_edit"
    ? ({ kind: "edited", keys: files } as const)
    : ({
        kind: "failed",
        keys: event === "test_failed" && !isKnown && (!line || isCheck(line)) ? [checkKey(line)] : [],
      } as const)

/** Reads first, so that a hook with nothing to say or note never waits for a writer. */
const tell = Effect.fnUntraced(function* (marking: Marking, event: Telling, input: Input, place: Place) {
  const store = yield* Store
  const { heading, views } = moments[event]
  const { found, entries, notices, deeds } = yield* store.read(
    Effect.gen(function* () {
      const moment = yield* presentIn(marking.project)
      const { topics: found, omitting } = yield* lookUp(moment, event, input, place)
      const untold = new Set(yield* unmarked(marking, "told", [...new Set(found.map(markOf))]))
      const loaded = untold.size > 0 ? yield* loadedIn(input) : NOTHING_LOADED
      const topics = found.filter((topic) => untold.delete(markOf(topic)) && !isLoaded(loaded, topic))
      const { kind, keys } = deedsOf(event, input, place, found.length > 0)
      const room = {
        limit: input.limit,
        budget: input.budget - tokensIn(heading),
        ceiling: MOST_HOOK_TOKENS - input.used,
      }
      return {
        found: found.length,
        ...(topics.length > 0 ? toldOf({ topics, omitting }, moment.asOf, room) : { entries: [], notices: [] }),
        deeds: { kind, keys: yield* unmarked(marking, kind, keys) },
      }
    }),
  )
  const at = yield* isoNow
  const marks = entries.map((entry) => entry.mark)
  // Where nothing fits, the count of it is itself news, once.
  const news = marks.length > 0 ? marks : yield* store.read(unmarked(marking, "told", notices))
  const record = Effect.zipRight(mark(marking, deeds.kind, deeds.keys, at), mark(marking, "told", news, at))
  const taken = news.length + deeds.keys.length > 0 ? yield* ifWritable(marking, record, news) : []
  const views_read = views.map(({ name }) => name)
  if (taken.length === 0)
    return { views_read, ...silence(found > 0 ? "the session was already told" : "nothing is relevant") }
  const told = entries.filter((entry) => taken.includes(entry.mark))
  return {
    views_read,
    injected_keys: told.map(({ key }) => key),
    inject_context: [heading, ...told.map(({ text }) => text), ...notices].join("\n"),
  }
})

const brief = Effect.fnUntraced(function* (marking: Marking, input: Input) {
  const { budget, used, fresh } = input
  const isUnbriefed = fresh || (yield* (yield* Store).read(unmarked(marking, "told", [BRIEFING]))).length > 0
  if (!isUnbriefed) return silence("the session was already briefed")
  const { briefingText } = yield* Effect.promise(() => import("../prime.ts"))
  const { text, entries } = yield* briefingText({
    budget,
    ceiling: MOST_HOOK_TOKENS - used,
    loaded: yield* loadedIn(input),
    unattended: input.unattended,
  })
  const time = yield* Clock.currentTimeMillis
  const marks = entries.map((entry) => entry.mark)
  const record = Effect.gen(function* () {
    const isFirst = (yield* mark(marking, "told", [BRIEFING], isoTime(time))).length > 0
    if (isFirst) yield* mark(marking, "told", marks, isoTime(time))
    yield* dropMarksBefore(marking.project, isoTime(time - MARKS_KEPT_MS))
    return isFirst
  })
  const isFirst = yield* ifWritable(marking, record, true)
  const views_read = moments.session_start.views.map(({ name }) => name)
  return isFirst
    ? { inject_context: text, injected_keys: entries.map(({ key }) => key), views_read }
    : silence("the session was already briefed")
})

const prompt = Effect.fnUntraced(function* (marking: Marking, event: Prompting, line: string | undefined) {
  const store = yield* Store
  const due = yield* store.read(isDue(marking, event, line))
  const instruction = due ? yield* ifWritable(marking, takeInstruction(marking, event, yield* isoNow), null) : null
  return instruction === null ? silence("there is nothing new to record") : { instruction }
})

const mistakeIn = ({ event, fresh, brief, query, signature }: Input, { path }: Scope): string | false =>
  (event === undefined && !fresh && "give --event, or --fresh alone") ||
  (brief && event !== "session_start" && "--brief goes with --event session_start") ||
  ((event === "pre_read" || event === "pre_edit") && path === undefined && `${event} needs --path`) ||
  (event === "test_failed" && query === undefined && signature.length === 0 && "test_failed needs --query")

const respond = Effect.fnUntraced(function* (input: Input) {
  const { event, session, fresh } = input
  const given = yield* parseTerms(input.scope)
  const { path: _, ...named } = given
  const scope = { ...(yield* scopeOfCaller(input.path ?? given.path)), ...named }
  const mistake = mistakeIn(input, scope)
  if (mistake) return yield* new BadUsage({ message: mistake })
  const project = yield* currentProject
  if (!project || project.archived_at !== null) return silence("there is no open project here")
  const marking = { project: project.id, session }
  if (fresh) yield* ifWritable(marking, forgetTold(marking, yield* isoNow), [])
  if (event === undefined) return silence("the session may be told everything again")
  if (event === "test_passed" || event === "stop") return yield* prompt(marking, event, input.command)
  if (input.brief) return yield* brief(marking, input)
  const others = yield* Effect.forEach(input.other_path, (path) => scopeOfCaller(path))
  const files = unique([scope, ...others].flatMap(({ path }) => path ?? []))
  return yield* tell(marking, event, input, { scope, files })
})

export const nudge = operation({
  path: "graph nudge",
  description: "say what memory holds for one moment of an agent's work, or nothing; hooks call this",
  // It writes no claim, but it does record what the session was told.
  effect: "writes",
  access: { reach: "project" },
  idempotent: true,
  input: marked("exact", Input),
  output: Nudge,
  errors: [...projectErrors, BadUsage],
  run: (input) =>
    Effect.map(respond(input), (said: Partial<Nudge>) => ({
      silent: said.detail !== undefined,
      event: input.event ?? null,
      inject_context: null,
      instruction: null,
      injected_keys: [],
      views_read: [],
      detail: null,
      ...said,
    })),
  render: ({ inject_context, instruction, detail }, style) =>
    inject_context ?? instruction ?? [style.dim(`Silent: ${detail}.`), style.next(command`graph status`)],
})
