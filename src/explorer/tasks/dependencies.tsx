import { command } from "../../contract/mod.ts"
import { counted } from "../../platform/mod.ts"
import { labelOf, words } from "../format.ts"
import { More } from "../parts/controls.tsx"
import { Card, Page } from "../parts/layout.tsx"
import { Legend, Network } from "../parts/network.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, go, param, to } from "../router.ts"
import { useRead } from "../use-read.ts"
import { withoutShortcuts } from "./reduction.ts"
import { STATE_COLOURS, stateOf, TASK_TABS, TaskRows } from "./shared.tsx"

export const DependenciesView = () => {
  const id = param("id")
  const graph = useRead("task graph", { id, limit: countParam("limit") ?? 30 })
  return (
    <Page
      title="Tasks"
      tabs={TASK_TABS}
      tools={
        id && (
          <a class="chip" href={to("tasks/graph")}>
            Around {id} ×
          </a>
        )
      }
    >
      <Loaded from={graph}>
        {({ tasks, edges, total }) =>
          edges.length === 0 ? (
            <div class="card">
              <Empty
                title={id ? "This task is linked to no other" : "No unfinished task waits on another"}
                command={command`task add "The next step" --after ${id ?? "ID"}`}
              >
                Tasks that come after others, or are part of a larger one, are drawn here.
              </Empty>
            </div>
          ) : (
            <div class="split canvas-split">
              <div class="card flush">
                <Network
                  shape="layers"
                  label={`How ${counted(tasks.length, "task")} depend on each other`}
                  nodes={tasks.map((task) => ({
                    id: task.id,
                    label: labelOf(task.title, 38),
                    colour: STATE_COLOURS[stateOf(task)],
                  }))}
                  edges={withoutShortcuts(edges).map(({ from, to, kind }) => ({
                    id: JSON.stringify([from, to, kind]),
                    source: from,
                    target: to,
                    dashed: kind === "parent",
                  }))}
                  selected={id}
                  onNode={(task) => go(to("task", { id: task }))}
                />
                <footer class="row">
                  <Legend of={[...new Set(tasks.map(stateOf))].map((name) => [words(name), STATE_COLOURS[name]])} />
                  <span class="end quiet small">Arrows point to what comes next; dashed ones to a parent.</span>
                </footer>
              </div>
              <aside class="beside">
                <Card title="In this graph">
                  {total > tasks.length && <More shown={tasks.length} total={total} />}
                  <TaskRows tasks={tasks} />
                </Card>
              </aside>
            </div>
          )
        }
      </Loaded>
    </Page>
  )
}
