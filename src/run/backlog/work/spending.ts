// What the agents of the runs in hand have spent, and when a run must stop.
import * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { same } from "../../../platform/mod.ts"
import { Store } from "../../../store/mod.ts"
import { makeMeter, type Spent } from "../../../trace/mod.ts"
import type { Halt, Run, Spending } from "../records.ts"
import { limitReached } from "../rules.ts"
import { loadHalt, saveHalt, saveSpending } from "../storage.ts"

/** A run, while this process works on it. */
export interface Shift {
  readonly run: Run
  readonly halted: Deferred.Deferred<Halt>
  /** By task. */
  readonly spending: Map<string, Spending>
  /** What git ignores in the checkout, once a task has needed to know. A large one takes long to list. */
  ignored?: ReadonlyArray<string>
}

interface Metered {
  readonly shift: Shift
  readonly task: string
  readonly folder: string
  readonly since: number
  spent?: Spent | undefined
}

const METER_MS = 100
/** Other processes learn of spending, and this one of their halts, by way of the store. */
const STORE_MS = 500

/** The agents are told first: the store may keep a writer waiting. */
export const halt = Effect.fnUntraced(function* ({ run, halted }: Shift, why: Halt) {
  if (yield* Deferred.succeed(halted, why)) yield* (yield* Store).write(saveHalt(run, why))
})

export const haltOf = ({ halted }: Shift): Effect.Effect<Halt | undefined> =>
  Effect.flatMap(Deferred.isDone(halted), (isDone) => (isDone ? Deferred.await(halted) : Effect.succeed(undefined)))

export type Spendings = Effect.Effect.Success<typeof watchSpending>

/** Reads the meter ten times a second while any task is under way, until the scope closes. */
export const watchSpending = Effect.gen(function* () {
  const [store, meter, oneAtATime] = yield* Effect.all([Store, makeMeter, Effect.makeSemaphore(1)])
  const metered = new Map<string, Metered>()
  const unsaved = new Set<Metered>()
  const isNeeded = yield* Effect.makeLatch()
  const shifts = () => new Set(Array.from(metered.values(), ({ shift }) => shift))

  const read = Effect.gen(function* () {
    const found = yield* meter.read(Array.from(metered, ([key, { folder, since }]) => ({ key, folder, since })))
    for (const [key, each] of metered) {
      each.spent = found.get(key)
      if (!each.spent) continue
      const { usd, tokens, responses, sessions } = each.spent
      const [before, now] = [each.shift.spending.get(each.task), { usd, tokens, responses, sessions }]
      // A transcript that is deleted or cut short gives no money back.
      if (same(before, now) || tokens < (before?.tokens ?? 0)) continue
      each.shift.spending.set(each.task, now)
      unsaved.add(each)
    }
    const time = yield* Clock.currentTimeMillis
    for (const shift of shifts()) {
      const reached = limitReached(shift.run.plan, shift.spending.values(), time)
      if (reached) yield* halt(shift, reached)
    }
  }).pipe(oneAtATime.withPermits(1))

  const save = Effect.gen(function* () {
    const all = [...unsaved]
    if (all.length === 0) return
    const saved = all.flatMap(({ shift, task }) => {
      const spending = shift.spending.get(task)
      return spending ? saveSpending(shift.run, task, spending) : []
    })
    unsaved.clear()
    yield* Effect.onError(store.write(Effect.all(saved)), () => Effect.sync(() => all.map((each) => unsaved.add(each))))
  })

  const hearHalts = Effect.suspend(() =>
    Effect.forEach(shifts(), ({ run, halted }) =>
      Effect.flatMap(store.read(loadHalt(run.number)), (found) =>
        found ? Deferred.succeed(halted, found) : Effect.void,
      ),
    ),
  )

  const unseen = ({ message }: { readonly message: string }) =>
    Effect.forEach(shifts(), (shift) =>
      Effect.ignore(halt(shift, { why: "budget", reason: `spending cannot be read: ${message}` })),
    )
  const every = <E, R>(ms: number, work: Effect.Effect<unknown, E, R>) =>
    Effect.forkScoped(Effect.forever(isNeeded.whenOpen(Effect.zipRight(Effect.ignore(work), Effect.sleep(ms)))))
  yield* every(METER_MS, Effect.catchAll(read, unseen))
  yield* every(STORE_MS, Effect.zipRight(hearHalts, save))

  return {
    /** Counts what is spent in a task's folder until the scope closes. Gives the latest reading. */
    watch: (shift: Shift, task: string, folder: string, from: number) => {
      // A transcript may give its times in whole seconds.
      const since = from - (from % 1000)
      const [key, entry]: [string, Metered] = [`${shift.run.id} ${task}`, { shift, task, folder, since }]
      return Effect.acquireRelease(
        Effect.as(
          Effect.zipRight(
            Effect.sync(() => metered.set(key, entry)),
            isNeeded.open,
          ),
          () => entry.spent,
        ),
        () => Effect.suspend(() => (metered.delete(key) && metered.size === 0 ? isNeeded.close : Effect.void)),
      )
    },
    /** Reads the meter now, and stores what it says. */
    settle: Effect.zipRight(read, save),
  }
})
