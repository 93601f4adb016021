// A claim in a shared project is decided first, and stored only once the remote has taken it.
import * as Effect from "effect/Effect"
import type { Proposal } from "../../project/mod.ts"
import { clockAfter } from "../merge/history.ts"
import { settle } from "../merge/settle.ts"
import { type Change, eventsFor } from "../rules/event.ts"
import type { Task } from "../rules/task.ts"
import { loadHistoriesOf } from "../storage/histories.ts"
import { append, freshUid } from "../storage/journal.ts"
import { loadTasks } from "../storage/tasks.ts"
import { inTransaction, type Query, query } from "../storage/transaction.ts"
import { recordsOf } from "./send.ts"

/** Two machines may each have an actor of one name, such as `run-1`, and only one of them holds a task. */
export const isHeldElsewhere = ({ id, claim }: Task, machine: string): Query<boolean> =>
  Effect.map(
    loadHistoriesOf([id]),
    (historyOf) => claim !== null && (settle(id, historyOf(id)).taking?.data.machine ?? machine) !== machine,
  )

export const proposalOf = (task: Task, changes: ReadonlyArray<Change>, machine: string): Query<Proposal<void>> =>
  query(function* ({ project, by }) {
    const history = (yield* loadHistoriesOf([task.id]))(task.id)
    const events = eventsFor(task, changes, by).map((event, at) => ({
      ...event,
      uid: freshUid(),
      clock: clockAfter(history, event.at) + at,
    }))
    // If the task has changed meanwhile, the sync merges the claim in like any other clone's.
    const keep = Effect.gen(function* () {
      const [now] = yield* loadTasks([task.id])
      if (now?.version === task.version) yield* Effect.catchTag(append(events), "cycle", Effect.die)
    })
    return { records: yield* recordsOf(events, machine), keep: inTransaction(project, {}, keep) }
  })
