import { command } from "../../contract/mod.ts"
import type { TaskRow } from "../../task/mod.ts"
import { words } from "../format.ts"
import { Badge, type Tone } from "../parts/layout.tsx"
import { Empty } from "../parts/states.tsx"
import { param, to } from "../router.ts"
import { useReads } from "../use-read.ts"

export const TASK_TABS = [
  ["Board", "tasks"],
  ["List", "tasks/list"],
  ["Dependencies", "tasks/graph"],
] as const

export const STATE_COLOURS = {
  open: "quiet",
  blocked: "warn",
  deferred: "warn",
  claim_expired: "bad",
  in_progress: "busy",
  in_review: "odd",
  done: "good",
  cancelled: "wire",
} as const

type Stated = Pick<TaskRow, "status" | "blocked_by"> & {
  readonly defer_until?: string | null
  /** When its claim runs out. */
  readonly expires_at?: string
}

const isPast = (time: string): boolean => Date.parse(time) <= Date.now()

export const stateOf = ({ status, blocked_by, defer_until, expires_at }: Stated): keyof typeof STATE_COLOURS => {
  if (status === "in_progress" && expires_at && isPast(expires_at)) return "claim_expired"
  if (status !== "open") return status
  return blocked_by?.length ? "blocked" : defer_until && !isPast(defer_until) ? "deferred" : status
}

/** Some tasks by their ids, in the project on show unless another is named. */
export const useTasks = (ids: ReadonlyArray<string>, project?: string): ReadonlyMap<string, TaskRow> => {
  const { data = [] } = useReads("explorer tasks", ids.length > 0 ? [{ ids: [...new Set(ids)].sort() }] : [], {
    project,
  })
  return new Map(data.flatMap(({ tasks }) => tasks.map((task) => [task.id, task])))
}

export const TaskLink = ({
  id,
  task,
  project = param("project"),
}: {
  id: string
  task: TaskRow | undefined
  project?: string
}) => (
  <span class="task-link">
    <a href={to("task", { id, project })}>{task?.title ?? id}</a> {task && <code class="quiet">{id}</code>}{" "}
    {task && <Status task={task} />}
  </span>
)

export const Status = ({ task }: { readonly task: Stated }) => {
  const colour = STATE_COLOURS[stateOf(task)]
  const tone: Tone = colour === "quiet" || colour === "wire" ? "plain" : colour
  return <Badge tone={tone}>{words(stateOf(task))}</Badge>
}

export const Priority = ({ of }: { readonly of: number }) => (
  <span class={`priority p${of}`} title={`Priority ${of}; 0 is the most urgent`}>
    P{of}
  </span>
)

export const TaskRows = ({ tasks }: { readonly tasks: ReadonlyArray<TaskRow> }) => (
  <ul class="rows">
    {tasks.map((task) => (
      <li key={task.id}>
        <a data-row class="covers clamp" href={to("task", { id: task.id })}>
          {task.title}
        </a>
        <div class="row small quiet">
          <code class="clip">{task.id}</code>
          <span class="end">
            <Status task={task} />
          </span>
        </div>
      </li>
    ))}
  </ul>
)

export const NoTasks = () => (
  <Empty title="No tasks yet" command={command`task add "What is to be done"`}>
    Add one, or bring a beads export or a Backlog.md folder in with <code>orlop task import</code>.
  </Empty>
)
