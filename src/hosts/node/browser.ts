import { spawn } from "node:child_process"
import * as Effect from "effect/Effect"
import { Machine } from "../../platform/mod.ts"

const OPENERS: Readonly<Record<string, readonly [string, ...ReadonlyArray<string>]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
}

/** Hands a link to the user's browser, and says whether there was a program to hand it to. */
export const openInBrowser = (url: string): Effect.Effect<boolean, never, Machine> =>
  Effect.flatMap(Machine, ({ env }) =>
    Effect.async<boolean>((resume) => {
      const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"]
      spawn(program, [...args, url], { env, detached: true, stdio: "ignore" })
        .once("spawn", () => resume(Effect.succeed(true)))
        .once("error", () => resume(Effect.succeed(false)))
        .unref()
    }),
  )
