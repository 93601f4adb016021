import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { isStale, notReadField, operation, refreshField, toggle } from "../../contract/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { corpusErrors, inFreshCorpus, listOpenSessions, State, summarise } from "../../trace/mod.ts"
import { placesOf } from "./places.ts"
import { runSessionsOf } from "./run-sessions.ts"
import { Session } from "./session.ts"
import { psLines } from "./text.ts"

const PAUSE_MS = 2000

const mostUrgentFirst = (a: Session, b: Session): number =>
  State.literals.indexOf(a.state) - State.literals.indexOf(b.state) || a.idle_seconds - b.idle_seconds

const sessions = Effect.gen(function* () {
  const open = yield* listOpenSessions
  const records = open.map(({ record }) => record)
  const [summaries, places] = [yield* summarise(records), yield* placesOf(records)]
  const ofRuns = yield* runSessionsOf(records)
  return open.flatMap(({ state, reason, presence, idleMs, contextTokens }, at): Array<Session> => {
    const [summary, place] = [summaries[at], places[at]]
    if (!summary || !place) return []
    const ofRun = ofRuns[at]
    const hasExited = presence.is === "unknown" && ofRun?.isOver === true
    return [
      {
        ...Struct.pick(summary, "session_id", "agent"),
        repository: place.repository ?? summary.repository,
        task: place.task ?? ofRun?.task ?? null,
        state: hasExited ? "ended" : state,
        reason: hasExited ? "closed" : reason,
        is_certain: hasExited || presence.is !== "unknown",
        pid: presence.is === "open" ? presence.pid : null,
        idle_seconds: Math.floor(idleMs / 1000),
        context_tokens: contextTokens,
        ...Struct.omit(summary, "session_id", "agent", "repository", "git_branch", "started_at", "ended_at", "steps"),
      },
    ]
  })
})

export const ps = operation({
  path: "ps",
  description: "list this machine's live sessions and what each is doing; those that wait for you come first",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ watch: toggle("keep the list up to date until Ctrl-C"), ...refreshField }),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({ sessions: Schema.Array(Session), ...notReadField }),
  errors: [...corpusErrors, ...projectErrors],
  run: ({ refresh }) =>
    inFreshCorpus({ refresh })(Effect.map(sessions, (all) => ({ sessions: all.sort(mostUrgentFirst) }))),
  isPartial: isStale,
  repeatsAfter: ({ watch }) => (watch ? PAUSE_MS : undefined),
  render: ({ sessions }, style) => psLines(sessions, style),
})
