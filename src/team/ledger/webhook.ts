import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Encoding from "effect/Encoding"
import * as Schema from "effect/Schema"
import { BadUsage, Unauthenticated } from "../../contract/mod.ts"
import { isoNow, loadRedact } from "../../platform/mod.ts"
import { Projects, requireOpen } from "../../project/mod.ts"
import { lockPart, Store } from "../../store/mod.ts"
import { fitToKeep, NewEvent } from "./event.ts"
import { Delivery, eventOf } from "./github-event.ts"
import { append, sourceWithId } from "./storage.ts"

export const WEBHOOK_PATH = "/webhooks/github/"

/** Web Crypto compares in constant time. */
const isSigned = async (secret: string, signature: Uint8Array, body: ArrayBuffer): Promise<boolean> => {
  const algorithm = { name: "HMAC", hash: "SHA-256" }
  const key = await crypto.subtle.importKey("raw", new TextEncoder().encode(secret), algorithm, false, ["verify"])
  return crypto.subtle.verify("HMAC", key, Uint8Array.from(signature), body)
}

const decodeDelivery = Schema.decodeEither(Schema.parseJson(Delivery))

/** Stores what GitHub delivered to a source, once. The body is not read unless the request could be GitHub's. */
export const receiveWebhook = Effect.fnUntraced(function* <E>(
  sourceId: string,
  headers: Headers,
  readBody: Effect.Effect<ArrayBuffer, E>,
) {
  const store = yield* Store
  const unsigned = () => new Unauthenticated({ message: "this is not signed with the secret of a source here" })
  const hex = headers.get("x-hub-signature-256")?.match(/^sha256=([\da-f]{64})$/i)?.[1]
  const source = hex === undefined ? undefined : yield* store.read(sourceWithId(sourceId))
  if (hex === undefined || !source?.secret) return yield* unsigned()
  const [secret, signature, body] = [source.secret, Either.getOrThrow(Encoding.decodeHex(hex)), yield* readBody]
  if (!(yield* Effect.promise(() => isSigned(secret, signature, body)))) return yield* unsigned()

  const text = new TextDecoder().decode(body)
  // A form is what GitHub sends unless it is told otherwise.
  const json = text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text
  const delivery = yield* Either.mapLeft(
    decodeDelivery(json),
    () => new BadUsage({ message: "the body is not a JSON object" }),
  )
  const name = headers.get("x-github-event") ?? ""
  const event = eventOf(headers.get("x-github-delivery") ?? "", name, delivery, yield* isoNow)
  if (name === "" || !Schema.is(NewEvent)(event))
    return yield* new BadUsage({ message: "X-GitHub-Delivery or X-GitHub-Event is missing, or is not GitHub's" })

  const { projects } = yield* (yield* Projects).about({ refs: [source.project_id] })
  const project = projects.find(({ id }) => id === source.project_id)
  if (project) yield* requireOpen(project)
  const redact = yield* loadRedact
  const events = name === "ping" ? [] : [fitToKeep(redact)(event)]
  const stored = yield* store.writeShared(Effect.zipRight(lockPart(source.project_id), append(source, events)))
  return { event_id: event.event_id, outcome: name === "ping" ? "connected" : stored > 0 ? "stored" : "duplicate" }
})
