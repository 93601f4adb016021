import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { parse as splitShellWords } from "shell-quote"
import { BadUsage, Dispatcher, type Problem, problemJson } from "../../contract/mod.ts"
import { Daemon } from "../../daemon/mod.ts"
import { SearchIndex } from "../../graph/mod.ts"
import { type DaemonState, DaemonUnusable, Installation } from "../../harness/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { Projects } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { ledgerCheck } from "../../team/mod.ts"
import type { Commands } from "../cli/commands.ts"
import { parseCommandLine } from "../cli/request.ts"
import { type Core, layerPlatform } from "./core.ts"

/** The words of a shell line, up to its first pipe, redirection or comment. */
const wordsOf = (line: string): ReadonlyArray<string> => {
  const parts = splitShellWords(line.replace(/ \d>.*/, ""), (name) => `$${name}`).map((part) =>
    typeof part !== "string" && "pattern" in part ? part.pattern : part,
  )
  const end = parts.findIndex((part) => typeof part !== "string")
  return parts.slice(0, end < 0 ? undefined : end).map(String)
}

const mistakeIn = (line: string): Effect.Effect<string | undefined, never, Commands> =>
  Effect.try(() => wordsOf(line).slice(1)).pipe(
    Effect.flatMap(parseCommandLine),
    Effect.match({
      onFailure: (problem) => (problem instanceof BadUsage ? problem.message : "it is not a valid shell line"),
      onSuccess: () => undefined,
    }),
  )

export const layerInstallation: Layer.Layer<Installation, never, Core | Commands | Daemon> = Layer.effect(
  Installation,
  Effect.gen(function* () {
    const machine = yield* Machine
    const core = yield* Effect.context<Core | Commands | Daemon>()

    const ask = (call: Effect.Effect<DaemonState, Problem, Daemon>) =>
      Effect.mapBoth(Effect.provide(call, core), {
        onSuccess: ({ running, url }) => ({ running, url }),
        onFailure: (problem) => new DaemonUnusable(problemJson(problem)),
      })

    return {
      mistakeIn: (line) => Effect.provide(mistakeIn(line), core),
      teamChecks: Effect.provide(ledgerCheck, core),
      onBackend: (backend) => (effect) => {
        const there = { ...machine, env: { ...machine.env, ORLOP_BACKEND: backend } }
        return Effect.scopedWith((scope) =>
          Effect.flatMap(Layer.buildWithScope(Layer.fresh(layerPlatform(there)), scope), (platform) =>
            Effect.provide(effect, Context.pick(Store, Dispatcher, Projects, SearchIndex)(platform)),
          ),
        )
      },
      daemon: { status: ask(Daemon.status()), start: ask(Daemon.start()), stop: ask(Daemon.stop()) },
    }
  }),
)
