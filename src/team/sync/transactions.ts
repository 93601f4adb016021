import * as Effect from "effect/Effect"
import type { Project } from "../../project/mod.ts"
import { lockPart, Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"

/** Lets a transaction's body read and write the project's tasks. */
export const onTasks = <A, E, R>(project: Project, body: Effect.Effect<A, E, R>) =>
  SharedTasks.inTransaction(project, { source: "sync" }, body)

/** One transaction on a project, beside which other projects can be written. */
export const writeTo = <A, E, R>(project: Project, body: Effect.Effect<A, E, R>) =>
  Effect.flatMap(Store, (store) => store.writeShared(Effect.zipRight(lockPart(project.id), onTasks(project, body))))
