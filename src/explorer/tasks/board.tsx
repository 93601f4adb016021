import { command } from "../../contract/mod.ts"
import { counted, grouped } from "../../platform/mod.ts"
import type { TaskRow } from "../../task/mod.ts"
import type { Output } from "../client.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Count, Page } from "../parts/layout.tsx"
import { Swatch } from "../parts/network.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, param, to, withParams } from "../router.ts"
import { BY_THE_MINUTE, useRead } from "../use-read.ts"
import { NoTasks, Priority, TASK_TABS, useTasks } from "./shared.tsx"

const COLUMNS = [
  { section: "blocked", name: "Waiting", colour: "warn", none: "Nothing is blocked or deferred" },
  { section: "ready", name: "Ready", colour: "quiet", none: "Nothing can be claimed" },
  { section: "in_progress", name: "In progress", colour: "busy", none: "Nobody holds a task" },
  { section: "in_review", name: "In review", colour: "odd", none: "No review is due" },
  { section: "recently_done", name: "Done", colour: "good", none: "Nothing in the last 7 days" },
] as const

interface CardProps {
  readonly task: TaskRow
  readonly isStale: boolean
  readonly isUnmerged: boolean
  readonly blockers: ReadonlyMap<string, TaskRow>
}

const TaskCard = ({ task, isStale, isUnmerged, blockers }: CardProps) => (
  <li class="task-card">
    <div class="row small quiet tight">
      <code class="clip">{task.id}</code>
      <span class="end">
        <Priority of={task.priority} />
      </span>
    </div>
    <a data-row class="covers clamp" href={to("task", { id: task.id })}>
      {task.title}
    </a>
    {task.blocked_by?.[0] && (
      <p class="waits quiet clamp" title={task.blocked_by.join(", ")}>
        Waits for {blockers.get(task.blocked_by[0])?.title ?? task.blocked_by[0]}
      </p>
    )}
    <div class="row tight">
      {task.holder && <Badge tone={isStale ? "plain" : "busy"}>{task.holder}</Badge>}
      {isStale && <Badge tone="bad">claim expired</Badge>}
      {isUnmerged && <Badge tone="warn">not merged</Badge>}
      {task.blocked_by?.[1] && <Badge tone="warn">{counted(task.blocked_by.length, "blocker")}</Badge>}
      {task.defer_until && <Badge tone="warn">deferred</Badge>}
      {task.labels?.slice(0, 2).map((label) => (
        <Badge key={label}>{label}</Badge>
      ))}
    </div>
  </li>
)

const Quiet = () => (
  <Loaded from={useRead("task list", { limit: 1 })}>
    {({ total }) =>
      total === 0 ? (
        <NoTasks />
      ) : (
        <Empty title="No task is open, and none was finished in the last 7 days">
          <a href={to("tasks/list")}>See all {counted(total, "task")}</a>
        </Empty>
      )
    }
  </Loaded>
)

const Board = ({ board: sections }: { readonly board: Output<"task board"> }) => {
  // A task whose claim is stale has no column of its own.
  const { in_progress, stale_claims, recently_done, totals } = sections
  // What is not merged comes first among the done, however long ago it was finished.
  const unmerged = new Set(sections.unmerged.map(({ id }) => id))
  const done = [...sections.unmerged, ...recently_done.filter(({ id }) => !unmerged.has(id))]
  const board: typeof sections = {
    ...sections,
    in_progress: [...in_progress, ...stale_claims],
    recently_done: done,
    totals: {
      ...totals,
      in_progress: (totals.in_progress ?? 0) + (totals.stale_claims ?? 0),
      recently_done: Math.max(done.length, totals.recently_done ?? 0, totals.unmerged ?? 0),
    },
  }
  const blockers = useTasks(board.blocked.flatMap(({ blocked_by }) => blocked_by?.[0] ?? []))
  if (COLUMNS.every(({ section }) => board[section].length === 0))
    return (
      <div class="card">
        <Quiet />
      </div>
    )
  const stale = new Set(board.stale_claims.map(({ id }) => id))
  // A narrow window has room for one column, at first the likeliest to be wanted.
  const likeliest = (["in_progress", "in_review", "ready", "blocked"] as const).find((each) => board[each].length > 0)
  const chosen = COLUMNS.find(({ section }) => section === param("column"))?.section ?? likeliest ?? "recently_done"
  return (
    <div class="board">
      <nav class="segments columns" aria-label="Columns">
        {COLUMNS.map(({ section, name }) => (
          <a key={section} href={withParams({ column: section })} aria-current={section === chosen}>
            <b>{grouped(board.totals[section] ?? 0)}</b> {name}
          </a>
        ))}
      </nav>
      {COLUMNS.map(({ section, name, colour, none }) => {
        const [tasks, total = 0] = [board[section], board.totals[section]]
        return (
          <section key={section} class={section === chosen ? "column chosen" : "column"} aria-label={name}>
            <h2>
              <Swatch colour={colour} />
              {name} <Count of={total} />
            </h2>
            {total === 0 && <p class="quiet small">{none}</p>}
            <ul class="bare">
              {tasks.map((task) => (
                <TaskCard
                  key={task.id}
                  task={task}
                  isStale={stale.has(task.id)}
                  isUnmerged={unmerged.has(task.id)}
                  blockers={blockers}
                />
              ))}
            </ul>
            {total > tasks.length && (
              <a class="small" href={withParams({ limit: tasks.length * 2 })}>
                {grouped(total - tasks.length)} more
              </a>
            )}
          </section>
        )
      })}
    </div>
  )
}

export const BoardView = () => {
  // Nobody in particular is asking, so a task is ready if it is ready for anyone.
  const board = useRead("task board", { anyone: true, limit: countParam("limit") ?? 20 }, BY_THE_MINUTE)
  const next = board.data?.unmerged.length
    ? command`task land --all`
    : board.data?.ready.length && command`task claim --next`
  return (
    <Page title="Tasks" tabs={TASK_TABS} tools={next ? <Command line={next} /> : undefined}>
      <Loaded from={board}>{(data) => <Board board={data} />}</Loaded>
    </Page>
  )
}
