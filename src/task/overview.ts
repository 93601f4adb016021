import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { operation, required, wholeNumber } from "../contract/mod.ts"
import { currentBranch } from "../platform/mod.ts"
import { callerRepository, projectErrors } from "../project/mod.ts"
import { unreadItems } from "./storage/actors.ts"
import {
  claimable,
  countRows,
  hasStaleClaim,
  heldBy,
  isReady,
  not,
  Row,
  selectRows,
  withStatus,
  withTerm,
} from "./storage/listing.ts"
import { byId, idsOf, loadTasks } from "./storage/tasks.ts"
import { type Request, reading, TaskTransaction } from "./storage/transaction.ts"
import { viewOf } from "./storage/views.ts"

export const Overview = Schema.Struct({
  counts: Schema.Struct({
    ready: Schema.Int,
    blocked: Schema.Int,
    in_progress: Schema.Int,
    in_review: Schema.Int,
    done: Schema.Int,
    cancelled: Schema.Int,
    stale: Schema.Int,
  }),
  ready: Schema.Array(Row),
  stale: Schema.Array(Row),
})
export type Overview = typeof Overview.Type

/** Served, but not a command: it is the digest's share of the tasks. */
export const taskOverview = operation({
  path: "task overview",
  description: "count the tasks in each state, and list the first that are ready or whose claim is stale",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  isStep: true,
  input: Schema.Struct({ limit: required(wholeNumber(1, 100), "the most of each") }),
  output: Overview,
  errors: projectErrors,
  run: ({ limit }) =>
    reading({}, function* () {
      const stale = yield* hasStaleClaim
      const counted = {
        ready: [isReady],
        blocked: [withStatus("open"), not(isReady)],
        in_progress: [withStatus("in_progress")],
        in_review: [withStatus("in_review")],
        done: [withStatus("done")],
        cancelled: [withStatus("cancelled")],
        stale: [stale],
      }
      return {
        counts: yield* Effect.all(Record.map(counted, countRows)),
        ready: yield* selectRows({ where: [isReady], limit }),
        stale: yield* selectRows({ where: [stale], limit }),
      }
    }),
  render: () => "",
})

/** What one actor should know on starting work: up to `limit` of each thing. */
export const briefing = (request: Pick<Request, "as">, limit: number) =>
  reading(request, function* (by) {
    const { project } = yield* TaskTransaction
    const tasksOf = (rows: ReadonlyArray<Row>) =>
      Effect.map(loadTasks(idsOf(rows)), (loaded) => rows.flatMap(({ id }) => byId(loaded).get(id) ?? []))
    const free = yield* claimable
    const held = yield* tasksOf(yield* selectRows({ where: [heldBy(by.actor)] }))
    return {
      project: project.name || null,
      actor: { name: by.actor, named: !by.shared },
      claims: yield* Effect.forEach(held, (task) => viewOf(task)),
      inbox: yield* unreadItems,
      ready: yield* tasksOf(yield* selectRows({ where: [free], limit })),
      readyTotal: yield* countRows([free]),
      stale: yield* selectRows({ where: [yield* hasStaleClaim, not(heldBy(by.actor))] }),
    }
  })
export type Briefing = Effect.Effect.Success<ReturnType<typeof briefing>>

export const CurrentTask = Schema.Struct({ id: Schema.String, title: Schema.String, source: Schema.String })

/** The branch that the caller has checked out. It asks git, so it belongs in a local step. */
export const callersBranch = Effect.gen(function* () {
  const root = (yield* callerRepository)?.root
  return root === undefined ? null : yield* currentBranch(root)
})

/** The task that the caller is working on: by this worktree, else by its branch, else by the caller's claim. */
export const currentTask = Effect.fnUntraced(function* (branch: string | null) {
  const root = (yield* callerRepository)?.root
  return yield* reading({}, function* (by) {
    const clues = [
      { source: "workspace", filter: root && withTerm("workspace", root) },
      { source: "branch", filter: branch && withTerm("branch", branch) },
      { source: "your claim", filter: heldBy(by.actor) },
    ]
    for (const { source, filter } of clues) {
      const [found] = filter ? yield* selectRows({ where: [filter], limit: 1 }) : []
      if (found) return { id: found.id, title: found.title, source }
    }
    return null
  })
})
