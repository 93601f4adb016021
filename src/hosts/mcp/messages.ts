// MCP's JSON-RPC messages, and which version of the protocol each one speaks.

import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { parseJson } from "../../platform/mod.ts"

/** It has no handshake and no session: each request names its version and its client. */
export const STATELESS_VERSION = "2026-07-28"
/** The only one with batches. */
export const BATCHING_VERSION = "2025-03-26"
const HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", BATCHING_VERSION, "2024-11-05"] as const
export const VERSIONS: ReadonlyArray<string> = [STATELESS_VERSION, ...HANDSHAKE_VERSIONS]

const LONGEST_BATCH = 100

export const Fields = Schema.Record({ key: Schema.String, value: Schema.Unknown })

const Message = Schema.Struct({
  jsonrpc: Schema.Literal("2.0"),
  id: Schema.optional(Schema.Union(Schema.String, Schema.Number)),
  method: Schema.String,
  params: Schema.optional(Fields),
})
export type Message = typeof Message.Type

export interface Failure {
  readonly code: number
  readonly message: string
  readonly data?: unknown
}

export type Reply = { readonly jsonrpc: "2.0"; readonly id: Message["id"] | null } & (
  | { readonly result: unknown }
  | { readonly error: Failure }
)

export const NO_SUCH_METHOD = -32601

export const failing = (id: Message["id"] | null, error: Failure): Reply => ({ jsonrpc: "2.0", id: id ?? null, error })

export const invalid = (message: string, id?: Message["id"]): Reply => failing(id, { code: -32600, message })

const messageIn = (value: unknown): Either.Either<Message, Reply> =>
  Schema.is(Message)(value) ? Either.right(value) : Either.left(invalid("not a JSON-RPC 2.0 request"))

const metaIn = ({ params }: Message, name: string): unknown =>
  Predicate.isRecord(params?._meta) ? params._meta[`io.modelcontextprotocol/${name}`] : undefined

/** The version that a request names in its own body. */
export const versionIn = (message: Message): unknown => metaIn(message, "protocolVersion")

export const isStateless = (message: Message): boolean =>
  versionIn(message) === STATELESS_VERSION || message.method === "server/discover"

/** The version that answers an `initialize`. */
export const agreedVersion = ({ params }: Message): string =>
  HANDSHAKE_VERSIONS.find((known) => known === params?.protocolVersion) ?? HANDSHAKE_VERSIONS[0]

export const unsupported = (requested: unknown): Failure | undefined =>
  typeof requested !== "string" || VERSIONS.includes(requested)
    ? undefined
    : { code: -32022, message: "Unsupported protocol version", data: { supported: VERSIONS, requested } }

export const LACKS_META: Failure = {
  code: -32602,
  message: "_meta must hold io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities",
}

/** Why a request cannot be served in the version that it names, if it cannot. */
export const versionFailure = (message: Message): Failure | undefined => {
  const version = versionIn(message)
  if (version === undefined && !isStateless(message)) return undefined
  const isWhole = typeof version === "string" && Predicate.isRecord(metaIn(message, "clientCapabilities"))
  return unsupported(version) ?? (isWhole ? undefined : LACKS_META)
}

/** The client's name, fit to be the start of an actor's. */
export const clientIn = (message: Message): string => {
  const client = metaIn(message, "clientInfo") ?? message.params?.clientInfo
  const name = Predicate.hasProperty(client, "name") && typeof client.name === "string" ? client.name : ""
  return (name.toLowerCase().match(/[a-z0-9]+/g) ?? ["mcp"]).join("-").slice(0, 30)
}

/** What one line or one body holds. A bad member of a batch is refused alone. */
export type Received =
  | { readonly message: Message }
  | { readonly batch: ReadonlyArray<Either.Either<Message, Reply>> }
  | { readonly refusal: Reply }

const memberIn = (value: unknown): Either.Either<Message, Reply> =>
  Either.filterOrLeft(
    messageIn(value),
    (message) => message.method !== "initialize" && !isStateless(message),
    ({ id }) => invalid("this request cannot be part of a batch", id),
  )

export const receive = (text: string, version: string | undefined): Received => {
  const value = parseJson(text)
  if (value === undefined) return { refusal: failing(null, { code: -32700, message: "not JSON" }) }
  if (!Array.isArray(value))
    return Either.match(messageIn(value), { onLeft: (refusal) => ({ refusal }), onRight: (message) => ({ message }) })
  if (version !== BATCHING_VERSION) return { refusal: invalid(`only version ${BATCHING_VERSION} has batches`) }
  return value.length === 0 || value.length > LONGEST_BATCH
    ? { refusal: invalid(`a batch holds 1 to ${LONGEST_BATCH} messages`) }
    : { batch: value.map(memberIn) }
}
