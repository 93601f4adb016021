// Erasing lessons, and what the accepted ones put in memory.
import * as Effect from "effect/Effect"
import { Forgetting, Inbox } from "../../graph/mod.ts"
import { Caller, eraseForGood, type Project } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { lessonOf } from "./items.ts"
import { LESSON, type Lesson } from "./lesson.ts"

const keyInMemory = ({ status, entity_key }: Lesson) => (status === "accepted" ? entity_key : null)

/** Erases the chosen lessons of some projects. Gives each one's id and the number of claims that went with it, and their texts. */
export const eraseLessons = Effect.fnUntraced(function* (
  projects: ReadonlyArray<Project>,
  isChosen: (lesson: Lesson) => boolean,
  reason: string,
) {
  const actor = (yield* Caller).actor.name
  const doomedWith = Effect.fnUntraced(function* (project: Project, item: Inbox.Item) {
    const key = keyInMemory(lessonOf(item, project.name))
    const memory = key === null ? undefined : yield* Forgetting.doomedKey(project.id, key, { actor, reason })
    const erase = Effect.gen(function* () {
      const claims = memory ? (yield* memory.erase).claims : 0
      yield* Inbox.save(project.id, { ...Forgetting.emptied(item), reason })
      return { id: item.id, claims }
    })
    return { texts: [item.summary, item.details ?? "", ...(memory?.texts ?? [])], erase }
  })
  const chosenIn = (project: Project) =>
    Effect.map(Inbox.list(project.id, { kind: LESSON }), (items) =>
      items.filter((item) => isChosen(lessonOf(item, project.name))),
    )
  const guardIn = Effect.fnUntraced(function* (project: Project) {
    for (const key of (yield* chosenIn(project)).map((item) => keyInMemory(lessonOf(item, project.name))))
      if (key !== null) yield* Forgetting.guardErasing(project.id, key)
  })
  yield* (yield* Store).read(Effect.forEach(projects, guardIn))
  const { here, erased_texts } = yield* eraseForGood({
    projects,
    find: Effect.fnUntraced(function* (project) {
      const chosen = yield* chosenIn(project)
      if (chosen.length === 0) return undefined
      const doomed = yield* Effect.forEach(chosen, (item) => doomedWith(project, item))
      return { texts: doomed.flatMap(({ texts }) => texts), erase: Effect.forEach(doomed, ({ erase }) => erase) }
    }),
  })
  return { lessons: here.flat(), erased_texts }
})
