// The relay, outside the sandbox.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { steps } from "../../../catalogue.ts"
import { Feedback, type Listing, problemIn, reportOf } from "../../../contract/mod.ts"
import { makeRelayFolders, type RelayAnswer, storeAddress, workFor } from "../../../harness/mod.ts"
import { Caller, Settings } from "../../../project/mod.ts"
import { statusOf } from "../../../team/mod.ts"
import { type Command, Commands } from "../../cli/commands.ts"
import { leaveAnswer, readRequest, sweep, take, waiting, watchRequests } from "./mailbox.ts"

const LOOK_EVERY = "1 second"

/** Answers requests until it is interrupted. Several relays may share the folders. */
export const serveRelay = Effect.gen(function* () {
  const [folders, address] = yield* Effect.all([makeRelayFolders, storeAddress])
  const operations: Listing<Command> = { ...(yield* Commands), ...steps }
  // Looked up now, before the agent can have made a repository of its own here.
  const own = Option.getOrUndefined(yield* (yield* Caller).repository)

  const answer = (name: string, text: string) =>
    Effect.gen(function* () {
      const work = yield* workFor(operations, text, own)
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
