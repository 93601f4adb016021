// Which agent sessions are behind a claim.
import { unique } from "../../platform/mod.ts"
import { isTaking, type TaskEvent } from "./event.ts"
import type { Task } from "./task.ts"

/** These claim for the agents that they start, and go on with a task when one of those ends. */
const SUPERVISOR = /(?:^|\/)(?:engine|run-\d+)$/

/**
 * The sessions in which a task's holder has worked on it since the claim. There are none if a run holds it, or if the
 * holder also acted outside any session: such a claim does not end with a session.
 */
export const sessionsBehind = (
  { claim }: Pick<Task, "claim">,
  events: ReadonlyArray<TaskEvent>,
): ReadonlyArray<string> => {
  if (claim === null || SUPERVISOR.test(claim.actor)) return []
  const from = events.findLastIndex(isTaking)
  const own = from < 0 ? [] : events.slice(from).filter(({ actor }) => actor === claim.actor)
  const sessions = own.flatMap(({ session, data }) => (session === null || data.imported ? [] : [session]))
  return sessions.length === own.length ? unique(sessions) : []
}
