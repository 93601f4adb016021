import * as Schema from "effect/Schema"
import { command, operation, optional } from "../../contract/mod.ts"
import { lookupErrors } from "../errors.ts"
import { Name } from "../rules/fields.ts"
import { DependencyGraph, dependencyGraph } from "../storage/dependencies.ts"
import { resolveId } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { few, ROWS_SHOWN, restLine, rowLines } from "../text/task.ts"
import { limit } from "./shared.ts"

export const graph = operation({
  path: "task graph",
  description: "show how unfinished tasks depend on each other, or everything linked to one task",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({ id: optional(Name, "only the tasks linked to this one, its blockers first"), limit }),
  cli: { positionals: ["id"], textDefaults: { limit: ROWS_SHOWN } },
  output: DependencyGraph,
  errors: lookupErrors,
  run: ({ id, limit }) =>
    reading({}, function* () {
      return yield* dependencyGraph(id === undefined ? undefined : yield* resolveId(id), limit)
    }),
  render: ({ edges, ...page }, style) => {
    if (edges.length === 0 && page.total <= 1) return ["no task waits on another", style.next(command`task ready`)]
    const remarks = ({ id }: { readonly id: string }) => {
      const after = edges.filter(({ kind, to }) => kind === "after" && to === id).map(({ from }) => from)
      const parent = edges.find(({ kind, from }) => kind === "parent" && from === id)?.to
      return [after.length > 0 && `after ${few(after)}`, parent && `part of ${parent}`].filter(Boolean).join("; ")
    }
    return [
      ...rowLines(style, page.tasks, { status: true, remarks }),
      restLine(style, page),
      style.next(command`task show ${page.tasks[0]?.id}`),
    ]
  },
})
