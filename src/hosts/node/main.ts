import * as Effect from "effect/Effect"
import { IoFailed } from "../../contract/mod.ts"
import { Commands } from "../cli/commands.ts"
import { reportEarly, runCommandLine } from "../cli/run.ts"
import { Terminal } from "../cli/terminal.ts"
import { openPlatform } from "./core.ts"
import { nodeMachine } from "./machine.ts"
import { nodeCommands } from "./operations.ts"
import { fairScheduler } from "./scheduler.ts"
import { runAndExit } from "./signals.ts"
import { nodeTerminal } from "./terminal.ts"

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

Effect.try(() => process.cwd()).pipe(
  Effect.matchEffect({
    onSuccess: (cwd) =>
      Effect.scoped(
        Effect.flatMap(openPlatform(nodeMachine(process.env, cwd)), (platform) =>
          Effect.provide(runCommandLine(argv), platform),
        ),
      ),
    // Agents delete worktrees. Any other folder in its place could belong to another project.
    onFailure: () =>
      reportEarly(argv, new IoFailed({ message: "the current folder no longer exists; cd to one that does" })),
  }),
  Effect.provideService(Commands, nodeCommands),
  Effect.provideService(Terminal, nodeTerminal()),
  observed,
  Effect.withScheduler(fairScheduler()),
  runAndExit,
)
