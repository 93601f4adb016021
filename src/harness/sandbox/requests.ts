// From a sandboxed agent's request to the work that a relay does for it: only portable parts, which touch only the store.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { BadUsage, CallerIsAgent, type Listing, type ServedOn, ServerMismatch, TooLarge } from "../../contract/mod.ts"
import { byteSize, CallerZone, MAX_INPUT_BYTES, utf8Length } from "../../platform/mod.ts"
import { Caller, Projects, type Repository } from "../../project/mod.ts"
import { RelayCall } from "./messages.ts"
import { sandboxDenial, vouchedFor } from "./rules.ts"

const callIn = (text: string) =>
  utf8Length(text) > MAX_INPUT_BYTES
    ? new TooLarge({ message: `a call from a sandbox is limited to ${byteSize(MAX_INPUT_BYTES)}` })
    : Effect.mapError(
        Schema.decode(Schema.parseJson(RelayCall))(text),
        () => new BadUsage({ message: "the call is malformed; names of actors and projects are one short line" }),
      )

/** The work that a request asks for. Nothing, where it is for a repository that only another session's relay knows. */
export const workFor = <R>(operations: Listing<ServedOn<R>>, text: string, own: Repository | undefined) =>
  Effect.gen(function* () {
    if (text === "") return Option.some(Effect.succeed(null))
    const { path, input, actor, session, project, repository: named, time_zone } = yield* callIn(text)
    const listed = Object.hasOwn(operations, path) && operations[path]
    if (!listed) return yield* new ServerMismatch({ message: `${path} cannot be done from a sandbox by this Orlop` })
    const operation = yield* Effect.promise(listed.load)
    const denial = sandboxDenial(operation, input)
    if (denial) return yield* denial
    const repository =
      named && operation.effect !== "reads" ? vouchedFor(named, own, yield* (yield* Projects).registry) : named
    if (named && !repository && !project) return Option.none()
    const caller = {
      actor,
      session,
      project,
      repository: Effect.succeed(Option.fromNullable(repository)),
      via: "sandbox",
    }
    return Option.some(
      operation
        .serve(input)
        .pipe(
          Effect.provideService(Caller, caller),
          Effect.provideService(CallerZone, time_zone),
          Effect.provideService(CallerIsAgent, true),
        ),
    )
  }).pipe(Effect.catchAllCause((cause) => Effect.succeedSome(Effect.failCause(cause))))
