import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  isStale,
  NonBlank,
  notReadField,
  operation,
  optional,
  repeated,
  toggle,
} from "../../contract/mod.ts"
import {
  counted,
  isAbsoluteFolder,
  isoNow,
  loadRedact,
  parseTime,
  resolvePath,
  Strings,
  unique,
  wrap,
} from "../../platform/mod.ts"
import { holdLock, inCorpus, readCatalog, WRITER_LOCK } from "../corpus/corpus.ts"
import { finishErasing } from "../corpus/forgetting/erasure.ts"
import { forgetSessions, forgottenWithoutMarks, originalsOf, type Why } from "../corpus/forgetting/forget.ts"
import { materialize } from "../corpus/materialize.ts"
import { setAsideCorpora } from "../corpus/set-aside.ts"
import { NotForgotten, SessionNotFound, sessionErrors } from "../errors.ts"
import { SessionLessons } from "../needs.ts"
import { settlePlaces } from "../places/settle.ts"
import { noteFolders, startedWithin } from "../places/within.ts"
import { withdraw } from "../publish/withdrawal.ts"
import { loadForgotten } from "../storage/known.ts"
import type { Selection } from "../storage/selection.ts"
import { listSessions, matchId, storedIds } from "../storage/sessions.ts"
import { agentField, answering, corpusFlag, filterErrors, filtersOf, flagsOf, readerFields } from "./shared.ts"

const MOST_NAMED = 10

const named = (ids: ReadonlyArray<string>): string =>
  `${ids.slice(0, MOST_NAMED).join(", ")}${ids.length > MOST_NAMED ? ", …" : ""}`

interface Choice {
  readonly selection: Selection
  readonly cutoff: number | undefined
  readonly folder: string | undefined
}

const chosenBy = Effect.fnUntraced(function* ({ selection, cutoff, folder }: Choice) {
  const old = (yield* listSessions(selection)).filter(
    ({ ended_at }) => cutoff === undefined || (ended_at !== null && ended_at < cutoff),
  )
  return (folder === undefined ? old : yield* startedWithin([folder], old)).map(({ id }) => id)
})

/** The folder in full. Its repository may be new to Orlop, and be that of sessions which had none so far. */
const placedFolder = Effect.fnUntraced(function* (typed: string) {
  const folder = isAbsoluteFolder(typed) ? typed : yield* resolvePath(typed)
  yield* holdLock(WRITER_LOCK)
  return yield* Effect.as(Effect.zipRight(noteFolders([folder]), settlePlaces), folder)
}, Effect.scoped)

/** What it gives in each of the corpora that can be read. */
const inEach = <A, E, R>(roots: ReadonlyArray<string>, read: Effect.Effect<ReadonlyArray<A>, E, R>) =>
  Effect.map(Effect.allSuccesses(roots.map((root) => inCorpus(root)(read))), (found) => found.flat())

/** Erases from every place, and says which it could not reach. One such place does not hold up the others. */
const eraseEverywhere = Effect.fnUntraced(function* (
  ids: ReadonlyArray<string>,
  copies: ReadonlyArray<string>,
  why: Why,
) {
  const lessons = yield* Effect.either((yield* SessionLessons).erase(ids, why.reason))
  const [inCopies] = yield* Effect.partition(copies, (root) =>
    Effect.mapError(
      inCorpus(root, "write")(forgetSessions(ids, why)),
      ({ message }) => `The copy in ${root}, until you delete it: ${message}`,
    ),
  )
  yield* forgetSessions(ids, why)
  const inLessons = Either.isLeft(lessons) ? [`Lessons, until this is run again: ${lessons.left.message}`] : []
  return {
    lessons: Either.getOrElse(lessons, () => 0),
    missed: [...inLessons, ...inCopies, ...(yield* withdraw(ids))],
  }
})

