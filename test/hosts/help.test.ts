import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { everyday } from "../../src/hosts/cli/topics.ts"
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

it.effect("the help of a large group explains its everyday commands, and names all the others", () =>
  Effect.gen(function* () {
    for (const [group, words] of Object.entries(everyday)) {
      const { stdout } = yield* runCli([group, "--help"])
      const [first, more] = stdout.split("More commands")
      expect(first.match(/(?<=^ {2})\w+/gm)).toEqual(words)
      const names = (yield* allCommands).flatMap(({ path }) => path.split(new RegExp(`^${group} `)).slice(1))
      const named = more.trim().split("\n\n")[0].split(/,\s+/)
      expect([...words, ...named].sort()).toEqual(names.sort())
      expect(stdout.split("\n").length).toBeLessThan(36)
      expect((yield* runCli([group])).stderr).toContain(`needs a command, such as ${words[0]}, `)
    }
  }).pipe(Effect.provide(layerTest())),
)

it.effect.each([
  ["land", "task land"],
  ["usage", "trace usage"],
  ["show", "task show, trace show"],
  ["init", "setup"],
  ["setpu", "setup"],
])("`orlop %s` names what was probably meant", ([typed, meant]) =>
  Effect.gen(function* () {
    const { exitCode, stderr } = yield* runCli([typed])
    expect([exitCode, stderr]).toEqual([64, expect.stringContaining(`; did you mean ${meant}?`)])
  }).pipe(Effect.provide(layerTest())),
)
