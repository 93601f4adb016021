// Machines that each have a store and a clone of one bare repository on disk.
import { execFileSync } from "node:child_process"
import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { it } from "@effect/vitest"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Scope } from "effect/Scope"
import * as TestClock from "effect/TestClock"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer, argvOf, orlop } from "../support/cli.ts"
import { git } from "../support/git.ts"

export const REF = "refs/orlop/sync"

export const script = (file: string, text: string) => {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, `#!/bin/sh\n${text}\n`)
  chmodSync(file, 0o755)
}

/** Every commit, tree and file that a revision reaches, or with none that a repository holds, as one text. */
export const objectsIn = (repository: string, revision?: string) => {
  const run = (args: Array<string>, input?: string) =>
    execFileSync("git", args, { cwd: repository, input, encoding: "latin1", maxBuffer: 2 ** 28 })
  return revision
    ? run(["cat-file", "--batch"], run(["rev-list", "--objects", "--no-object-names", revision]))
    : run(["cat-file", "--batch", "--batch-all-objects"])
}

export const bareRemote = (folder: string, ...flags: Array<string>) => {
  const path = join(folder, "remote.git")
  git(folder, "init", "--bare", "-b", "main", ...flags, path)
  const hook = join(path, "hooks/pre-receive")
  return {
    path,
    refs: () => git(path, "for-each-ref", "--format=%(refname)").split("\n").filter(Boolean),
    head: () => git(path, "rev-parse", REF),
    parent: () => git(path, "rev-parse", `${REF}^`),
    text: () => objectsIn(path, REF),
    unplug: () => renameSync(path, `${path}.away`),
    plug: () => renameSync(`${path}.away`, path),
    refuse: () => script(hook, "echo 'no pushes today' >&2; exit 1"),
    accept: () => rmSync(hook, { force: true }),
    /** Commits files to the ref, as anyone who may push could. */
    add: (files: Record<string, string>) => {
      const blobs = Object.entries(files).map(
        ([name, text]) => `M 100644 inline ${name}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
      )
      const input = `commit ${REF}\ncommitter x <x@example.com> 1 +0000\ndata 0\nfrom ${REF}^0\n${blobs.join("")}`
      execFileSync("git", ["fast-import", "--quiet"], { cwd: path, input })
    },
  }
}

/** Each command comes a second after the last, on every machine. `skewMs` sets one machine's clock wrong. */
export const team = ({ initFlags = [], seed = 0 } = {}) =>
  Effect.gen(function* () {
    const scope = yield* Effect.scope
    const remote = bareRemote((yield* Machine).cwd, ...initFlags)
    const time = { now: Date.UTC(2026, 5, 1) }
    let count = 0
    const clone = (name: string, { skewMs = 0, env = {}, cloning = [] } = {}) =>
      Effect.gen(function* () {
        const layer = layerTest({ seed: 100 * seed + ++count, env: { USER: name, ...env } })
        const context = yield* Layer.build(Layer.fresh(layer))
        const machine = Context.get(context, Machine)
        const cwd = join(machine.cwd, "shop")
        git(machine.cwd, "clone", ...cloning, `file://${remote.path}`, cwd)
        const on = (use) => (line: string, stdin?) =>
          Effect.suspend(() => {
            time.now += 1000
            const input = typeof stdin === "object" ? JSON.stringify(stdin) : stdin
            return Effect.zipRight(
              TestClock.setTime(time.now + skewMs),
              use(argvOf(`orlop ${line}`), { cwd, stdin: input }),
            )
          }).pipe(Effect.mapInputContext(() => Context.add(context, Scope, scope)))
        const ok = on(answer)
        return {
          ...{ name, cwd, machine, ok, attempt: on(orlop) },
          print: on(runCli),
          add: (title: string, flags = "") => Effect.map(ok(`task add '${title}' ${flags}`), ({ id }) => id),
          write: (...operations) => ok("graph mutate --approved-by dev", { operations }),
        }
      })
    const joined = (name: string, options?) => Effect.tap(clone(name, options), ({ ok }) => ok("sync init --yes"))
    return { remote, time, clone, joined }
  })

export const syncs = (...clones) => Effect.forEach(clones, ({ ok }) => ok("sync"))

const sortedBy = (items, keyOf) => items.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1))

/** All that clones must agree on. The rest says where and when a store itself wrote something. */
export const sharedIn = (tasks: string, snapshot) => {
  const lines = tasks
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line))
  const plain = ({ revision, recorded_at, replaced_at, ...value }) => ({
    ...value,
    ...(value.claim_key && { claim_key: value.claim_key.replace(/^claim:[^:]*/, "") }),
  })
  return {
    tasks: sortedBy(lines, ({ id }) => id).map(({ events, ...task }) => ({
      ...task,
      events: events.map(({ seq, session, data: { machine, ...data }, ...event }) => ({ ...event, data })),
    })),
    claims: sortedBy(snapshot.claims.map(plain), ({ claim_key }) => claim_key),
    entities: sortedBy((snapshot.entities ?? []).map(plain), ({ key }) => key),
  }
}

export const shared = ({ ok }) =>
  Effect.zipWith(ok("task export"), ok("graph export -"), (tasks, snapshot) => sharedIn(tasks.export, snapshot))

export const together = (name: string, body, options?) =>
  it.scoped(name, () =>
    Effect.provide(
      Effect.flatMap(team(options), (made) => Effect.gen(() => body(made))),
      layerTest(),
    ),
  )
