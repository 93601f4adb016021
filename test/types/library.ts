// Compiled, never run. Each `@ts-expect-error` fails the check if its line starts to compile.
import { Effect, Layer } from "effect"
import {
  type AnswerOf,
  type ArgsOf,
  Claimed,
  Engine,
  type FailureOf,
  Graph,
  Loop,
  layerNode,
  layerRemote,
  Project,
  type Services,
  Task,
  Trace,
} from "orlop"
import { layerTest } from "orlop/testing"

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
const same = <A, B>(verdict: Same<A, B>) => verdict

// Methods are spelled like the commands, and need only their own service.
Task.ready() satisfies Effect.Effect<unknown, unknown, Task>
Graph.inboxList({}) satisfies Effect.Effect<unknown, unknown, Graph>
Graph.search({ query: "deploy" }) satisfies Effect.Effect<unknown, unknown, Graph>
Trace.usage({ by: "day" }) satisfies Effect.Effect<unknown, unknown, Trace>
Engine.goalsList() satisfies Effect.Effect<unknown, unknown, Engine>
Project.reset({ confirm: true }) satisfies Effect.Effect<unknown, unknown, Project>
Loop.prime() satisfies Effect.Effect<unknown, unknown, Loop>
// @ts-expect-error: no such command
Task.finish({ id: "shop-1" })
// @ts-expect-error: gone, with no alias
Task.TaskOperations

// Arguments and answers are typed.
same<ArgsOf<typeof Task.add>["title"], string>(true)
same<AnswerOf<typeof Task.add>["id"], string>(true)
// @ts-expect-error: a title is required
Task.add({})
// @ts-expect-error: a misspelt field
Task.add({ title: "Ship", labell: ["ops"] })
// @ts-expect-error: not one of the choices
Trace.usage({ by: "fortnight" })

// Errors are closed unions with typed fields.
type Tag = FailureOf<typeof Task.claim>["_tag"]
same<string extends Tag ? true : false, false>(true)
same<Extract<FailureOf<typeof Task.claim>, { _tag: "claimed" }>["holder"], string>(true)
same<Extract<FailureOf<typeof Task.claim>, { _tag: "blocked" }>["blockers"], ReadonlyArray<string>>(true)
Effect.catchTag(Task.list(), "store_busy", () => Effect.void)
// @ts-expect-error: a misspelt tag
Effect.catchTag(Task.claim({ id: "shop-1" }), "claimd", () => Effect.void)
// @ts-expect-error: a real tag that this command cannot fail with
Effect.catchTag(Task.list(), "claimed", () => Effect.void)

// Each layer provides every service, needs nothing and cannot fail.
declare const program: Effect.Effect<void, never, Services>
Effect.runPromise(Effect.provide(program, layerNode()))
Effect.runPromise(Effect.provide(program, layerRemote({ url: "https://orlop.example.com", apiKey: "key" })))
Effect.runPromise(Effect.provide(program, layerTest()))
// @ts-expect-error: no layer
Effect.runPromise(Task.ready())

// A stub is held to the same types.
const taken = new Claimed({ message: "taken", task: "shop-1", holder: "ada", until: "2026-01-15T12:30:00Z" })
Layer.mock(Task, { claim: () => Effect.fail(taken) }) satisfies Layer.Layer<Task>
// @ts-expect-error: `task list` cannot fail with it
Layer.mock(Task, { list: () => Effect.fail(taken) })

// An app that writes declaration files can export these: scripts/check-install.sh compiles it with `--declaration`.
export const live = layerRemote({ url: "https://orlop.example.com", apiKey: "key" })
export const claim = Effect.catchTag(Task.claim({ id: "shop-1" }), "claimed", () => Effect.void)
export const usage = Trace.usage({ by: "day" })
export const found = Graph.search({ query: "deploy" })
