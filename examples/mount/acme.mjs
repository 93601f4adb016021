// An app's own command line, with Orlop's mounted in it: `acme standup`, `acme orlop task add "Rotate the keys"`.
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { layerNode, Task } from "orlop"
import { guardOrlop, orlop } from "orlop/cli"

const limit = Options.integer("limit").pipe(Options.withDefault(3))

const standup = Command.make("standup", { limit }, ({ limit }) =>
  Effect.gen(function* () {
    const { tasks } = yield* Task.ready({ limit })
    for (const { title } of tasks) yield* Console.log(`Up next: ${title}`)
  }),
).pipe(Command.withDescription("Say what the team can start today."))

const acme = Command.make("acme").pipe(Command.withSubcommands([standup, orlop]))

const run = Command.run(acme, { name: "Acme", version: "1.0.0" })

run(guardOrlop(acme, process.argv)).pipe(Effect.provide([layerNode(), NodeContext.layer]), NodeRuntime.runMain)
