import { tmpdir } from "node:os"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { defaultScheduler } from "effect/Scheduler"
import { layerShell } from "../../src/hosts/node/shell.ts"
import { Shell } from "../../src/platform/mod.ts"

const run = (command, more = {}) =>
  Effect.flatMap(Shell, (shell) =>
    shell.run({ command, cwd: tmpdir(), env: { PATH: process.env.PATH }, limit: "1 minute", ...more }),
  ).pipe(Effect.provide(layerShell))

const sh = (line, more = {}) => run(["sh", "-c", line], more)

it.live("a program has the variables that it is given, and no others", () =>
  Effect.gen(function* () {
    const { stdout } = yield* run(["/usr/bin/env"], { env: { ONLY: "this", UNSET: undefined } })
    expect(stdout).toBe("ONLY=this\n")
  }),
)

it.live("stdin is at its end, and for a command line it is no pipe", () =>
  Effect.gen(function* () {
    expect(yield* run(["cat"])).toEqual({ exitCode: 0, stdout: "", output: "" })
    expect((yield* sh("test -c /dev/stdin")).exitCode).toBe(0)
  }),
)

it.live("a signal counts as it does in a shell", () =>
  Effect.map(sh("echo said >&2; kill -9 $$"), (ran) =>
    expect(ran).toEqual({ exitCode: 137, stdout: "", output: "said\n" }),
  ),
)

it.live("a program that ignores SIGTERM is still ended at its limit", () =>
  Effect.map(sh("trap '' TERM; sleep 600", { limit: "100 millis" }), ({ exitCode }) => expect(exitCode).toBeNull()),
)

it.live("a quick program's output is kept while the caller's fibers are held up", () => {
  const slow = {
    shouldYield: (fiber) => defaultScheduler.shouldYield(fiber),
    scheduleTask: (task) => setTimeout(task, 20),
  }
  return Effect.map(Effect.withScheduler(run(["echo", "quick"]), slow), ({ stdout }) => expect(stdout).toBe("quick\n"))
})

it.live("what cannot be started is a missing program", () =>
  Effect.gen(function* () {
    for (const command of [["orlop-no-such-program"], ["echo", "nul\0"]])
      expect((yield* Effect.flip(run(command)))._tag).toBe("program_missing")
  }),
)
