import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import {
  actorField,
  command,
  operation,
  operationWithLocalStep,
  optional,
  repeated,
  toggle,
  wholeNumber,
} from "../../contract/mod.ts"
import { DAY_MS, grouped, keysOf, localTime, recordOf, StringOrNull, section } from "../../platform/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { lookupErrors } from "../errors.ts"
import { Name } from "../rules/fields.ts"
import { branchOf, hasLanded, Status } from "../rules/task.ts"
import { loadEvents } from "../storage/journal.ts"
import {
  among,
  claimable,
  closedSince,
  hasStaleClaim,
  heldBy,
  isReady,
  mentioning,
  not,
  Page,
  Row,
  selectPage,
  selectRows,
  withLabels,
  withStatus,
  withTerm,
} from "../storage/listing.ts"
import { byId, idsOf, loadTasks, resolveId, tasksWith } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { asFlag, ROWS_SHOWN, restLine, rowLines } from "../text/task.ts"
import { Excluded, whyNotReady } from "./explain.ts"
import { limit } from "./shared.ts"

const textDefaults = { limit: ROWS_SHOWN }
const label = repeated(Name, "only tasks with this label")
const eligibleAs = actorField("the actor whose eligibility decides what is ready; it does not filter by owner", Name)

export const ready = operation({
  path: "task ready",
  description: "list the tasks that can be claimed now, most urgent first",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  coreTool: ["label", "limit"],
  input: Schema.Struct({
    as: eligibleAs,
    label,
    limit,
    explain: toggle("also say why each other open task is left out"),
  }),
  cli: { textDefaults },
  output: Schema.Struct({
    ...Page.fields,
    excluded: Schema.optional(Schema.Array(Excluded)),
    excluded_total: Schema.optional(Schema.Int),
  }),
  errors: projectErrors,
  run: (input) =>
    reading(input, function* () {
      const wanted = withLabels(input.label)
      const free = yield* claimable
      const page = yield* selectPage({ where: [free, ...wanted], limit: input.limit })
      if (!input.explain) return page
      const rest = yield* selectPage({ where: [withStatus("open"), not(free), ...wanted], limit: input.limit })
      return { ...page, excluded: yield* whyNotReady(rest.tasks), excluded_total: rest.total }
    }),
  render: ({ excluded = [], excluded_total = 0, ...page }, style, { as, label, explain }) => [
    ...(page.total === 0 ? ["no task is ready"] : rowLines(style, page.tasks)),
    restLine(style, page),
    ...section(
      style,
      "Left out",
      rowLines(style, excluded, { indent: 2, remarks: ({ reasons }) => reasons.join("; ") }),
    ),
    restLine(style, { tasks: excluded, total: excluded_total }, "  "),
    style.next(
      page.total > 0
        ? command`task claim --next ${label.flatMap((each) => ["--label", each])} ${asFlag(as)}`
        : explain
          ? command`task board ${asFlag(as)}`
          : command`task ready --explain ${asFlag(as)}`,
    ),
  ],
})

export const list = operation({
  path: "task list",
  description: "find tasks in any state, unfinished first; board shows the position instead",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  coreTool: ["status", "label", "search", "limit"],
  input: Schema.Struct({
    status: repeated(Status, "only tasks in this state"),
    label,
    parent: optional(Name, "only the children of this task"),
    plan: optional(Name, "only the tasks of the plan with this name"),
    holder: optional(Name, "only tasks that this actor has claimed"),
    search: optional(Name, "only tasks with all these words in their id, title or body"),
    limit,
  }),
  cli: { textDefaults },
  output: Page,
  errors: lookupErrors,
  run: ({ status, label, parent, plan, holder, search, limit }) =>
    reading({}, function* () {
      const where = [
        ...(status.length > 0 ? [withStatus(...status)] : []),
        ...withLabels(label),
        ...(parent === undefined ? [] : [withTerm("parent", yield* resolveId(parent))]),
        ...(plan === undefined ? [] : [withTerm("plan", plan)]),
        ...(holder === undefined ? [] : [heldBy(holder)]),
        ...(search === undefined ? [] : mentioning(search)),
      ]
      return yield* selectPage({ where, order: "age", limit })
    }),
  render: (page, style, { limit, ...filters }) =>
    page.total === 0
      ? [
          Object.values(filters).flat().length > 0 ? "no task matches" : "no tasks",
          style.next(command`task add "What is to be done"`),
        ]
      : [
          ...rowLines(style, page.tasks, { status: true }),
          restLine(style, page),
          style.next(command`task show ${page.tasks[0]?.id}`),
        ],
})

const RECENT_MS = 7 * DAY_MS

const Cancelled = Schema.Struct({
  ...Row.fields,
  reason: StringOrNull,
  superseded_by: StringOrNull,
})

/** The reason is read from the latest transition, so it stands exactly as it was written. */
const withReasons = Effect.fnUntraced(function* (rows: ReadonlyArray<Row>) {
  const ids = idsOf(rows)
  const reasons = new Map(
    (yield* loadEvents({ tasks: ids, type: "transitioned" })).map(({ task, reason }) => [task, reason]),
  )
  const tasks = byId(yield* loadTasks(ids))
  return rows.map((row) => ({
    ...row,
    reason: reasons.get(row.id) ?? null,
    superseded_by: tasks.get(row.id)?.superseded_by ?? null,
  }))
})

