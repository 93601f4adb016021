import { command } from "../../contract/mod.ts"
import type { TaskRow } from "../../task/mod.ts"
import { words } from "../format.ts"
import { Badge, type Tone } from "../parts/layout.tsx"
import { Empty } from "../parts/states.tsx"
import { to } from "../router.ts"

export const TASK_TABS = [
  ["Board", "tasks"],
  ["List", "tasks/list"],
  ["Dependencies", "tasks/graph"],
] as const

export const STATE_COLOURS = {
  open: "quiet",
  blocked: "warn",
  in_progress: "busy",
  in_review: "odd",
  done: "good",
  cancelled: "wire",
} as const

type Stated = Pick<TaskRow, "status" | "blocked_by">

export const stateOf = ({ status, blocked_by }: Stated): keyof typeof STATE_COLOURS =>
  status === "open" && blocked_by?.length ? "blocked" : status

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
