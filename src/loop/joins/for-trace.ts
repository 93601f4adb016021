// What transcripts ask of tasks and lessons. It has a file of its own, so that no task command loads the corpus.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Corpus, SessionLessons, Stints } from "../../trace/mod.ts"
import { loadCost, type Needs, onDemand } from "./on-demand.ts"

const loadLessons = () => import("../lessons/of-sessions.ts")

/** One layer for both, since each costs every command of the group some time. */
export const layerTraceJoins: Layer.Layer<Stints | SessionLessons, never, Needs> = Layer.effectContext(
  Effect.map(onDemand, (ask) =>
    Context.make(Stints, {
      load: Effect.flatMap(Corpus, (corpus) =>
        ask(loadCost, ({ allStints }) => Effect.provideService(allStints, Corpus, corpus)),
      ),
    }).pipe(
      Context.add(SessionLessons, {
        count: (sessions) =>
          ask(loadLessons, ({ lessonsOfSessions }) => Effect.map(lessonsOfSessions(sessions), ({ length }) => length)),
        erase: (sessions, reason) =>
          ask(loadLessons, ({ eraseLessonsOfSessions }) => eraseLessonsOfSessions(sessions, reason)),
      }),
    ),
  ),
)
