// Run with `node examples/embed/main.mjs`. It keeps its data in a temporary folder, away from your own.
import * as FileSystem from "@effect/platform/FileSystem"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerNode } from "orlop"
import { fileAlert, takeAlert } from "./backlog.mjs"

const OrlopLive = FileSystem.FileSystem.pipe(
  Effect.flatMap((fs) => fs.makeTempDirectoryScoped()),
  Effect.map((home) => layerNode({ home, cwd: home, env: { ORLOP_ACTOR: "on-call" } })),
  Layer.unwrapScoped,
  Layer.provide(NodeFileSystem.layer),
)

const program = Effect.gen(function* () {
  yield* fileAlert({ id: "disk-1", summary: "The disk on db-1 is nearly full" })
  yield* fileAlert({ id: "disk-1", summary: "The disk on db-1 is nearly full" })
  for (let task = yield* takeAlert; task; task = yield* takeAlert) yield* Console.log(`took: ${task.title}`)
  yield* Console.log("no alert is waiting")
})

await Effect.runPromise(Effect.provide(program, OrlopLive))
