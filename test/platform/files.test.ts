import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { readUserText } from "../../src/platform/files.ts"
import { Machine } from "../../src/platform/machine.ts"

it.effect("a user's file is read without its byte-order mark, or refused with the reason", () =>
  Effect.gen(function* () {
    const { cwd } = yield* Machine
    writeFileSync(join(cwd, "marked"), "\uFEFFcafé")
    writeFileSync(join(cwd, "utf16"), "\uFEFFcafé", "utf16le")
    const refusal = (...args) => Effect.map(Effect.flip(readUserText(...args)), ({ message }) => message)
    expect(yield* readUserText("marked")).toBe("café")
    expect(yield* refusal("marked", 4)).toBe("marked is over the limit of 4 B")
    expect(yield* refusal("utf16")).toBe("utf16 is not UTF-8 text; save it as UTF-8")
    expect(yield* refusal(".")).toBe(". is a folder, not a file")
    expect(yield* refusal("absent")).toBe("absent does not exist")
  }).pipe(Effect.provide(layerTest())),
)
