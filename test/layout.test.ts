import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { expect, it, onTestFinished } from "vitest"

const check = (files: Record<string, string>) => {
  const folder = mkdtempSync(join(tmpdir(), "orlop-layout-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), text)
  }
  const script = join(import.meta.dirname, "../scripts/check-imports.mjs")
  const { status, stderr } = spawnSync(process.execPath, [script, folder], { encoding: "utf8" })
  return { status, faults: stderr.split("\n").filter(Boolean).sort() }
}

it("the import check passes what keeps to the layout", () => {
  const files = { "task/a.ts": 'import "../store/mod.ts"', "hosts/a.ts": 'import "node:fs"; import "../task/mod.ts"' }
  expect(check(files)).toEqual({ status: 0, faults: [] })
})

it("the import check names each way of breaking the layout", () => {
  const files = {
    "task/a.ts": 'import type { B } from "./b.ts"',
    "task/b.ts": "export const load = () => import('./a.ts')",
    "store/downward.ts": 'export * from "../task/mod.ts"',
    "task/sibling.ts": 'import "../graph/mod.ts"',
    "task/inside.ts": 'import "../store/ids.ts"',
    "task/native.ts": 'import "node:fs"',
    "task/rules/impure.ts": 'import "effect/Clock"; import "../storage/tasks.ts"',
  }
  expect(check(files)).toEqual({
    status: 1,
    faults: [
      "a circle: task/a.ts -> task/b.ts -> task/a.ts",
      "store/downward.ts imports task/mod.ts, which is not above it",
      "task/inside.ts imports store/ids.ts past its folder's mod.ts",
      "task/native.ts imports node:fs, which belongs under hosts/",
      "task/rules/impure.ts imports ../storage/tasks.ts, but rules are pure",
      "task/rules/impure.ts imports effect/Clock, but rules are pure",
      "task/sibling.ts imports graph/mod.ts, which is not above it",
    ],
  })
})
