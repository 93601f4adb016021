// A lesson is worded by the first session that it was found in, and goes when that is forgotten.

import * as Effect from "effect/Effect"
import { Projects } from "../../project/mod.ts"
import { isOnServer, onOwnStore } from "../../store/mod.ts"
import { asCaller } from "../other-projects.ts"
import { eraseLessons } from "./forgetting.ts"
import type { Lesson } from "./lesson.ts"
import { learnForget } from "./operations/forget.ts"
import { learnList } from "./operations/list.ts"

const wordedBy = (sessions: ReadonlyArray<string>) => {
  const ids = new Set(sessions)
  return ({ sessions: [first = ""] }: Lesson) => ids.has(first)
}

const anywhere = asCaller({ project: undefined })

export const lessonsOfSessions = (sessions: ReadonlyArray<string>) =>
  Effect.map(anywhere(learnList.call({ status: "any", all: true })), ({ lessons }) =>
    lessons.filter(wordedBy(sessions)),
  )

/** From this machine's store, and from the server's if one is in use. Gives how many went. */
export const eraseLessonsOfSessions = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>, reason: string) {
  const here = yield* Effect.flatMap(Projects, ({ registry }) => registry).pipe(
    Effect.flatMap(({ projects }) => eraseLessons(projects, wordedBy(sessions), reason)),
    onOwnStore,
  )
  const ids = (yield* isOnServer) ? (yield* lessonsOfSessions(sessions)).map(({ id }) => id) : []
  if (ids.length > 0) yield* anywhere(learnForget.call({ ids, force: true, message: reason }))
  return here.lessons.length + ids.length
})
