import { counted } from "../../platform/mod.ts"
import { sentence, words } from "../format.ts"
import { More, Search, Select } from "../parts/controls.tsx"
import { Page } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, param, to, withParams } from "../router.ts"
import { BY_THE_MINUTE, useRead } from "../use-read.ts"
import { NoTasks, Priority, Status, TASK_TABS } from "./shared.tsx"

const STATUSES = ["open", "in_progress", "in_review", "done", "cancelled"] as const

export const TaskListView = () => {
  const [search, label, parent] = [param("q"), param("label"), param("parent")]
  const status = STATUSES.filter((each) => each === param("status"))
  const list = useRead(
    "task list",
    {
      search,
      status,
      parent,
      label: label ? [label] : [],
      limit: countParam("limit") ?? 50,
    },
    BY_THE_MINUTE,
  )
  const nothing =
    (search ?? label ?? parent ?? status[0]) ? (
      <Empty title="No task matches">
        <a href={to("tasks/list")}>Clear the filters</a>
      </Empty>
    ) : (
      <NoTasks />
    )
  return (
    <Page title="Tasks" tabs={TASK_TABS}>
      <div class="row toolbar">
        <Search label="Search ids, titles and descriptions" />
        {label && (
          <a class="chip" href={withParams({ label: undefined })}>
            Label {label} ×
          </a>
        )}
        {parent && (
          <a class="chip" href={withParams({ parent: undefined })}>
            Part of {parent} ×
          </a>
        )}
        <Select
          name="status"
          label="Status"
          options={[["", "Any status"], ...STATUSES.map((each) => [each, sentence(words(each))] as const)]}
        />
      </div>
      <div class="card flush">
        <Loaded from={list}>
          {({ tasks, total }) =>
            total === 0 ? (
              nothing
            ) : (
              <>
                <table>
                  <thead>
                    <tr>
                      <th>{counted(total, "task")}</th>
                      <th class="wide">Id</th>
                      <th class="wide">Priority</th>
                      <th>Status</th>
                    </tr>
                  </thead>
                  <tbody>
                    {tasks.map((task) => (
                      <tr key={task.id}>
                        <td class="main">
                          <a data-row class="covers clip" href={to("task", { id: task.id })}>
                            {task.title}
                          </a>
                        </td>
                        <td class="wide quiet">
                          <code>{task.id}</code>
                        </td>
                        <td class="wide">
                          <Priority of={task.priority} />
                        </td>
                        <td>
                          <Status task={task} />
                        </td>
                      </tr>
                    ))}
                  </tbody>
                </table>
                <More shown={tasks.length} total={total} />
              </>
            )
          }
        </Loaded>
      </div>
    </Page>
  )
}
