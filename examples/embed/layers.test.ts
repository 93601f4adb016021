// One program, unchanged, in memory, on this machine's store and against a server.
import { join } from "node:path"
import * as Command from "@effect/platform/Command"
import * as FileSystem from "@effect/platform/FileSystem"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { Graph, layerNode, layerRemote, Task, Team, Trace } from "orlop"
import { layerTest } from "orlop/testing"
import { assign, fileAlert } from "./backlog.mjs"

const program = Effect.gen(function* () {
  const { id } = yield* fileAlert({ id: "disk-1", summary: "The disk on db-1 is nearly full" })
  yield* assign(id, "ada")
  yield* Graph.record({ type: "runbook_note", summary: "Vacuum db-1 when its disk fills", scope: ["service:db-1"] })
  return {
    holder: yield* assign(id, "bo"),
    working: (yield* Task.list({ status: ["in_progress"] })).tasks.length,
    isRemembered: JSON.stringify(yield* Graph.search({ query: "disk fills" })).includes("Vacuum db-1"),
    sessions: (yield* Trace.list()).sessions.length,
  }
})

const machine = Effect.map(
  Effect.flatMap(FileSystem.FileSystem, (fs) => fs.makeTempDirectoryScoped()),
  (cwd) => ({ cwd, env: { HOME: cwd, ORLOP_HOME: join(cwd, "orlop"), CLAUDE_CONFIG_DIR: cwd, CODEX_HOME: cwd } }),
)

/** Starts `orlop serve` on a machine of its own. */
const server = Effect.gen(function* () {
  const there = yield* machine
  const { key } = yield* Effect.provide(Team.keyCreate({ name: "pager" }), layerNode(there))
  const bin = join(import.meta.dirname, "../../dist/orlop.cjs")
  const serve = Command.make(process.execPath, bin, "serve", "--port", "0").pipe(Command.env(there.env))
  const { stdout } = yield* Command.start(Command.workingDirectory(serve, there.cwd))
  const said = yield* Effect.flatten(Stream.runHead(Stream.splitLines(Stream.decodeText(stdout))))
  return { url: /http\S+/.exec(said)[0], apiKey: key }
})

const layers = {
  layerTest: Effect.succeed(layerTest()),
  layerNode: Effect.map(machine, layerNode),
  layerRemote: Effect.zipWith(machine, server, (here, there) => layerRemote({ ...here, ...there })),
}

for (const [name, layer] of Object.entries(layers))
  it.live(`the program runs on ${name}`, () =>
    Effect.gen(function* () {
      // A server puts its key's name in front of an actor's.
      const holder = name === "layerRemote" ? "pager/ada" : "ada"
      expect(yield* program).toEqual({ holder, working: 1, isRemembered: true, sessions: 0 })
    }).pipe(Effect.provide(Layer.provide(Layer.unwrapScoped(layer), NodeContext.layer))),
  )
