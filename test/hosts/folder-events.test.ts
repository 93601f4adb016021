import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { onTestFinished } from "vitest"
import { watchFolders } from "../../src/hosts/node/folder-events.ts"

it.scopedLive("a write is heard in a tree that is made later, and in one that is made again", () =>
  Effect.gen(function* () {
    const home = mkdtempSync(join(tmpdir(), "orlop-events-"))
    onTestFinished(() => rmSync(home, { recursive: true }))
    const [root, deep] = [join(home, "agent/projects"), join(home, "agent/projects/app/subagents")]
    let heard = 0
    yield* watchFolders([{ path: root }], () => heard++)
    const isHeard = (change: () => void) =>
      Effect.promise(async () => {
        const before = heard
        change()
        await expect.poll(() => heard, { timeout: 30_000 }).toBeGreaterThan(before)
      })
    for (const _ of ["made", "made again"]) {
      yield* isHeard(() => mkdirSync(deep, { recursive: true }))
      yield* isHeard(() => appendFileSync(join(deep, "a.jsonl"), "one\n"))
      yield* isHeard(() => appendFileSync(join(deep, "a.jsonl"), "two\n"))
      yield* isHeard(() => rmSync(join(home, "agent"), { recursive: true }))
    }
  }),
)
