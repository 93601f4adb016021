import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Redacted } from "effect/Redacted"
import type { IoFailed } from "../contract/mod.ts"

export type Environment = Readonly<Record<string, string | undefined>>

/** The most that is read from stdin and, unless a command allows more, from a file. */
export const MAX_INPUT_BYTES = 256_000_000

/** The place that Orlop was started from. Nothing outside `hosts/` learns of it in any other way. */
export class Machine extends Context.Tag("orlop/Machine")<
  Machine,
  {
    /** Variables set to the empty string are left out. */
    readonly env: Environment
    /** The variable that names the agent's session, where the agent sets none and its hooks have noted it instead. */
    readonly notedSession?: Effect.Effect<Environment>
    /** The key that an app gave for `ORLOP_URL`. It is not in `env`, which the programs that Orlop starts inherit. */
    readonly apiKey?: Redacted
    readonly cwd: string
    /** `ORLOP_HOME`: everything that Orlop stores is under it. */
    readonly home: string
    readonly userHome: string
    readonly userName: string
    /** Where the `orlop` package is installed, for the files that it ships. */
    readonly packageRoot: Effect.Effect<string>
    /** The program that runs Orlop: the path of Node. */
    readonly runtime: string
    /** A person is typing: stdin and stderr are terminals. */
    readonly interactive: boolean
    /** Reading stops once past `MAX_INPUT_BYTES`, so an endless pipe is refused like a large file. */
    readonly stdin: Effect.Effect<Uint8Array, IoFailed>
  }
>() {}

/** Gives some more variables to every program that some work starts. */
export const withVariables = (variables: Environment) =>
  Effect.updateService(Machine, (machine) => ({ ...machine, env: { ...machine.env, ...variables } }))
