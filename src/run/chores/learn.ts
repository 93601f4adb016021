import * as Effect from "effect/Effect"
import { Loop } from "../../loop/mod.ts"
import { counted, DAY_MS, isoTime, sumOf } from "../../platform/mod.ts"
import { inCorpus, listSessions, placesOfProject } from "../../trace/mod.ts"
import { CHORES } from "./catalog.ts"
import type { Memory } from "./memory.ts"
import { acrossProjects, atHome, type Chore } from "./queue.ts"

/** Changes whenever the corpus gains steps of the project's; null while it has none. */
const stampOf = Effect.fnUntraced(function* (project: string) {
  const sessions = yield* listSessions({ places: yield* placesOfProject(project) })
  const steps = sumOf(sessions, (each) => each.steps)
  return steps === 0 ? null : `${steps} steps in ${counted(sessions.length, "session")}`
}, inCorpus(undefined))

/** An item is a project with steps that have not been searched for lessons. It only fills the inbox. */
export const makeLearn = ({ learned }: Memory): Chore => ({
  spec: CHORES.learn,
  backlog: ({ served }) =>
    acrossProjects(served, ({ project }) =>
      Effect.zipWith(stampOf(project), learned.get, (version, marks) =>
        version === null || marks[project]?.stamps.includes(version)
          ? []
          : [{ id: project, version, project, summary: "look for lessons in new transcripts" }],
      ),
    ),
  act: (item, scene) =>
    atHome(item, scene, ({ project }) =>
      Effect.gen(function* () {
        const last = (yield* learned.get)[project]
        const { lessons } = yield* Loop.learn({ since: last && isoTime(Math.min(last.at, scene.now) - DAY_MS) })
        // `learn` reads new transcripts first, so it has covered more than was asked.
        const stamps = [item.version, (yield* stampOf(project)) ?? item.version]
        yield* learned.update((marks) => ({ ...marks, [project]: { at: scene.now, stamps } }))
        return `found ${counted(lessons.length, "new lesson")}`
      }),
    ),
  isDone: ({ id, version }) => Effect.map(learned.get, (marks) => marks[id]?.stamps.includes(version) ?? false),
})
