import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { answer } from "../support/cli.ts"
import { hasPublicData, publicData } from "../support/data.ts"

describe.skipIf(!hasPublicData)("the public Claude Code transcripts", () => {
  it.effect("teach how to work in their repositories, and none of their bugs", () =>
    Effect.gen(function* () {
      const { lessons } = yield* answer(["learn", "--all"])
      expect(lessons.map(({ advice }) => advice.replace(/: the shell.*/, "")).sort()).toEqual([
        "Go back to the repository's top folder before `cd test`",
        "Go back to the repository's top folder before `ruff check`",
        "Go back to the repository's top folder before `uv run pytest`",
        "Run `go generate ./cmd/irrlichd/` before `go build`.",
        "Run `mix format` before `git commit`.",
        "Run `source .venv/bin/activate` before `pytest`.",
        "Use pnpm, not npm.",
      ])
    }).pipe(Effect.provide(layerTest({ env: { CLAUDE_CONFIG_DIR: publicData("transcripts/claude") } }))),
  )
})
