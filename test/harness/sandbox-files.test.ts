// What Orlop does outside a sandbox with the files that an agent, or the sandbox itself, leaves in a workspace.

import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { onThisMachine } from "../../src/harness/mcp/local.ts"
import { layerShell } from "../../src/hosts/node/shell.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { Caller, findRepository } from "../../src/project/mod.ts"
import { repositorySights } from "../../src/run/chores/providers.ts"
import { workspaceShow } from "../../src/task/operations/workspace.ts"
import { answer } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"

/** The body gets a repository, and a folder beside it. */
const test = (name, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const { cwd } = yield* Machine
      yield* body(makeRepository(join(cwd, "shop")), cwd)
    }).pipe(Effect.provide(layerShell), Effect.provide(layerTest())),
  )

test("an empty .git, as a folder or a file, is no repository", function* (shop, beside) {
  for (const folder of [join(shop, "api"), join(beside, "plain")]) mkdirSync(join(folder, ".git"), { recursive: true })
  mkdirSync(join(shop, "web"))
  writeFileSync(join(shop, "web", ".git"), "")
  const found = yield* Effect.forEach([join(shop, "api"), join(shop, "web"), join(beside, "plain")], findRepository)
  expect(found.map((each) => Option.getOrUndefined(each)?.root)).toEqual([shop, shop, undefined])
})

test("the engine runs no program that a submodule's settings name", function* (shop, beside) {
  const [library, ran] = [makeRepository(join(beside, "library")), join(beside, "ran")]
  git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "library")
  git(shop, "commit", "-m", "Add the library")
  rmSync(join(shop, "library", ".git"))
  cpSync(join(library, ".git"), join(shop, "library", ".git"), { recursive: true })
  git(join(shop, "library"), "config", "core.fsmonitor", `touch ${ran}; false`)
  writeFileSync(join(shop, "new.txt"), "")
  const [{ observations }] = yield* repositorySights([{ project: "shop", root: shop, agent: null }])
  expect(observations).toContainEqual(expect.objectContaining({ property: "dirty", value: true }))
  expect(existsSync(ran)).toBe(false)
})

test("evidence is a commit of the repository, not of a subfolder that is made to look like one", function* (shop, beside) {
  const [other, api] = [makeRepository(join(beside, "other")), join(shop, "api")]
  git(other, "commit", "--allow-empty", "-m", "other")
  cpSync(join(other, ".git"), api, { recursive: true })
  yield* answer(["task", "add", "Ship"], { cwd: api })
  const { evidence } = yield* answer(["task", "evidence", "shop-1", "commit:HEAD"], { cwd: api })
  expect(evidence).toMatchObject([{ kind: "commit", ref: git(shop, "rev-parse", "HEAD") }])
})

test("over MCP, git is not run in a worktree for an agent that has a sandbox", function* () {
  const showVia = (via) =>
    Effect.flip(onThisMachine(workspaceShow).run({ id: "shop-1" })).pipe(Effect.provide(Caller.layer({ via })))
  expect((yield* showVia("sandbox"))._tag).toBe("not_from_sandbox")
  expect((yield* showVia("mcp"))._tag).toBe("task_not_found")
})
