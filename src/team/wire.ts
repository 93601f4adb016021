// What a client and a server agree on, beyond the operations themselves.
import * as Schema from "effect/Schema"
import {
  type ErrorClass,
  errorClasses,
  type Problem,
  RateLimited,
  type Reported,
  TooLarge,
  Unauthenticated,
  Unrecognized,
} from "../contract/mod.ts"
import { Repository } from "../project/mod.ts"

export const routeOf = (path: string): string => `/v1/${path.replaceAll(" ", "/")}`

export const HEADERS = {
  caller: "orlop-caller",
  /** Asks for the operation's whole output, where `--json` prints only a part of it, and for an error's facts. */
  whole: "orlop-whole-output",
  requestId: "idempotency-key",
} as const

const Word = Schema.String.pipe(Schema.pattern(/^\P{Cc}{1,200}$/u))

/** What a client says of its caller. None of it widens what the key allows. */
export const Claims = Schema.Struct({
  actor: Schema.optional(Word),
  shared: Schema.optional(Schema.Boolean),
  session: Schema.optional(Word),
  via: Schema.optional(Word),
  agent: Schema.optional(Schema.Boolean),
  project_source: Schema.optional(Word),
  repository: Schema.optional(Repository),
  time_zone: Schema.optional(Word),
})
export type Claims = typeof Claims.Type

export const ClaimsHeader = Schema.compose(Schema.StringFromUriComponent, Schema.parseJson(Claims))

/** Errors for which HTTP has a closer status than that of their class. */
const CLOSER = [
  { type: Unauthenticated, status: 401 },
  { type: TooLarge, status: 413 },
  { type: RateLimited, status: 429 },
] as const

export const statusOf = ({ _tag, errorClass }: Problem): number =>
  CLOSER.find(({ type }) => type.code === _tag)?.status ?? errorClasses[errorClass].http

const isErrorClass = (name: string): name is ErrorClass => name in errorClasses

/** What a server reported. Only the operation knows which errors it may be, so `recognized` comes later. */
export const problemFrom = (status: number, { error, ...fields }: typeof Reported.Type): Unrecognized => {
  const errorClass =
    CLOSER.find((closer) => closer.status === status)?.type.errorClass ??
    Object.keys(errorClasses)
      .filter(isErrorClass)
      .find((name) => errorClasses[name].http === status)
  return new Unrecognized({ ...fields, code: error, errorClass: errorClass ?? "failed" })
}