export const traceForget = operation({
  path: "trace forget",
  description:
    "erase sessions and their lessons for good, by id, --project, folder or age; transcripts are not touched",
  effect: "destroys",
  localOnly: true,
  input: Schema.Struct({
    sessions: repeated(NonBlank, "session ids, or enough of their start or end"),
    folder: optional(NonBlank, "sessions that ran in or under this folder, or in worktrees of a repository there"),
    before: optional(
      Schema.String,
      "sessions whose last step is before this date, or older than this: 2026-05-31, 90d",
    ),
    ...agentField,
    force: toggle("erase them; without it, they are only named"),
    message: optional(NonBlank, "why, which --force needs and `trace status` lists"),
    ...readerFields,
  }),
  cli: {
    positionals: ["sessions"],
    alsoFlags: ["sessions"],
    short: { message: "m" },
    aliases: { sessions: ["session"], before: ["older-than"] },
    negatable: ["refresh"],
  },
  output: Schema.Struct({
    forgotten: Strings,
    lessons: Schema.Int,
    /** What still holds their words, and is not Orlop's to erase or not theirs. */
    kept: Strings,
    /** What it should have reached and could not. */
    missed: Strings,
    ...notReadField,
  }),
  errors: [...filterErrors, NotForgotten, ...sessionErrors],
  run: ({ sessions, folder, before, agent, force, message, corpus_root, refresh }) =>
    Effect.gen(function* () {
      const { selection } = yield* filtersOf({ agent })
      if (sessions.length === 0 && (folder ?? before ?? agent ?? selection.places) === undefined) {
        return yield* new BadUsage({
          message: "name what to forget: session ids, --project, --folder, --agent or --before",
          hint: command`trace list`,
        })
      }
      const cutoff =
        before === undefined ? undefined : (yield* parseTime(before, { now: yield* Clock.currentTimeMillis })).start
      const copies = yield* setAsideCorpora
      const stored = unique([...(yield* storedIds), ...(yield* inEach(copies, storedIds))])
      const forgotten = yield* readCatalog(loadForgotten)
      // One that is forgotten may be named again, to reach what was out of reach then.
      const idOf = (typed: string) => {
        const found = matchId(typed, stored)
        const isUnknown = Either.isLeft(found) && found.left instanceof SessionNotFound
        return isUnknown ? Either.orElse(matchId(typed, [...forgotten]), () => found) : found
      }
      const given = sessions.length === 0 ? undefined : yield* Effect.forEach(sessions, idOf)
      const choice = {
        selection: { ...selection, sessions: given },
        cutoff,
        folder: folder === undefined ? undefined : yield* placedFolder(folder),
      }
      const ids = unique([
        ...(yield* chosenBy(choice)),
        ...(yield* inEach(copies, chosenBy(choice))),
        ...(given ?? []).filter((id) => forgotten.has(id)),
      ])
      if (ids.length === 0) {
        // An earlier call may have been stopped before it had rewritten the files.
        yield* Effect.zipRight(holdLock(WRITER_LOCK), finishErasing)
        return { forgotten: [], lessons: 0, kept: [], missed: [] }
      }

      if (!(force && message)) {
        const lessons = yield* Effect.orElseSucceed((yield* SessionLessons).count(ids), () => 0)
        const what = `${counted(ids.length, "session")}${lessons > 0 ? `, and ${counted(lessons, "lesson")} learned there,` : ""}`
        if (!(yield* (yield* Feedback).confirm(`Erase ${what} for good?`))) {
          return yield* new NotForgotten({
            message: `this would erase ${what} for good: ${named(ids)}`,
            missing: [...(force ? [] : ["--force"]), ...(message ? [] : ["-m WHY"])],
            hint: command`trace forget ${given} ${flagsOf({ folder, before, agent, corpus_root, no_refresh: !refresh })} --force -m ${message ?? "no longer wanted"}`,
          })
        }
      }
      const reason = (yield* loadRedact)(message ?? "confirmed at the terminal")
      // Only their transcripts can still tell what was copied from them.
      const unmarked = yield* forgottenWithoutMarks(ids)
      if (unmarked.length > 0) yield* materialize({ force: true, sessions: unmarked })
      const originals = yield* originalsOf(ids)
      const erased = yield* eraseEverywhere(ids, copies, { at: yield* isoNow, reason })
      const kept = [
        "The agents' own transcripts, and your exports and backups.",
        ...(originals.length > 0 ? [`History that was copied from other sessions, in those: ${named(originals)}`] : []),
      ]
      return { forgotten: ids, ...erased, kept }
    }).pipe(answering({ corpus_root, refresh, session: sessions.length === 1 ? sessions[0] : undefined }, "write")),
  isPartial: (answer) => isStale(answer) || answer.missed.length > 0,
  render: ({ forgotten, lessons, kept, missed }, style, { corpus_root }) => [
    forgotten.length === 0
      ? "No session matches, so nothing was erased."
      : `Erased ${counted(forgotten.length, "session")}, never to be read again.`,
    lessons > 0 && `Erased ${counted(lessons, "lesson")} learned there.`,
    ...(kept.length > 0 ? ["What stays:"] : []),
    ...[...missed, ...kept].flatMap((line) =>
      wrap(line, style.width - 4).map((part, at) => (at === 0 ? "  - " : "    ") + part),
    ),
    style.next(command`trace status ${corpusFlag(corpus_root)}`),
  ],
})
