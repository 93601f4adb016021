// The app's own logic, tested with no store: `Task` is a service like any other.
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Claimed, StoreBusy, Task } from "orlop"
import { assign } from "./backlog.mjs"

const claimFailsWith = (error) => Effect.provide(Layer.mock(Task, { claim: () => Effect.fail(error) }))

it.effect("an alert that someone holds stays theirs", () =>
  Effect.gen(function* () {
    expect(yield* assign("ops-1", "bo")).toBe("ada")
  }).pipe(
    claimFailsWith(new Claimed({ message: "taken", task: "ops-1", holder: "ada", until: "2026-01-15T12:30:00Z" })),
  ),
)

it.effect("a busy store is left to the caller", () =>
  Effect.gen(function* () {
    expect((yield* Effect.flip(assign("ops-1", "bo"))).errorClass).toBe("unavailable")
  }).pipe(claimFailsWith(new StoreBusy({ message: "busy" }))),
)
