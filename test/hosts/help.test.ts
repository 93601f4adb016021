import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { allCommands } from "../support/commands.ts"

it.effect("help is text through a pipe for every command, and JSON only when that is asked for", () =>
  Effect.gen(function* () {
    for (const { path } of yield* allCommands) {
      const words = path.split(" ")
      for (const argv of [
        [...words, "--help"],
        ["help", ...words],
      ])
        expect((yield* runCli(argv)).stdout, path).toMatch(new RegExp(`^[^{].*orlop ${path}`, "s"))
    }
    for (const flags of [["--json"], ["--format", "json"]]) {
      const { stdout } = yield* runCli(["trace", "usage", "--help", ...flags])
      expect(JSON.parse(stdout).commands).toMatchObject([{ path: "trace usage" }])
    }
  }).pipe(Effect.provide(layerTest())),
)
