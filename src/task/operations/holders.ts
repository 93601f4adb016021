import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { operation, optional } from "../../contract/mod.ts"
import { groupBy, Strings } from "../../platform/mod.ts"
import { callerRepository, projectErrors } from "../../project/mod.ts"
import { Name } from "../rules/fields.ts"
import { sessionsBehind } from "../rules/holding.ts"
import { taskFields } from "../rules/task.ts"
import { loadEvents } from "../storage/journal.ts"
import { among, selectRows, withStatus, withTerm } from "../storage/listing.ts"
import { idsOf, loadTasks } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { TaskView, viewOf } from "../storage/views.ts"

export const Holding = Schema.Struct({
  ...Struct.pick(taskFields, "id", "workspace"),
  /** The sessions with which its claim would end. */
  sessions: Strings,
})
export type Holding = typeof Holding.Type

export const holders = operation({
  path: "task holders",
  description: "list the tasks in progress and that of the caller's worktree, with the sessions that hold them",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  isStep: true,
  input: Schema.Struct({ id: optional(Name, "only this task") }),
  output: Schema.Struct({ tasks: Schema.Array(Holding) }),
  errors: projectErrors,
  run: Effect.fnUntraced(function* ({ id }) {
    const root = (yield* callerRepository)?.root
    const filters = id ? [among([id])] : [withStatus("in_progress"), ...(root ? [withTerm("workspace", root)] : [])]
    return yield* reading({}, function* () {
      const rows = yield* Effect.forEach(filters, (filter) => selectRows({ where: [filter] }))
      const tasks = yield* loadTasks(new Set(idsOf(rows.flat())))
      const held = idsOf(tasks.filter(({ claim }) => claim !== null))
      const events = groupBy(yield* loadEvents({ tasks: held }), ({ task }) => task)
      return {
        tasks: tasks.map((task) => ({
          id: task.id,
          workspace: task.workspace,
          sessions: sessionsBehind(task, events.get(task.id) ?? []),
        })),
      }
    })
  }),
  render: () => "",
})

export const taskHere = operation({
  path: "task here",
  description: "give the task whose worktree the caller is in, and the sessions that hold it",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  isStep: true,
  input: Schema.Struct({}),
  output: Schema.Struct({ task: Schema.NullOr(TaskView), sessions: Holding.fields.sessions }),
  errors: projectErrors,
  run: Effect.fnUntraced(function* () {
    const root = (yield* callerRepository)?.root
    return yield* reading({}, function* () {
      const rows = root ? yield* selectRows({ where: [withTerm("workspace", root)], limit: 1 }) : []
      const [task] = yield* loadTasks(idsOf(rows))
      if (!task) return { task: null, sessions: [] }
      return { task: yield* viewOf(task), sessions: sessionsBehind(task, yield* loadEvents({ tasks: [task.id] })) }
    })
  }),
  render: () => "",
})
