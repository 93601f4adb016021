import { readdirSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { writeAtomically } from "../../src/platform/drafts.ts"
import { Machine } from "../../src/platform/machine.ts"

it.effect("a write removes the drafts that a crash left of its file, and no other", () =>
  Effect.gen(function* () {
    const { cwd } = yield* Machine
    const [left, underWay, another] = ["key.json.0123abcd.tmp", "key.json.4567abcd.tmp", "notes.0123abcd.tmp"]
    for (const name of [left, underWay, another]) writeFileSync(join(cwd, name), "half")
    for (const name of [left, another]) utimesSync(join(cwd, name), 0, 0)
    yield* writeAtomically(join(cwd, "key.json"), "whole")
    expect(readdirSync(cwd).sort()).toEqual(["key.json", underWay, another])
  }).pipe(Effect.provide(layerTest())),
)
