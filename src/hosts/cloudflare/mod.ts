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

  fetch(request: Request): Promise<Response> {
    return this.#handler(request)
  }
}
