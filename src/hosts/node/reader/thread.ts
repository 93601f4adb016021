// The reader thread's entry. It has its own connection to the server's store, and runs until the server ends it.
import { parentPort, workerData } from "node:worker_threads"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Runtime from "effect/Runtime"
import { Feedback } from "../../../contract/mod.ts"
import { Settings } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { admit } from "../../../team/mod.ts"
import { Terminal } from "../../cli/terminal.ts"
import { answerTo, type Call } from "../../http/calls.ts"
import { layerPlatform } from "../core.ts"
import { nodeMachine } from "../machine.ts"
import { asServer, servedCommands } from "../serving.ts"
import { nodeTerminal } from "../terminal.ts"
import type { Asked, Said, Start } from "./messages.ts"

const { env, cwd, location }: Start = workerData
const say = (said: Said) => parentPort?.postMessage(said)

const listen = Effect.gen(function* () {
  if ((yield* Store).location !== location) return
  const operations = new Map((yield* servedCommands).map((operation) => [operation.path, operation]))
  const answer = Effect.fnUntraced(function* (call: Call) {
    const operation = operations.get(call.path)
    return operation && (yield* answerTo(yield* admit(call.visitor, operation), call))
  })
  const run = Runtime.runFork(yield* Effect.runtime<Effect.Effect.Context<ReturnType<typeof answer>>>())
  parentPort?.on("message", (asked: Asked) => {
    // A fault is left to the server, which meets it too, and logs it.
    for (const [id, call] of asked)
      run(answer(call)).addObserver((exit) => say([id, exit._tag === "Success" ? exit.value : undefined]))
  })
  say("ready")
  yield* Effect.never
})

const layer = Layer.provideMerge(
  Layer.mergeAll(Settings.layer, Feedback.layerSilent, Layer.sync(Terminal, nodeTerminal)),
  layerPlatform(nodeMachine(env, cwd)),
)

listen.pipe(asServer, Effect.scoped, Effect.provide(layer), Effect.withTracerEnabled(false), Effect.runFork)
