import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { argvOf } from "../support/cli.ts"
import { checkout, started } from "./landing-support.ts"
import { failure, scenario, task, tasks, writeFile } from "./support.ts"

const text = (line: string) => Effect.map(runCli(argvOf(`orlop task ${line}`)), ({ stdout }) => stdout)
const nextOnBoard = Effect.map(text("board"), (shown) => shown.match(/^next: .*/gm))

scenario("work on a branch is followed from review to landing, with one next step at a time", function* () {
  yield* checkout()
  expect(yield* text("land --all")).toContain("no task that is done has work to merge")
  yield* started("A", { a: "a\n" })
  yield* tasks("claim work-1 --as ada", "review work-1 --as ada")
  expect(yield* nextOnBoard).toEqual(["next: orlop task show work-1"])
  expect(yield* text("done work-1")).toContain("orlop task land work-1")
  yield* task("add B")
  expect(yield* nextOnBoard).toEqual(["next: orlop task land --all"])
  yield* task("land --all")
  expect(yield* nextOnBoard).toEqual(["next: orlop task claim --next"])
  expect(yield* text("done work-2")).not.toContain("land")
})

scenario("a task shows the end of what its failed command printed, until that passes", function* () {
  yield* tasks(`add A --verify "seq 101 130; echo '  at f (a.js:1:2)'; test -f mended"`, "criteria trust t-1 --write")
  yield* failure("done t-1", "verify_failed")
  expect(yield* text("show t-1")).toMatch(/Failed: seq .*\n {2}earlier lines are in --json\n {2}119\n[\s\d]* {2}130\n/)
  yield* writeFile("mended", "")
  yield* task("done t-1")
  expect(yield* text("show t-1")).not.toContain("Failed")
})
