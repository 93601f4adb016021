import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { BudgetSpent } from "./errors.ts"

/** A cost ceiling that any number of concurrent calls share. */
export interface Budget {
  readonly spentUsd: Effect.Effect<number>
  /**
   * Sets the most that a call could cost aside, makes it, then charges what it did cost. A call that does not fit
   * waits for those under way, which mostly cost less than was set aside, and fails only when it cannot fit alone.
   */
  readonly spend: <A, E, R>(
    atMostUsd: number,
    call: Effect.Effect<A, E, R>,
    costOf: (exit: Exit.Exit<A, E>) => number,
  ) => Effect.Effect<A, E | BudgetSpent, R>
}

export const makeBudget = (ceilingUsd: number): Effect.Effect<Budget> =>
  Effect.sync(() => {
    const held = new Set<{ readonly usd: number }>()
    const settled = Effect.unsafeMakeLatch()
    let spent = 0

    const reserve = (share: { readonly usd: number }): Effect.Effect<void, BudgetSpent> =>
      Effect.suspend(() => {
        if (spent + share.usd > ceilingUsd) {
          return new BudgetSpent({
            ceiling_usd: ceilingUsd,
            message: `the next call could pass the cost ceiling of $${ceilingUsd}`,
          })
        }
        const promised = Array.from(held).reduce((sum, { usd }) => sum + usd, spent)
        if (promised + share.usd > ceilingUsd) {
          settled.unsafeClose()
          return Effect.zipRight(Effect.interruptible(settled.await), reserve(share))
        }
        held.add(share)
        return Effect.void
      })

    return {
      spentUsd: Effect.sync(() => spent),
      spend: (usd, call, costOf) =>
        Effect.suspend(() => {
          const share = { usd }
          const settle = (cost: number) => {
            held.delete(share)
            spent += cost
            settled.unsafeOpen()
          }
          return Effect.acquireUseRelease(
            reserve(share),
            () => call,
            (_, exit) => Effect.sync(() => settle(Exit.isInterrupted(exit) ? usd : costOf(exit))),
          )
        }),
    }
  })
