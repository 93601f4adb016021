import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { IoFailed } from "../../contract/mod.ts"
import { reportEarly, runCommandLine } from "../cli/run.ts"
import { Terminal } from "../cli/terminal.ts"
import { layerPlatform } from "./core.ts"
import { nodeMachine } from "./machine.ts"
import { nodeTerminal } from "./terminal.ts"

const SIGNAL_EXITS = { SIGINT: 130, SIGTERM: 143 } as const

const argv = process.argv.slice(2)

const exportsTelemetry = ["", "TRACES_", "METRICS_"].some(
  (signal) => process.env[`OTEL_EXPORTER_OTLP_${signal}ENDPOINT`],
)

const observed = <A, R>(program: Effect.Effect<A, never, R>): Effect.Effect<A, never, R> =>
  exportsTelemetry
    ? Effect.flatMap(
        Effect.promise(() => import("./telemetry.ts")),
        ({ layerTelemetry }) => Effect.provide(program, layerTelemetry(process.env)),
      )
    : Effect.withTracerEnabled(program, false)

const fiber = Effect.try(() => process.cwd()).pipe(
  Effect.matchEffect({
    onSuccess: (cwd) => Effect.provide(runCommandLine(argv), layerPlatform(nodeMachine(process.env, cwd))),
    // Agents delete worktrees. Any other folder in its place could belong to another project.
    onFailure: () =>
      reportEarly(argv, new IoFailed({ message: "the current folder no longer exists; cd to one that does" })),
  }),
  Effect.provideService(Terminal, nodeTerminal()),
  observed,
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
