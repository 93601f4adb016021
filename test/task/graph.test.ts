import { expect, it } from "@effect/vitest"
import { ids, inProject, task, tasks } from "./support.ts"

it.effect("the dependency graph holds unfinished links, or all around one task, nearest first", () =>
  inProject(function* () {
    yield* tasks(
      "add one",
      "add two --after t-1",
      "add epic",
      "add part --parent t-3 --after t-2",
      "add alone",
      "claim t-1",
      "done t-1",
    )
    expect(yield* task("graph")).toMatchObject({
      edges: [
        { from: "t-2", to: "t-4", kind: "after" },
        { from: "t-4", to: "t-3", kind: "parent" },
      ],
      total: 3,
    })
    expect((yield* ids("graph t-3")).sort()).toEqual(["t-1", "t-2", "t-3", "t-4"])
    expect(yield* task("graph t-1 --limit 2")).toMatchObject({ edges: [{ from: "t-1", to: "t-2" }], total: 4 })
    expect(yield* task("graph t-5")).toMatchObject({ edges: [], total: 1 })
  }),
)

it.effect("around a task, a limit leaves what holds it up, and the finished come last", () =>
  inProject(function* () {
    const lines = ["add epic", "add sibling --parent t-1 --priority 0", "add old", "add far --priority 4"]
    for (const line of [...lines, "add near --after t-4 --after t-3", "add wanted --parent t-1 --after t-5"])
      yield* task(line)
    for (const line of ["claim t-3", "done t-3"]) yield* task(line)
    expect(yield* ids("graph t-6 --limit 3")).toEqual(["t-6", "t-5", "t-4"])
    expect(yield* ids("graph t-6")).toEqual(["t-6", "t-5", "t-4", "t-1", "t-2", "t-3"])
  }),
)

it.effect("a board for anyone counts an assigned task as ready", () =>
  inProject(function* () {
    yield* task("add theirs --assignee designer")
    expect((yield* task("board --as builder")).totals).toMatchObject({ ready: 0, blocked: 1 })
    expect((yield* task("board --as builder --anyone")).totals).toMatchObject({ ready: 1, blocked: 0 })
  }),
)
