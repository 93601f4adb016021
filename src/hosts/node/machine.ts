import { createRequire } from "node:module"
import { dirname } from "node:path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { type Environment, MAX_INPUT_BYTES, type Machine } from "../../platform/mod.ts"
import { orlopHomeIn, userHomeIn } from "./home.ts"
import { keptStdin } from "./kept-stdin.ts"
import { notedSession } from "./noted-sessions.ts"
import { isTerminal } from "./terminal.ts"

/** The package finds itself by name, which works alike from the bundle, the library build and the source. */
export const packageRoot = (): string => dirname(createRequire(import.meta.url).resolve("orlop/package.json"))

const readStdin = async (): Promise<Uint8Array> => {
  const kept = keptStdin()
  if (kept) return kept
  const chunks: Array<Buffer> = []
  let size = 0
  for await (const chunk of process.stdin) {
    chunks.push(chunk)
    size += chunk.length
    if (size > MAX_INPUT_BYTES) break
  }
  return Buffer.concat(chunks)
}

export const nodeMachine = (variables: Environment, cwd: string): Machine["Type"] => {
  const env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value))
  return {
    env,
    notedSession: Effect.orElseSucceed(
      Effect.try(() => notedSession(orlopHomeIn(env), env, cwd)),
      () => ({}),
    ),
    cwd,
    home: orlopHomeIn(env),
    userHome: userHomeIn(env),
    userName: env.USER ?? env.LOGNAME ?? env.USERNAME ?? "user",
    packageRoot: Effect.sync(packageRoot),
    runtime: process.execPath,
    get interactive() {
      return isTerminal("stderr") && isTerminal("stdin")
    },
    stdin: Effect.tryPromise({ try: readStdin, catch: ioFailed("read standard input") }),
  }
}
