// The relay against requests that no Orlop would write. test/clients/sandbox.test.ts has it behind Codex's sandbox.

import { execFileSync, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it, onTestFinished } from "vitest"
import { accessOf, problemJson } from "../../src/contract/mod.ts"
import { storeAddress } from "../../src/harness/sandbox/address.ts"
import { sandboxDenial } from "../../src/harness/sandbox/rules.ts"
import { layerPlatform } from "../../src/hosts/node/core.ts"
import { nodeMachine } from "../../src/hosts/node/machine.ts"
import { reachRelay } from "../../src/hosts/node/relay/client.ts"
import { servedCommands } from "../../src/hosts/node/serving.ts"
import { Caller, findRepository, Settings } from "../../src/project/mod.ts"
import { bin, sandbox } from "../support/binary.ts"
import { withCommands } from "../support/commands.ts"
import { makeRepository } from "../support/git.ts"

const WAIT = { timeout: 60_000, interval: 20 }

const relayed = async (relays = 1) => {
  const machine = sandbox()
  const cwd = makeRepository(join(machine.folder, "shop"))
  const [requests, answers] = ["requests", "answers"].map((name) => join(machine.env.ORLOP_HOME, "relay", name))
  for (let started = 0; started < relays; started++) {
    const relay = spawn(process.execPath, [bin, "mcp", "--relay"], { cwd, env: machine.env })
    onTestFinished(() => void relay.kill("SIGKILL"))
  }
  await expect.poll(() => existsSync(answers), WAIT).toBe(true)
  const here = (effect) =>
    Effect.runPromise(
      effect.pipe(
        Effect.provide([Settings.layer, Caller.layer({ via: "cli" })]),
        Effect.provide(layerPlatform(nodeMachine(machine.env, cwd))),
      ),
    )
  const address = await here(storeAddress)
  const repository = await here(Effect.flatten(findRepository(cwd)))
  const newName = (store = address) => `${store}-${randomUUID()}.json`
  const textOf = (path, input, more?) =>
    JSON.stringify({ path, input, repository, actor: { name: "ada", named: true, source: "test" }, ...more })
  const post = (text, name = newName(), prepare = (_) => {}) => {
    const draft = join(machine.folder, name)
    writeFileSync(draft, text)
    prepare(draft)
    renameSync(draft, join(requests, name))
    return name
  }
  const answerTo = async (text) => {
    const file = join(answers, post(text))
    await expect.poll(() => existsSync(file), WAIT).toBe(true)
    return JSON.parse(readFileSync(file, "utf8"))
  }
  const json = async (...argv) => (await machine.run([...argv, "--json"], { cwd })).json()
  return { ...machine, requests, answers, repository, here, newName, textOf, post, answerTo, json }
}

it("no command that grants, destroys, or works on this machine's files passes", async () => {
  const passing = (await Effect.runPromise(withCommands(servedCommands))).filter(
    (each) => !sandboxDenial(each, { some: "input" }),
  )
  expect(passing.map(({ path }) => path)).toEqual(
    expect.arrayContaining(["task claim", "task done", "record", "prime"]),
  )
  const unfit = passing.filter(
    (each) =>
      each.grants || each.localOnly || accessOf(each).role === "admin" || accessOf(each).reach === "transcripts",
  )
  expect(unfit.map(({ path }) => path)).toEqual(["trace search"])
})

it("a forged request gets no more than a real one", async () => {
  const { answerTo, textOf, post, repository, folder, json } = await relayed()
  expect((await answerTo(textOf("task add", { title: "Ship" }))).output.id).toBe("shop-1")
  const forged = [
    ["task criteria trust", { id: "shop-1", write: true }],
    ["config set", { key: "backend", value: "memory" }],
    ["learn accept", { ids: ["1"] }],
    ["task workspace add", { id: "shop-1", workspace: folder }],
    ["graph mutate", { batch: {}, allow_review_required: true }],
    ["trace materialize", { source_root: folder }],
    ["trace search", { text: "x", corpus_root: folder }],
    ["trace query", { sql: "select 1" }],
  ]
  for (const [path, input] of forged)
    expect((await answerTo(textOf(path, input))).problem.error, path).toBe("not_from_sandbox")
  for (const text of ["{", "[]", textOf("task add", { title: "x" }, { actor: { name: "a\nb" } })])
    expect((await answerTo(text)).problem.error).toBe("usage")

  // Neither a folder of its own making nor another remote gets into the registry.
  post(textOf("task add", { title: "Planted" }, { repository: { ...repository, git_dir: join(folder, "own/.git") } }))
  const moved = { repository: { ...repository, remote: "example.com/other" } }
  expect((await answerTo(textOf("task add", { title: "Moved" }, moved))).output.id).toBe("shop-2")
  expect((await json("project", "list")).projects).toHaveLength(1)
  expect(JSON.stringify(await json("source", "list"))).not.toContain("example.com")
  expect((await json("task", "log", "shop-1")).events).toMatchObject([{ actor: "ada", source: "sandbox" }])
})

it("links, pipes, folders, old requests and those for another store are not carried out", async () => {
  const { answerTo, textOf, post, newName, requests, folder, json } = await relayed()
  const target = join(folder, "target.json")
  writeFileSync(target, textOf("task add", { title: "Linked" }))
  symlinkSync(target, join(requests, newName()))
  execFileSync("mkfifo", [join(requests, newName())])
  mkdirSync(join(requests, newName()))
  post(textOf("task add", { title: "Elsewhere" }), newName("0".repeat(12)))
  post(textOf("task add", { title: "Old" }), newName(), (draft) => utimesSync(draft, 1000, 1000))
  await answerTo(textOf("task add", { title: "Real" }))
  expect((await json("task", "list")).tasks).toMatchObject([{ title: "Real" }])
  expect(existsSync(target)).toBe(true)
})

it("with two relays each call is carried out once, one claim wins, and no answer is left behind", async () => {
  const { here, json, answers } = await relayed(2)
  const claims = await here(
    Effect.gen(function* () {
      const send = yield* Effect.flatten(reachRelay)
      const names = Array.from({ length: 12 }, (_, at) => `agent-${at}`)
      const atOnce = (call) => Effect.forEach(names, call, { concurrency: "unbounded" })
      yield* atOnce((title) => send({ path: "task add", input: Schema.Object }, { title }))
      return yield* atOnce((as) =>
        Effect.match(send({ path: "task claim", input: Schema.Object }, { id: "shop-1", as }), {
          onSuccess: () => "won",
          onFailure: (problem) => `${problem.errorClass} ${problemJson(problem).error}`,
        }),
      )
    }),
  )
  expect(claims.sort()).toEqual([...Array(11).fill("refused claimed"), "won"])
  expect((await json("task", "list")).tasks).toHaveLength(12)
  await expect.poll(() => readdirSync(answers), { timeout: 20_000 }).toEqual([])
})
