import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, refreshField } from "../../../contract/mod.ts"
import { columns, isoTime, localTime } from "../../../platform/mod.ts"
import { projectErrors } from "../../../project/mod.ts"
import { corpusErrors, inFreshCorpus, shortId } from "../../../trace/mod.ts"
import { shortLessonId } from "../lesson.ts"
import { failuresSince, recurrencesOf, storedStats } from "./stats.ts"

const Recurrence = Schema.Struct({
  lesson: Schema.String,
  signature: Schema.String,
  session_id: Schema.String,
  at: Schema.String,
  /** The session had already been told the fix. */
  despite_fix: Schema.Boolean,
})

export const learnRecurrences = operation({
  path: "learn recurrences",
  description: "list each time that an accepted lesson's failure came back, from this machine's store and transcripts",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct(refreshField),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({ recurrences: Schema.Array(Recurrence), ...notReadField }),
  errors: [...corpusErrors, ...projectErrors],
  run: (input) =>
    Effect.gen(function* () {
      const { lessons } = yield* storedStats
      const failures = yield* failuresSince(lessons)
      const recurrences = lessons
        .flatMap((lesson) => recurrencesOf(lesson, failures).map((each) => ({ lesson: lesson.id, ...each })))
        .sort((a, b) => b.at - a.at)
        .map(({ session, at, ...rest }) => ({ ...rest, session_id: session, at: isoTime(at) }))
      return { recurrences }
    }).pipe(inFreshCorpus(input)),
  isPartial: isStale,
  render: ({ recurrences }, style) =>
    recurrences[0]
      ? [
          ...columns(
            style,
            recurrences.map(({ lesson, session_id, at, despite_fix, signature }) => [
              localTime(at),
              style.cyan(shortLessonId(lesson)),
              shortId(session_id),
              despite_fix ? "yes" : "no",
              signature,
            ]),
            { header: ["when", "lesson", "session", "told", "failure"] },
          ),
          style.next(command`trace show ${shortId(recurrences[0].session_id)} --errors`),
        ]
      : ["No failure has come back since its fix was accepted.", style.next(command`learn stats`)],
})
