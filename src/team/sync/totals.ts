// What this machine's agents cost, as sums. No session's id, text or folder is among them.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Struct from "effect/Struct"
import { Feedback } from "../../contract/mod.ts"
import { exists, isoTime, keysOf } from "../../platform/mod.ts"
import { Caller, type Project } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { corpusFolder, Trace, type UsageRow } from "../../trace/mod.ts"
import { type Fact, saveOwnFacts, TotalsRecord } from "./facts.ts"
import { loadState, updateState } from "./state.ts"
import { onTasks, writeTo } from "./transactions.ts"

const bodyOf = (row: UsageRow) => Struct.pick(row, ...keysOf(TotalsRecord.fields.body.fields))

/** Works the sums out from the transcripts that have been read, for the next push to send. */
export const saveTotals = Effect.fnUntraced(function* (project: Project) {
  const [store, trace] = [yield* Store, Option.getOrUndefined(yield* Effect.serviceOption(Trace))]
  const state = yield* store.read(loadState(project.id))
  if (!state || !trace) return
  const { machine, terms } = state
  const read = Effect.gen(function* () {
    if (!(yield* exists(yield* corpusFolder(undefined)))) return []
    const tasks = yield* trace.usage({ by: "task", refresh: false })
    const days = terms.usage
      ? (yield* trace.usage({ by: "day", split: "model", timezone: "UTC", refresh: false })).rows
      : []
    const uids =
      tasks.rows.length > 0 ? yield* store.read(onTasks(project, SharedTasks.taskUids)) : new Map<string, string>()
    return [
      ...tasks.rows.flatMap((row): ReadonlyArray<Fact> => {
        const subject = uids.get(row.key)
        return subject === undefined ? [] : [{ kind: "task_cost", machine, subject, body: bodyOf(row) }]
      }),
      ...days.flatMap(({ key: day, parts = [] }) =>
        parts.map((row): Fact => ({ kind: "day_usage", machine, subject: `${day} ${row.key}`, body: bodyOf(row) })),
      ),
    ]
  })
  const facts = yield* read.pipe(
    // As `--project` does, this leaves out the sessions of every other project.
    Effect.updateService(Caller, (caller) => ({ ...caller, project: { ref: project.id, source: "--project" } })),
    Effect.catchAll(({ message }) =>
      Effect.flatMap(Feedback, ({ warn }) => Effect.as(warn(`costs were left out of this sync: ${message}`), [])),
    ),
  )
  const totalled_at = isoTime(yield* Clock.currentTimeMillis)
  yield* writeTo(
    project,
    Effect.zipRight(
      saveOwnFacts(project.id, facts),
      updateState(project.id, () => ({ totalled_at })),
    ),
  )
})
