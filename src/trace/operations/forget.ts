import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  counted,
  Feedback,
  isoTime,
  NonBlank,
  operation,
  optional,
  parseTime,
  repeated,
  toggle,
} from "../../contract/mod.ts"
import { Redactor } from "../../model/mod.ts"
import { projectErrors, resolvePath } from "../../project/mod.ts"
import { holdLock, inCorpus, WRITER_LOCK } from "../corpus/corpus.ts"
import { isWithin } from "../corpus/discovery.ts"
import { finishErasing, removeSessions } from "../corpus/erasure.ts"
import { findSession, listSessions } from "../corpus/sessions.ts"
import { NotForgotten, sessionErrors } from "../errors.ts"
import { agentField, corpusField, filtersOf } from "./shared.ts"

const MOST_NAMED = 10

export const traceForget = operation({
  path: "trace forget",
  description: "erase sessions from the corpus for good, by id, --project, folder or age; transcripts are not touched",
  effect: "destroys",
  localOnly: true,
  input: Schema.Struct({
    sessions: repeated(NonBlank, "session ids, or enough of their start or end"),
    folder: optional(NonBlank, "sessions that ran in or under this folder"),
    before: optional(
      Schema.String,
      "sessions whose last step is before this date, or older than this: 2026-05-31, 90d",
    ),
    ...agentField,
    force: toggle("erase them; without it, they are only named"),
    message: optional(NonBlank, "why, which --force needs and `trace status` lists"),
    ...corpusField,
  }),
  cli: {
    positionals: ["sessions"],
    alsoFlags: ["sessions"],
    short: { message: "m" },
    aliases: { sessions: ["session"], before: ["older-than"] },
  },
  output: Schema.Struct({ forgotten: Schema.Array(Schema.String) }),
  errors: [BadUsage, NotForgotten, ...sessionErrors, ...projectErrors],
  run: ({ sessions, folder, before, agent, force, message, corpus_root }) =>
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
      const under = folder === undefined ? undefined : yield* resolvePath(folder)
      yield* holdLock(WRITER_LOCK)
      const named =
        sessions.length === 0 ? undefined : (yield* Effect.forEach(sessions, findSession)).map(({ id }) => id)
      const ids = (yield* listSessions({ ...selection, sessions: named }))
        .filter(({ ended_at }) => cutoff === undefined || (ended_at !== null && ended_at < cutoff))
        .filter(({ cwd }) => under === undefined || (cwd !== null && isWithin(cwd, under)))
        .map(({ id }) => id)

      const what = counted(ids.length, "session")
      if (ids.length > 0 && !(force && message) && !(yield* (yield* Feedback).confirm(`Erase ${what} for good?`))) {
        const given = Object.entries({
          "--folder": folder,
          "--before": before,
          "--agent": agent,
          "--corpus-root": corpus_root,
        })
        return yield* new NotForgotten({
          message: `this would erase ${what} for good: ${ids.slice(0, MOST_NAMED).join(", ")}${ids.length > MOST_NAMED ? ", …" : ""}`,
          missing: [...(force ? [] : ["--force"]), ...(message ? [] : ["-m WHY"])],
          hint: command`trace forget ${named} ${given.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]))} --force -m ${message ?? "no longer wanted"}`,
        })
      }
      const reason = (yield* (yield* Redactor).load)(message ?? "confirmed at the terminal")
      if (ids.length > 0) yield* removeSessions(ids, { at: isoTime(yield* Clock.currentTimeMillis), reason })
      yield* finishErasing
      return { forgotten: ids }
    }).pipe(inCorpus(corpus_root, "write")),
  render: ({ forgotten }, style) => [
    forgotten.length === 0
      ? "No session matches, so nothing was erased."
      : `Erased ${counted(forgotten.length, "session")}, never to be read again. The agents' own transcripts were not touched.`,
    style.next(command`trace status`),
  ],
})
