// The order in which tasks land. Pure.

import type { Surveyed } from "./steps.ts"

/** Each task after all that it builds on, and otherwise as they were given. */
export const inDependencyOrder = (tasks: ReadonlyArray<Surveyed>): ReadonlyArray<Surveyed> => {
  const unseen = new Map(tasks.map((task) => [task.id, task]))
  const ordered: Array<Surveyed> = []
  // A stack of its own, since a chain of dependencies can be deeper than the call stack.
  const stack: Array<{ task?: Surveyed; pending: Array<string> }> = [{ pending: [...unseen.keys()].reverse() }]
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const id = top.pending.pop()
    const task = unseen.get(id ?? "")
    if (task) {
      unseen.delete(task.id)
      stack.push({ task, pending: task.builds_on.toReversed() })
    } else if (id === undefined) {
      stack.pop()
      if (top.task) ordered.push(top.task)
    }
  }
  return ordered
}

/** Some tasks and all that build on them, however indirectly. `ordered` must be in dependency order. */
export const withDependants = (ordered: ReadonlyArray<Surveyed>, ids: Iterable<string>): ReadonlySet<string> => {
  const reached = new Set(ids)
  for (const { id, builds_on } of ordered) if (builds_on.some((each) => reached.has(each))) reached.add(id)
  return reached
}

/** All that a task builds on, looking no further back than the tasks at which `stopsAt` holds. */
export const foundationsOf = (
  tasks: ReadonlyMap<string, Surveyed>,
  task: Surveyed,
  stopsAt: (id: string) => boolean = () => false,
): ReadonlyArray<string> => {
  const reached = new Set(task.builds_on)
  for (const id of reached) if (!stopsAt(id)) for (const next of tasks.get(id)?.builds_on ?? []) reached.add(next)
  return [...reached].filter((id) => id !== task.id)
}
