// Whatever answers from the corpus first reads what is new, and says so if it could not.

import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Feedback, type NotRead, problemIn } from "../../contract/mod.ts"
import { byteSize, counted, inRealTime, sumOf } from "../../platform/mod.ts"
import type { CorpusFault } from "../errors.ts"
import { Corpus, type CorpusPlace, inCorpus } from "./corpus.ts"
import { followed } from "./following.ts"
import type { Unreadable } from "./job.ts"
import { type Materializing, materialize, PassReport, type Survey, survey } from "./materialize.ts"
import type { Where } from "./planning/discovery.ts"
import { type Plan, workIn } from "./planning/plan.ts"
import { outsideSandbox } from "./relayed.ts"

export interface Refreshing {
  readonly corpus_root?: string
  /** False answers from the corpus as it is. */
  readonly refresh: boolean
  /** The answer is about one session, given by a part of its id, so other sessions' files cannot spoil it. */
  readonly session?: string
  /** For an answer that must come at once: how long it may wait for another pass, and how much it may read. */
  readonly patienceMs?: number
  readonly mostBytes?: number
  /** Look at no more than this. */
  readonly only?: Pick<Where, "agent" | "ofSession">
}

/** How the refresh before an answer went. */
export class Freshness extends Context.Tag("orlop/Freshness")<
  Freshness,
  {
    /** When the corpus was seen to be up to date. Null if it is behind, or was not compared with any transcripts. */
    readonly at: number | null
    readonly sources: Plan["folders"]
    readonly unreadable: ReadonlyArray<Unreadable>
    readonly badLines: number
    /** What the answer lacks and why, in sentences. */
    readonly notRead: ReadonlyArray<string>
  }
>() {}

/** How long a reader waits for another pass, which has mostly read the same files by the time that it ends. */
export class RefreshPatience extends Context.Reference<RefreshPatience>()("orlop/RefreshPatience", {
  defaultValue: (): number => 60_000,
}) {}

const QUICK_PASS_MS = 2000
const MOST_NAMED = 10

const UNCHECKED: Freshness["Type"] = { at: null, sources: [], unreadable: [], badLines: 0, notRead: [] }

const whyNot = (problem: CorpusFault): string =>
  problem._tag === "store_busy"
    ? "the corpus is locked by another process; try again"
    : problemIn(Cause.fail(problem)).message

/** Runs the pass that a survey calls for. One that cannot run gives its reason, and the reader goes on without it. */
const passAfter = Effect.fnUntraced(function* (
  surveyed: Survey,
  where: Where,
  { corpus_root, patienceMs, mostBytes = Number.POSITIVE_INFINITY }: Refreshing,
) {
  const bytes = workIn(surveyed.plan.pending.flat())
  if (bytes > mostBytes) return yield* Effect.fail(`${byteSize(bytes)} would take too long to read here`)
  const asking = corpus_root === undefined ? outsideSandbox("trace materialize", {}) : Effect.succeedNone
  // The pass outside waits for any other, so a reader in a hurry leaves it to finish alone.
  const relayed = yield* patienceMs === undefined
    ? asking
    : inRealTime(
        Effect.timeoutFail(asking, {
          duration: patienceMs + QUICK_PASS_MS,
          onTimeout: () => "they are still being read",
        }),
      )
  if (Option.isSome(relayed)) return yield* Effect.orDie(Schema.decodeUnknown(PassReport)(relayed.value))
  const { root, exists } = yield* Corpus
  const options = { ...where, patienceMs: patienceMs ?? (yield* RefreshPatience) }
  const pass = exists ? materialize(options, surveyed) : inCorpus(root, "write")(materialize(options))
  return yield* Effect.mapError(pass, whyNot)
})

const catchUpWith = Effect.fnUntraced(function* (where: Where, options: Refreshing) {
  const surveyed = yield* survey(where)
  const { pending, unreadable } = surveyed.plan
  const asSurveyed = { sources: surveyed.plan.folders, unreadable, badLines: 0, behind: [] }
  if (!surveyed.hasWork) return asSurveyed
  const pass = yield* Effect.either(passAfter(surveyed, where, options))
  if (pass._tag === "Right") return { ...asSurveyed, unreadable: pass.right.unreadable, badLines: pass.right.bad_lines }
  return { ...asSurveyed, behind: pending.map(([first]) => ({ session: first?.session ?? "", reason: pass.left })) }
})

const catchUp = Effect.fnUntraced(function* (
  options: Refreshing,
): Effect.fn.Return<Freshness["Type"], CorpusFault, Materializing | CorpusPlace> {
  const now = yield* Clock.currentTimeMillis
  const { only } = options
  const looks = (yield* followed).filter(({ agent }) => !only || (agent ?? only.agent) === only.agent)
  const passes = yield* Effect.forEach(looks, (where) => catchUpWith({ ...where, ...only }, options))
  const matters = (name: string) => name.toLowerCase().includes(options.session?.trim().toLowerCase() ?? "")
  const behind = passes.flatMap((pass) => pass.behind).filter(({ session }) => matters(session))
  const unreadable = passes.flatMap((pass) => pass.unreadable).filter(({ path }) => matters(path))
  const unnamed = unreadable.length - MOST_NAMED
  return {
    at: passes.length === 0 || behind.length > 0 ? null : now,
    sources: passes.flatMap(({ sources }) => sources),
    unreadable,
    badLines: sumOf(passes, ({ badLines }) => badLines),
    notRead: [
      ...(behind[0]
        ? [`the answer is stale, without the latest of ${counted(behind.length, "session")}: ${behind[0].reason}`]
        : []),
      ...unreadable.slice(0, MOST_NAMED).map(({ path, reason }) => `could not read ${path}: ${reason}`),
      ...(unnamed > 0 ? [`could not read ${counted(unnamed, "more file")}`] : []),
    ],
  }
})

/**
 * Reads what is new, then runs `body` on the corpus. What could not be read is a warning, and `not_read` in the answer.
 * With nothing new it takes no lock and writes nothing.
 */
export const inFreshCorpus =
  (options: Refreshing, access: "read" | "write" = "read") =>
  <A extends object, E, R>(body: Effect.Effect<A, E, R>) =>
    Effect.gen(function* () {
      const { root, exists } = yield* Corpus
      const freshness = options.refresh ? yield* catchUp(options) : UNCHECKED
      const { notRead } = freshness
      yield* Effect.forEach(notRead, (yield* Feedback).warn)
      const answering = Effect.provideService(body, Freshness, freshness)
      // The pass may have made the corpus, which was opened as an empty one.
      const answer = yield* exists ? answering : inCorpus(root, access)(answering)
      const lacking: NotRead = notRead.length > 0 ? { not_read: notRead } : {}
      return { ...answer, ...lacking }
    }).pipe(inCorpus(options.corpus_root))
