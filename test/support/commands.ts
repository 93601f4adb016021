// The catalogue as the command line has it, and its operations without their layers.
import * as Effect from "effect/Effect"
import { services, steps } from "../../src/catalogue.ts"
import { loadAll } from "../../src/contract/mod.ts"
import { Commands, commandsUnder } from "../../src/hosts/cli/commands.ts"
import { nodeCommands } from "../../src/hosts/node/operations.ts"

export const withCommands = Effect.provideService(Commands, nodeCommands)

export const allCommands = withCommands(commandsUnder(""))

export const allSteps = loadAll(steps)

/** For a test that provides, or replaces, the services that an operation needs. */
export const bareOperation = (path: string) =>
  Effect.promise(() =>
    Object.values(services)
      .find(({ derived }) => path in derived.operations)
      .derived.operations[path].load(),
  )
