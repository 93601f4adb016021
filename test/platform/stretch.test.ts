import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { expect, it } from "vitest"
import { mapInTurns } from "../../src/platform/stretch.ts"

it("a long list is mapped in order, and the work can be stopped part of the way", async () => {
  const items = Arr.range(1, 10_000)
  expect(await Effect.runPromise(mapInTurns(items, String))).toEqual(items.map(String))
  const seen: Array<number> = []
  await Effect.runPromise(Fiber.interrupt(Effect.runFork(mapInTurns(items, (item) => seen.push(item)))))
  expect(seen.length).toBeLessThan(items.length)
})
