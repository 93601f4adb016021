// What a newcomer would write first. scripts/check-install.sh also runs it, from the packed package.
import { Console, Effect } from "effect"
import { Graph, layerNode, Task, Trace } from "orlop"

const program = Effect.gen(function* () {
  const { id } = yield* Task.add({ title: "Rotate the keys" })
  yield* Task.claim({ id, as: "ada" })
  yield* Graph.status({})
  yield* Trace.usage({ by: "day" })
  return yield* Task.claim({ id, as: "bo" }).pipe(Effect.catchTag("claimed", (error) => Effect.succeed(error.holder)))
})

await Effect.runPromise(program.pipe(Effect.flatMap(Console.log), Effect.provide(layerNode())))
