// Tasks and memory on Cloudflare Workers, in an SQLite Durable Object.
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type { Handler } from "../http/handler.ts"
import { createWorker } from "../http/worker.ts"
import { layerDurableObject, type ObjectStorage } from "./storage.ts"

export { layerDurableObject, type ObjectStorage }

/** A whole Orlop server as a Durable Object class. Its settings are the Worker's `ORLOP_*` variables and secrets. */
export class OrlopObject {
  readonly #handler: Handler

  constructor({ storage }: { readonly storage: ObjectStorage }, bindings: Readonly<Record<string, unknown>>) {
    const env = Record.filter(bindings, (value): value is string => Predicate.isString(value) && value !== "")
    this.#handler = createWorker({ storage: layerDurableObject(storage), env }).fetch
  }

  async fetch(request: Request): Promise<Response> {
    const response = await this.#handler(request)
    // A request that was refused unread is still arriving, and workerd drops the connection if nobody takes it.
    if (!request.bodyUsed) await request.body?.pipeTo(new WritableStream())
    return response
  }
}
