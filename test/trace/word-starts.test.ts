import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { answer } from "../support/cli.ts"
import { claude, onMachine } from "./fixtures.ts"

const found = (text: string) =>
  Effect.map(answer(["trace", "search", text]), (hits) => hits.map(({ session_id }) => session_id))

it.effect(
  "a search finds longer words that begin with its own, after the exact ones",
  onMachine(function* ({ session }) {
    session("longer", [claude.user("ModuleNotFoundError ModuleNotFoundError")])
    session("exact", [claude.user("It ended in ModuleNotFound, among a good many other words")])
    expect(yield* found("ModuleNotFound")).toEqual(["exact", "longer"])
    expect(yield* found("Mod")).toEqual([])
  }),
)
