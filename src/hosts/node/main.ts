import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { runCommandLine } from "../cli/run.ts"
import { Terminal } from "../cli/terminal.ts"
import { layerPlatform } from "./core.ts"
import { nodeMachine } from "./machine.ts"
import { nodeTerminal } from "./terminal.ts"

const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143 } as const

const fiber = runCommandLine(process.argv.slice(2)).pipe(
  Effect.provideService(Terminal, nodeTerminal()),
  Effect.provide(layerPlatform(nodeMachine(process.env, process.cwd()))),
  Effect.runFork,
)

let exitIfStopped = 1
for (const [signal, code] of Object.entries(SIGNAL_EXITS)) {
  process.once(signal, () => {
    exitIfStopped = code
    fiber.unsafeInterruptAsFork(fiber.id())
  })
}

fiber.addObserver((exit) => process.exit(Exit.getOrElse(exit, () => exitIfStopped)))
