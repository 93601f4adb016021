import * as Either from "effect/Either"
import { canonical, DAY_MS, groupBy, same } from "../../platform/mod.ts"
import { reasons } from "./fields.ts"
import type { Example } from "./records.ts"

/** What the examples of a preference or a routine must reach before it is tried in shadow. */
const GATE = { examples: 5, days: 3, agreement: 0.8 }
export const SHADOW_DAYS = 7
/** Older examples no longer count. */
export const EVIDENCE_MS = 30 * DAY_MS

const largestGroup = (examples: ReadonlyArray<Example>, key: (example: Example) => unknown): ReadonlyArray<Example> =>
  [...groupBy(examples, (example) => canonical(key(example))).values()].reduce<ReadonlyArray<Example>>(
    (largest, group) => (group.length > largest.length ? group : largest),
    [],
  )

/** The value that the examples agree on, or every reason why they do not yet. Days are UTC dates. */
export const gate = (examples: ReadonlyArray<Example>): Either.Either<unknown, ReadonlyArray<string>> => {
  const agreeing = largestGroup(examples, ({ value }) => value)
  const value = agreeing[0]?.value
  const days = new Set(examples.map(({ at }) => at.slice(0, 10))).size
  const isMinority = ({ length }: ReadonlyArray<Example>) => length / examples.length < GATE.agreement
  const faults = reasons(
    examples.length < GATE.examples && `there are fewer than ${GATE.examples} examples`,
    days < GATE.days && `the examples fall on fewer than ${GATE.days} days`,
    isMinority(agreeing) && "the examples disagree on the value",
    isMinority(largestGroup(examples, ({ context }) => context)) && "the examples disagree on the context",
    examples.some((example) => example.explicit && !same(example.value, value)) && "the owner asked for another value",
  )
  return faults.length > 0 ? Either.left(faults) : Either.right(value)
}

export const topicOf = (entityId: string, subject: string): string => `${entityId} ${subject}`
