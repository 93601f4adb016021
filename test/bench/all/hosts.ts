// The hosts that stay up. Each gives a function that calls an operation and fails unless it is answered.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { createInterface } from "node:readline"
import * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { services } from "../../../dist/lib/catalogue.js"
import { methodName } from "../../../dist/lib/contract/mod.js"
import { layerNode } from "../../../dist/lib/mod.js"
import { root } from "../../support/data.ts"
import { post } from "../../support/drain.mjs"

/** The input of each common operation, for its nth call. */
export const COMMON = {
  prime: () => ({}),
  "task ready": () => ({ limit: 20 }),
  "task list": () => ({ limit: 20 }),
  "task show": () => ({ id: "shop-1" }),
  "task add": (n) => ({ title: `Refund ${n}` }),
  "task claim": (n) => ({ next: true, as: `agent-${n}` }),
  "task note": (n) => ({ id: "shop-3", text: `Note ${n}` }),
  record: (n) => ({ type: "fix", summary: `Retry the upload, attempt ${n}` }),
  resolve: () => ({ task: "the worker of the cache cannot find its module" }),
  search: () => ({ query: "worker cache" }),
  "trace usage": () => ({}),
  "trace search": () => ({ text: "database" }),
}

const started = ({ cwd, env }, ...args) => {
  const child = spawn(process.execPath, [join(root, "dist/orlop.cjs"), ...args], { cwd, env })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  return { child, nextLine: async () => (await lines.next()).value, close: () => child.kill() && once(child, "close") }
}

const library = ({ cwd, env }) => {
  const runtime = ManagedRuntime.make(layerNode({ cwd, env }))
  const call = (path, input) => {
    const [name, service] = Object.entries(services).find(([, { derived }]) => path in derived.operations)
    return runtime.runPromise(Effect.orDie(service[methodName(name, path)](input)))
  }
  return { call, close: () => runtime.dispose() }
}

const http = async (machine) => {
  const { key } = await machine.orlop("key create timing --transcripts --any-actor")
  const { nextLine, close } = started(machine, "serve", "--port", "0")
  const [url] = /http:\/\/[\d.:]+/.exec(await nextLine())
  const call = async (path, input) => {
    const { status, json } = await post(url, key, path.replaceAll(" ", "/"), input)
    if (status !== 200) throw new Error(`${path}: ${JSON.stringify(json)}`)
    return json
  }
  return { call, close }
}

const mcp = (machine) => {
  const { child, nextLine, close } = started(machine, "mcp", "--tools", "all")
  const call = async (path, input) => {
    const params = { name: path.replaceAll(" ", "_"), arguments: input }
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`)
    const answer = JSON.parse(await nextLine())
    if (!answer.result || answer.result.isError) throw new Error(`${path}: ${JSON.stringify(answer)}`)
    return answer.result
  }
  return { call, close }
}

export const hosts = { library, HTTP: http, MCP: mcp }
