import { join } from "node:path"
import { it } from "@effect/vitest"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Scope } from "effect/Scope"
import { listen, nodeHandler } from "../../src/hosts/node/server.ts"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { answer } from "./cli.ts"

export const LOOPBACK = { host: "127.0.0.1", port: 0 }

/** Posts JSON to a handler or to `fetch`, and reads the answer. */
export const post = async (send, url: string, { key, body = {}, headers = {} }: Record<string, unknown> = {}) => {
  const response = await send(
    new Request(url, {
      method: "POST",
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    }),
  )
  return { status: response.status, json: await response.json() }
}

/** Inside `layerTest()`: its store as a handler, with no socket. */
export const served = (extras = {}) =>
  Effect.map(nodeHandler(extras), (handler) => ({
    handler,
    call: (path: string, options?) =>
      Effect.promise(() => post(handler, `http://localhost${join("/", path)}`, options)),
  }))

export const newKey = (name: string, ...flags: Array<string>) =>
  Effect.map(answer(["key", "create", name, ...flags]), ({ key }) => key)

/** A server on loopback with a store of its own. `there` runs an effect on the server's machine. */
export const testServer = (env = {}, { wrap = (handler) => handler, clock = "test" } = {}) =>
  Effect.gen(function* () {
    const context = yield* Layer.build(Layer.fresh(layerTest({ env, seed: 2 })))
    const scope = yield* Effect.scope
    const there = (effect) => Effect.mapInputContext(effect, () => Context.add(context, Scope, scope))
    const timed = clock === "real" ? Effect.withClock(nodeHandler(), Clock.make()) : nodeHandler()
    const { url } = yield* listen(wrap(yield* there(timed)), LOOPBACK)
    return { url, there }
  })

/** A test on an empty in-memory store, in a scope for its servers. */
export const scenario = (name: string, body, env = {}) =>
  it.scoped(name, () => Effect.provide(Effect.gen(body), layerTest({ env })))
