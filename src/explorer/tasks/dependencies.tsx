import { command } from "../../contract/mod.ts"
import { counted } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { labelOf, words } from "../format.ts"
import { More } from "../parts/controls.tsx"
import { Card, Page } from "../parts/layout.tsx"
import { Legend, Network } from "../parts/network.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, go, param, to, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { withoutShortcuts } from "./reduction.ts"
import { STATE_COLOURS, stateOf, TASK_TABS, TaskRows } from "./shared.tsx"

type Graph = Output<"task graph">

const isFinished = ({ status }: Graph["tasks"][number]) => status === "done" || status === "cancelled"

/** Around one task, finished ones are left out unless they are its neighbours or are asked for. Its own arrows all stay. */
const drawnOf = ({ tasks: all, edges: links }: Graph, id: string | undefined) => {
  const own = links.filter(({ from, to }) => from === id || to === id)
  const near = new Set([id, ...own.flatMap(({ from, to }) => [from, to])])
  const tasks = all.filter((task) => param("finished") || !isFinished(task) || near.has(task.id))
  const shown = new Set(tasks.map((task) => task.id))
  const edges = withoutShortcuts(links.filter(({ from, to }) => shown.has(from) && shown.has(to)))
  return { tasks, edges: [...new Set([...own, ...edges])], hidden: all.length - tasks.length }
}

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
        {(data) => {
          // The URL may give only the start of an id.
          const around = id && data.tasks[0]?.id
          const [{ tasks, edges, hidden }, { total }] = [drawnOf(data, around), data]
          return edges.length === 0 ? (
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
                  edges={edges.map(({ from, to, kind }) => ({
                    id: JSON.stringify([from, to, kind]),
                    source: from,
                    target: to,
                    dashed: kind === "parent",
                  }))}
                  selected={around}
                  onNode={(task) => go(to("task", { id: task }))}
                />
                <footer class="row">
                  <Legend of={[...new Set(tasks.map(stateOf))].map((name) => [words(name), STATE_COLOURS[name]])} />
                  <span class="end quiet small">Arrows point to what comes next; dashed ones to a parent.</span>
                </footer>
              </div>
              <aside class="beside">
                <Card title="In this graph">
                  {hidden > 0 ? (
                    <a class="small" href={withParams({ finished: 1 })}>
                      Show finished tasks further away
                    </a>
                  ) : (
                    <More shown={tasks.length} total={total} />
                  )}
                  <TaskRows tasks={tasks} />
                </Card>
              </aside>
            </div>
          )
        }}
      </Loaded>
    </Page>
  )
}
