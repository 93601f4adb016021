// The relay, outside the sandbox. It runs only portable parts, which touch nothing but the store.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { steps } from "../../../catalogue.ts"
import {
  BadUsage,
  CallerIsAgent,
  Feedback,
  problemIn,
  reportOf,
  ServerMismatch,
  TooLarge,
} from "../../../contract/mod.ts"
import { makeRelayFolders, type RelayAnswer, RelayCall, sandboxDenial, vouchedFor } from "../../../harness/mod.ts"
import { byteSize, CallerZone, MAX_INPUT_BYTES } from "../../../platform/mod.ts"
import { Caller, Projects, type Repository, Settings } from "../../../project/mod.ts"
import { statusOf } from "../../../team/mod.ts"
import { type Command, Commands } from "../../cli/commands.ts"
import { storeAddress } from "./address.ts"
import { leaveAnswer, readRequest, sweep, take, waiting, watchRequests } from "./mailbox.ts"

const LOOK_EVERY = "1 second"

const callIn = (text: string) =>
  Buffer.byteLength(text) > MAX_INPUT_BYTES
    ? new TooLarge({ message: `a call from a sandbox is limited to ${byteSize(MAX_INPUT_BYTES)}` })
    : Effect.mapError(
        Schema.decode(Schema.parseJson(RelayCall))(text),
        () => new BadUsage({ message: "the call is malformed; names of actors and projects are one short line" }),
      )

const operationAt = (path: string): Effect.Effect<Command, ServerMismatch, Commands> =>
  Effect.flatMap(Commands, (commands) => {
    const found = new Map(Object.entries({ ...commands, ...steps })).get(path)
    return found
      ? Effect.promise<Command>(found.load)
      : new ServerMismatch({ message: `${path} cannot be done from a sandbox by this Orlop` })
  })

/** The work that a request asks for. Nothing, where it is for a repository that only another session's relay knows. */
const workFor = (text: string, own: Repository | undefined) =>
  Effect.gen(function* () {
    if (text === "") return Option.some(Effect.succeed(null))
    const { path, input, actor, session, project, repository: named, time_zone } = yield* callIn(text)
    const operation = yield* operationAt(path)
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

/** Answers requests until it is interrupted. Several relays may share the folders. */
export const serveRelay = Effect.gen(function* () {
  const [folders, address] = yield* Effect.all([makeRelayFolders, storeAddress])
  // Looked up now, before the agent can have made a repository of its own here.
  const own = Option.getOrUndefined(yield* (yield* Caller).repository)

  const answer = (name: string, text: string) =>
    Effect.gen(function* () {
      const work = yield* workFor(text, own)
      if (Option.isNone(work) || !take(folders, name)) return
      const reply: RelayAnswer = yield* Effect.matchCause(Effect.scoped(work.value), {
        onSuccess: (output) => ({ output }),
        onFailure: (cause) => ({ status: statusOf(problemIn(cause)), problem: reportOf(problemIn(cause)) }),
      })
      leaveAnswer(folders, name, JSON.stringify(reply))
    }).pipe(Effect.provide(Settings.layer), Effect.provide(Feedback.layerSilent))

  const arrived = yield* Effect.makeLatch(true)
  yield* watchRequests(folders, () => arrived.unsafeOpen())
  const inHand = new Set<string>()
  return yield* Effect.forever(
    Effect.gen(function* () {
      yield* Effect.timeoutOption(arrived.await, LOOK_EVERY)
      yield* arrived.close
      for (const name of waiting(folders, address)) {
        const text = inHand.has(name) ? Option.none() : readRequest(folders, name)
        if (Option.isNone(text)) continue
        inHand.add(name)
        yield* Effect.fork(
          Effect.ensuring(
            answer(name, text.value),
            Effect.sync(() => inHand.delete(name)),
          ),
        )
      }
      sweep(folders)
    }),
  )
}).pipe(Effect.scoped)
