import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import * as Path from "@effect/platform/Path"
import { it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { harnesses } from "../../src/harness/agents/mod.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { makeRepository } from "../support/git.ts"

/** Every file, link and folder under one, with its mode. Orlop's own home and git's files are left out. */
export const snapshot = (top: string) =>
  Object.fromEntries(
    readdirSync(top, { recursive: true, withFileTypes: true })
      .map((entry) => relative(top, join(entry.parentPath, entry.name)))
      .filter((name) => !/^orlop(\/|$)|\.git\//.test(name))
      .map((name) => {
        const [file, info] = [join(top, name), lstatSync(join(top, name))]
        const holds = info.isSymbolicLink() ? readlinkSync(file) : info.isFile() ? readFileSync(file, "utf8") : "folder"
        return [name, `${info.mode.toString(8)} ${holds}`]
      }),
  )

export const filesIn = (top: string) => ({
  at: (name: string) => join(top, name),
  read: (name: string) => readFileSync(join(top, name), "utf8"),
  json: (name: string) => JSON.parse(readFileSync(join(top, name), "utf8")),
  write: (name: string, text: string | Buffer, mode?: number) => {
    mkdirSync(dirname(join(top, name)), { recursive: true })
    writeFileSync(join(top, name), text, { mode })
    return join(top, name)
  },
  snapshot: () => snapshot(top),
})

/** A test on a scratch machine: `home`, `claude`, `codex`, the repository `work`, and `orlop` first on the PATH. */
export const onMachine = (name: string, body, env = {}) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      const machine = yield* Machine
      const files = filesIn(dirname(machine.cwd))
      makeRepository(machine.cwd, "git@github.com:acme/shop.git")
      files.write("bin/orlop", "", 0o755)
      mkdirSync(machine.userHome)
      const PATH = `${files.at("bin")}:${machine.env.PATH}`
      yield* Effect.provideService(
        Effect.gen(() => body(files)),
        Machine,
        { ...machine, env: { ...machine.env, PATH } },
      )
    }).pipe(Effect.provide(layerTest({ env }))),
  )

/** The edit that connects one part of an agent, in the user's own files. */
export const editOf = (agent, part, launcher = ["orlop"], { env = {}, root = null } = {}) => {
  const site = { root, folder: "", userFolder: "", machine: { env, userHome: "", home: "/orlop" }, join }
  const connections = harnesses[agent]
    .connections(site, launcher)
    .pipe(Effect.provideService(Machine, site.machine), Effect.provide(Path.layer))
  return Effect.runSync(connections).find((each) => each.part === part).edit
}
