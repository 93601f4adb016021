import { existsSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { daemonFiles } from "../../src/daemon/home.ts"
import { Daemon } from "../../src/daemon/mod.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"

it("Daemon.serve listens until its layer closes", async () => {
  const url = await Effect.gen(function* () {
    const { url } = yield* Daemon.serve({ port: 0 })
    expect((yield* Effect.promise(() => fetch(`${url}/healthz`))).status).toBe(200)
    return url
  }).pipe(Effect.provide(layerTest()), Effect.runPromise)
  await expect(fetch(`${url}/healthz`)).rejects.toThrow()
})

it.effect("asking after a daemon that never ran makes no folder", () =>
  Effect.gen(function* () {
    expect(yield* Daemon.status()).toMatchObject({ running: false })
    expect(existsSync((yield* daemonFiles).folder)).toBe(false)
  }).pipe(Effect.provide(layerTest())),
)

it.effect("a library cannot follow the log, which has no end to return", () =>
  Effect.gen(function* () {
    expect((yield* Daemon.logs()).lines).toEqual([])
    expect((yield* Effect.flip(Daemon.logs({ follow: true })))._tag).toBe("usage")
  }).pipe(Effect.provide(layerTest())),
)