const HEADINGS = {
  in_progress: "In progress",
  in_review: "In review",
  unmerged: "Done, not merged",
  ready: "Ready",
  blocked: "Blocked",
  recently_done: "Recently done",
  recently_cancelled: "Recently cancelled",
  stale_claims: "Stale claims",
}
const Rows = Schema.Array(Row)

const Unmerged = Schema.Struct({ ...Row.fields, branch: Schema.String, workspace: Schema.String })

/** As far as the store knows: only git can tell that a branch was merged by hand. */
const unmergedPage = Effect.fnUntraced(function* (limit: number | undefined) {
  const waiting = byId((yield* tasksWith("workspace")).filter((task) => task.status === "done" && !hasLanded(task)))
  const rows = waiting.size === 0 ? [] : yield* selectRows({ where: [among(waiting.keys())], order: "closing", limit })
  const tasks = rows.flatMap((row) => {
    const task = waiting.get(row.id)
    return task?.workspace ? [{ ...row, branch: branchOf(task), workspace: task.workspace }] : []
  })
  return { tasks, total: waiting.size }
})

const boardArgs = Schema.Struct({
  as: eligibleAs,
  anyone: toggle("count a task as ready whoever it is assigned to, and whatever it needs"),
  limit: optional(wholeNumber(1), "the most in each section (default: all with --json, else 8)"),
})

export const board = operationWithLocalStep({
  path: "task board",
  description: "show the position: what is in hand, ready, blocked, stale, not merged, and closed in the last 7 days",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  input: boardArgs,
  cli: { textDefaults: { limit: 8 } },
  output: Schema.Struct({
    in_progress: Rows,
    in_review: Rows,
    unmerged: Schema.Array(Unmerged),
    ready: Rows,
    blocked: Rows,
    recently_done: Rows,
    recently_cancelled: Schema.Array(Cancelled),
    stale_claims: Rows,
    totals: recordOf(Schema.Int),
  }),
  errors: projectErrors,
  local: {
    args: boardArgs,
    run: Effect.fnUntraced(function* (args, send) {
      const shown = yield* send(args)
      const total = shown.totals.unmerged ?? 0
      if (total === 0) return shown
      const all = total > shown.unmerged.length ? (yield* send({ ...args, limit: total })).unmerged : shown.unmerged
      const { withoutMerged } = yield* Effect.promise(() => import("../landing/merged-by-hand.ts"))
      const left = yield* withoutMerged(all)
      return { ...shown, unmerged: left.slice(0, args.limit), totals: { ...shown.totals, unmerged: left.length } }
    }),
  },
  run: (input) =>
    reading(input, function* (by) {
      const free = input.anyone ? isReady : yield* claimable
      const stale = yield* hasStaleClaim
      const recent = closedSince(by.now - RECENT_MS)
      const sections = {
        in_progress: [withStatus("in_progress"), not(stale)],
        in_review: [withStatus("in_review")],
        ready: [free],
        blocked: [withStatus("open"), not(free)],
        recently_done: [withStatus("done"), recent],
        recently_cancelled: [withStatus("cancelled"), recent],
        stale_claims: [stale],
      }
      const pages = yield* Effect.all(
        Record.map(sections, (where) =>
          selectPage({ where, order: where.includes(recent) ? "closing" : "urgency", limit: input.limit }),
        ),
      )
      const unmerged = yield* unmergedPage(input.limit)
      return {
        ...Record.map(pages, ({ tasks }) => tasks),
        unmerged: unmerged.tasks,
        recently_cancelled: yield* withReasons(pages.recently_cancelled.tasks),
        totals: Record.map({ ...pages, unmerged }, ({ total }) => total),
      }
    }),
  render: (shown, style, { as }) => {
    const linesOf = (name: keyof typeof HEADINGS) => {
      if (name === "stale_claims") {
        return rowLines(style, shown[name], {
          indent: 2,
          remarks: ({ holder, expires_at = "" }) => `${holder}, expired ${localTime(expires_at)}`,
        })
      }
      if (name === "unmerged") return rowLines(style, shown[name], { indent: 2, remarks: ({ branch }) => branch })
      if (name !== "recently_cancelled") return rowLines(style, shown[name], { indent: 2 })
      return shown[name].flatMap(({ id, title, reason, superseded_by }) => [
        `  ${style.cyan(id)}  ${title}${superseded_by === null ? "" : style.dim(`  replaced by ${superseded_by}`)}`,
        ...(reason === null ? [] : [style.dim(reason.replace(/^/gm, "    "))]),
      ])
    }
    const filled = keysOf(HEADINGS).filter((name) => shown[name].length > 0)
    if (filled.length === 0) return ["the board is empty", style.next(command`task add "What is to be done"`)]
    const next =
      shown.unmerged.length > 0
        ? command`task land --all`
        : shown.ready.length > 0
          ? command`task claim --next ${asFlag(as)}`
          : shown.in_review[0] && command`task show ${shown.in_review[0].id} ${asFlag(as)}`
    return [
      ...filled.flatMap((name) => {
        const total = shown.totals[name] ?? 0
        return [
          style.bold(`${HEADINGS[name]} (${grouped(total)})`),
          ...linesOf(name),
          restLine(style, { tasks: shown[name], total }, "  "),
          "",
        ]
      }),
      next && style.next(next),
    ]
  },
})
