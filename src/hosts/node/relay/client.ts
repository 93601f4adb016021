// The relay, from inside the sandbox.

import { randomUUID } from "node:crypto"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { command, type Description, ioFailed, NoRelay, RelayLost, type Send } from "../../../contract/mod.ts"
import {
  acknowledgementOf,
  RelayAnswer,
  type RelayCall,
  relayFolders,
  storeAddress,
  TAKEN_WITHIN_MS,
} from "../../../harness/mod.ts"
import { inRealTime, type Machine, throughDraft } from "../../../platform/mod.ts"
import { Caller, type Settings } from "../../../project/mod.ts"
import { problemFrom, zoneFor } from "../../../team/mod.ts"

const ANSWERED_WITHIN_MS = 60_000
const BULK_ANSWERED_WITHIN_MS = 600_000
const polling = Schedule.union(Schedule.exponential("1 millis", 1.2), Schedule.spaced("50 millis"))

const noRelay = () =>
  new NoRelay({
    message:
      "nothing outside this sandbox took the call, so nothing was changed; a person should run setup in this repository, then restart the agent",
    hint: command`setup`,
  })

/** Leaves a request, and waits for its answer. An empty one asks only whether a relay is there. */
const exchange = (address: string, request: string, patienceMs = ANSWERED_WITHIN_MS) =>
  Effect.gen(function* () {
    const [fs, { join }, { requests, answers }] = yield* Effect.all([FileSystem, Path, relayFolders])
    const name = `${address}-${randomUUID()}.json`
    const [posted, draft] = [join(requests, name), join(requests, `.${name}`)]
    // Whoever removes the file has the request, so one that was withdrawn is never carried out.
    const withdraw = Effect.isSuccess(fs.remove(posted))
    yield* Effect.acquireRelease(
      throughDraft({ draft, path: posted }, fs.writeFileString(draft, request, { mode: 0o600 })).pipe(
        Effect.mapError(ioFailed(`write ${requests}`)),
      ),
      () => withdraw,
    )
    const acknowledge = Effect.ignore(fs.writeFileString(join(requests, acknowledgementOf(name)), ""))
    const answerWithin = (ms: number) =>
      fs.readFileString(join(answers, name)).pipe(
        Effect.retry(polling),
        Effect.orDie,
        Effect.timeoutOption(ms),
        Effect.tap((answer) => (Option.isSome(answer) ? acknowledge : Effect.void)),
      )
    const prompt = yield* answerWithin(TAKEN_WITHIN_MS)
    if (Option.isSome(prompt)) return prompt.value
    if (yield* withdraw) return yield* noRelay()
    const late = yield* answerWithin(patienceMs)
    if (Option.isSome(late)) return late.value
    return yield* new RelayLost({ message: "the call was taken and never answered; see whether it was carried out" })
  }).pipe(Effect.scoped, inRealTime)

const callOf = Effect.fnUntraced(function* (operation: Description, input: unknown) {
  const caller = Option.getOrUndefined(yield* Effect.serviceOption(Caller))
  const call: Record<keyof RelayCall, unknown> = {
    path: operation.path,
    input,
    actor: caller?.actor,
    session: caller?.session,
    project: caller?.project,
    repository: caller && Option.getOrUndefined(yield* caller.repository),
    time_zone: zoneFor(operation, input, yield* Clock.currentTimeMillis),
  }
  return JSON.stringify(call)
})

/** The way to send operations out of this sandbox, if a relay answers. */
export const reachRelay: Effect.Effect<Option.Option<Send>, never, Machine | Settings | FileSystem | Path> = Effect.gen(
  function* () {
    const address = yield* storeAddress
    const files = yield* Effect.context<Machine | FileSystem | Path>()
    const send: Send = (operation, input) =>
      Effect.gen(function* () {
        const patienceMs = operation.bulk ? BULK_ANSWERED_WITHIN_MS : ANSWERED_WITHIN_MS
        const text = yield* Effect.provide(exchange(address, yield* callOf(operation, input), patienceMs), files)
        const answer = yield* Effect.orDie(Schema.decode(Schema.parseJson(RelayAnswer))(text))
        return "problem" in answer ? yield* problemFrom(answer.status, answer.problem) : answer.output
      })
    return yield* Effect.option(Effect.as(exchange(address, ""), send))
  },
)
