import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Request } from "../../engine/mod.ts"
import type { Work } from "../as-engine.ts"
import type { Slot } from "../settings.ts"
import { slotAt } from "../settings.ts"
import type { Memory } from "./memory.ts"
import { type Chore, Item, type Scene } from "./queue.ts"
import { followAgent, isAchieved, Job, type Progress, startAgent } from "./slots.ts"

const RECEIPTS_KEPT = 200
/** Most passes end within this, so that a command that only dispatches sees them through. */
const FIRST_WAIT_MS = 20_000

const itemIn = ({ parameters }: Request) => Schema.decodeUnknownSync(Item)(parameters)
const jobIn = ({ parameters }: Request) => Schema.decodeUnknownSync(Job)(parameters)

const orFailed = (work: Work<Progress>): Work<Progress> =>
  Effect.catchAll(work, ({ message }) => Effect.succeed({ status: "failed", message }))

export const makeExecutor = (
  chores: ReadonlyArray<Chore>,
  slots: ReadonlyArray<Slot>,
  memory: Memory,
  scene: Work<Scene>,
) => {
  const choreOf = ({ family }: Request) => chores.find(({ spec }) => spec.family === family)
  const slotOf = ({ entity_id }: Request) => slotAt(slots, entity_id)
  const underWay = new Map<string, Fiber.RuntimeFiber<Progress, never>>()

  const perform = (chore: Chore, request: Request): Work<Progress> =>
    Effect.flatMap(scene, (now) => chore.act(itemIn(request), now)).pipe(
      Effect.map(
        (message): Progress =>
          message ? { status: "succeeded", message } : { status: "cancelled", message: "it is no longer needed" },
      ),
      orFailed,
    )

  /** Slow work picks up where it stopped, so a poll that finds none under way, after a restart, starts it again. */
  const waitFor = (chore: Chore, request: Request, patienceMs: number): Work<Progress> =>
    Effect.gen(function* () {
      const handle = request.idempotency_key
      const fiber = underWay.get(handle) ?? (yield* Effect.forkDaemon(Effect.orDie(perform(chore, request))))
      underWay.set(handle, fiber)
      const exit = yield* Effect.timeoutOption(Fiber.await(fiber), patienceMs)
      if (Option.isNone(exit)) return { status: "running", handle }
      underWay.delete(handle)
      return yield* exit.value
    })

  /** A repeated key gets the first result. With `waitsForEnd`, "running" is not yet one. */
  const once = Effect.fnUntraced(function* (
    { idempotency_key }: Request,
    work: () => Work<Progress>,
    waitsForEnd = false,
  ) {
    const known = (yield* memory.receipts.get).find((each) => each.idempotency_key === idempotency_key)
    if (known && !(waitsForEnd && known.status === "running")) return known
    const receipt = { ...(yield* work()), idempotency_key }
    if (receipt.status === known?.status) return receipt
    yield* memory.receipts.update((all) =>
      [...all.filter((each) => each.idempotency_key !== idempotency_key), receipt].slice(-RECEIPTS_KEPT),
    )
    return receipt
  })

  const begin = (request: Request): Work<Progress> => {
    const [chore, slot] = [choreOf(request), slotOf(request)]
    if (chore) return chore.spec.isSlow ? waitFor(chore, request, FIRST_WAIT_MS) : perform(chore, request)
    return slot
      ? orFailed(startAgent(slot, jobIn(request), request.idempotency_key, memory))
      : Effect.succeed({ status: "failed", message: `${request.entity_id} is no longer in engine.agents` })
  }

  const follow = (request: Request, cancelled: boolean): Work<Progress> => {
    const { idempotency_key: key } = request
    const chore = choreOf(request)
    if (!chore) return followAgent(slotOf(request), jobIn(request), key, cancelled)
    if (!cancelled) return waitFor(chore, request, 100)
    const fiber = underWay.get(key)
    underWay.delete(key)
    return Effect.as(fiber ? Fiber.interrupt(fiber) : Effect.void, { status: "cancelled" })
  }

  return {
    dispatch: (request: Request) => once(request, () => begin(request)),
    follow: (request: Request, cancelled: boolean) => once(request, () => follow(request, cancelled), true),
    isAchieved: (request: Request): Work<boolean> => {
      const chore = choreOf(request)
      return chore ? Effect.flatMap(scene, (now) => chore.isDone(itemIn(request), now)) : isAchieved(jobIn(request))
    },
  }
}
