import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "orlop/testing"
import { fileAlert, takeAlert } from "./backlog.mjs"

it.effect("an alert that fires twice is one task, which another worker gets once its lease has run out", () =>
  Effect.gen(function* () {
    const alert = { id: "disk-1", summary: "The disk is nearly full" }
    const { id } = yield* fileAlert(alert)
    yield* fileAlert(alert)
    expect((yield* takeAlert)?.id).toBe(id)

    const anotherWorker = runCli(["task", "claim", id], { env: { ORLOP_ACTOR: "bo" } })
    expect((yield* anotherWorker).exitCode).toBe(2)
    yield* TestClock.adjust("11 minutes")
    expect((yield* anotherWorker).exitCode).toBe(0)
    expect(yield* takeAlert).toBeUndefined()
  }).pipe(Effect.provide(layerTest({ env: { ORLOP_ACTOR: "ada" } }))),
)

it("the example program runs", () => {
  expect(execFileSync(process.execPath, [join(import.meta.dirname, "main.mjs")], { encoding: "utf8" })).toBe(
    "took: The disk on db-1 is nearly full\nno alert is waiting\n",
  )
})
