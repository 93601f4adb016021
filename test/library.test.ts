import { readFileSync } from "node:fs"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, it } from "@effect/vitest"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { services } from "../src/catalogue.ts"
import { Dispatcher } from "../src/contract/mod.ts"
import * as Orlop from "../src/mod.ts"
import { Machine } from "../src/platform/mod.ts"
import { newKey, scenario, testServer } from "./support/server.ts"

const { Claimed, layerNode, layerRemote, Project, Task } = Orlop

const at = (folder: string) => Effect.map(Machine, ({ cwd, env }) => ({ cwd, env, home: `${cwd}/${folder}` }))

it("the root exports every service and few other names, and the guide describes each", () => {
  const lists = [...readFileSync("src/mod.ts", "utf8").matchAll(/\{([^}]*)\}/g)].flatMap(([, list]) => list.split(","))
  const names = lists.flatMap((each) => /\w+$/.exec(each.trim()) ?? [])
  expect(names).toEqual(expect.arrayContaining(Object.keys(Orlop)))
  expect(Orlop).toMatchObject(services)
  expect(names.length).toBeLessThanOrEqual(45)
  const guide = readFileSync("docs/embed-in-your-app.md", "utf8")
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(guide))).toEqual([])
})

scenario("a layer gives an app none of Orlop's inner services, and takes none of the app's", function* () {
  const layer = layerNode(yield* at("own"))
  expect(Context.getOption(yield* Layer.build(layer), FileSystem)._tag).toBe("None")
  const withBrokenDisk = Effect.provideService(Project.configSet({ key: "backend", value: "sqlite" }), FileSystem, {})
  expect(yield* Effect.provide(withBrokenDisk, layer)).toMatchObject({ value: "sqlite" })
})

scenario("two homes in one app stay apart", function* () {
  const memo = yield* Layer.makeMemoMap
  const build = (options) =>
    Effect.flatMap(Effect.scope, (scope) => Layer.buildWithMemoMap(layerNode(options), memo, scope))
  const [one, two] = [yield* build(yield* at("one")), yield* build(yield* at("two"))]
  yield* Effect.provide(Task.add({ title: "Only here" }), one)
  expect((yield* Effect.provide(Task.list(), one)).tasks).toHaveLength(1)
  expect((yield* Effect.provide(Task.list(), two)).tasks).toEqual([])
})

scenario("a server's refusals arrive as their own types, with their fields", function* () {
  const { url, there } = yield* testServer()
  const remote = layerRemote({ ...(yield* at("client")), url, apiKey: yield* there(newKey("ci")) })
  yield* Effect.gen(function* () {
    const first = yield* Task.add({ title: "First", criterion: ["It works"] })
    const second = yield* Task.add({ title: "Second", after: [first.id] })
    yield* Task.claim({ id: first.id, as: "ada" })
    const claimed = yield* Effect.flip(Task.claim({ id: first.id, as: "bo" }))
    expect(claimed).toBeInstanceOf(Claimed)
    expect(claimed).toMatchObject({ task: first.id, holder: "ci/ada" })
    expect(yield* Effect.flip(Task.claim({ id: second.id }))).toMatchObject({ _tag: "blocked", blockers: [first.id] })
    expect(yield* Effect.flip(Task.done({ id: first.id, as: "ada" }))).toMatchObject({ criteria: [0] })
    expect(yield* Effect.flip(Task.show({ id: "1" }))).toMatchObject({ _tag: "task_not_found", near: [first.id] })
    expect((yield* Project.list({ local: true })).projects).toEqual([])
  }).pipe(Effect.provide(remote))
})

scenario("a wrong key or address fails the call, not the layer", function* () {
  const { url } = yield* testServer()
  const options = yield* at("client")
  const failureAt = (url) =>
    Effect.provide(Effect.flip(Task.list()), layerRemote({ ...options, url, apiKey: "orlop_x" }))
  expect((yield* failureAt(url))._tag).toBe("unauthenticated")
  expect((yield* failureAt("ftp://example.com"))._tag).toBe("invalid_server")
})

scenario("a verify command is not handed the key of `layerRemote`", function* () {
  const { url, there } = yield* testServer()
  const [options, apiKey] = [yield* at("client"), yield* there(newKey("ci"))]
  yield* Effect.gen(function* () {
    const { id } = yield* Task.add({ title: "Check", verify: ["env > variables"] })
    yield* Task.criteriaTrust({ id, write: true })
    yield* Task.done({ id })
  }).pipe(Effect.provide(layerRemote({ ...options, url, apiKey })))
  const variables = readFileSync(`${options.cwd}/variables`, "utf8")
  expect(variables).toContain(url)
  expect(variables).not.toContain(apiKey)
})

scenario("one value where a list belongs is refused in plain words", function* () {
  const { message } = yield* Effect.flip(Task.add({ title: "Ship", label: "ops" }))
  expect(message).toBe('label: Expected a list, actual "ops"')
})

scenario("a store that is opened where operations go to a server runs its own", function* () {
  const listed = Effect.provide(Task.list(), layerNode(yield* at("own")))
  const toServer = () => Effect.dieMessage("sent to the server")
  expect((yield* Effect.provideService(listed, Dispatcher, toServer)).tasks).toEqual([])
})
