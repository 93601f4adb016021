// Transcripts get copied between machines, whole or as the history of a resumed session. No machine can change
// another's files, so what one has published stays its own, and the others publish what is left. Pure rules.
import * as Arr from "effect/Array"
import { groupBy } from "../../platform/mod.ts"
import { hashOf } from "./plan.ts"

const COUNTS = ["input", "output", "cache_read", "cache_creation", "cache_creation_1h", "searches"] as const
const AMOUNTS = [...COUNTS, "recorded_usd"] as const

export type Amounts = Record<(typeof COUNTS)[number], number> & { recorded_usd: number | null }

/** As much of a response as one machine bills. A copy may have been cut short, or had its tokens set to zero. */
export interface Claim extends Amounts {
  readonly mark: string
  readonly instance: string | null
  readonly at: number | null
  /** The size of the whole prompt, however much of it is billed here. */
  readonly prompt: number
}

export interface Published {
  readonly machine: string
}

export interface Named {
  readonly session: string
  readonly seq: number
  readonly key: string
  readonly parent_key: string | null
  readonly instance: string | null
  readonly at: number | null
  readonly model: string | null
}

/** The same in every copy of a response. */
export const markOf = ({ session, seq, key, parent_key, instance, at, model }: Named): string => {
  // Requests that have no record are known only by their sum.
  if (seq < 0) return hashOf(`unrecorded ${session} ${model}`)
  const [id = ""] = (parent_key ?? key).split("#")
  const isReused = !/^[^+]*\d/.test(id) || key.endsWith(`#${instance}`)
  return hashOf(isReused ? `${id} ${instance ?? at}` : id)
}

/** A relay may give one id to two responses, and each machine may have seen only one of them. */
const canBeOne = (a: Claim, b: Claim & Named): boolean =>
  b.seq < 0 ||
  a.prompt === b.prompt ||
  Math.min(a.prompt, b.prompt) === 0 ||
  a.at === b.at ||
  (a.instance !== null && a.instance === b.instance)

/** Two machines that publish at once may both take a thing. Then the first by name keeps it. */
const byPrecedence = <A extends Published>(machine: string, found: ReadonlyArray<A>) => ({
  senior: found.filter((each) => each.machine < machine),
  own: found.filter((each) => each.machine === machine),
  junior: found.filter((each) => each.machine > machine),
})

/** Whether a row is another machine's, given who has published it. */
export const isOthers = (machine: string, holders: ReadonlyArray<Published>): boolean => {
  const { senior, own, junior } = byPrecedence(machine, holders)
  return senior.length > 0 || (junior.length > 0 && own.length === 0)
}

/** Uses up to `wanted` of the claims' amounts, and says how much that was. */
const draw = (claims: ReadonlyArray<Amounts>, amount: keyof Amounts, wanted: number): number =>
  claims.reduce((drawn, claim) => {
    const part = Math.min(claim[amount] ?? 0, wanted - drawn)
    claim[amount] = (claim[amount] ?? 0) - part
    return drawn + part
  }, 0)

export const noAmounts: Amounts = {
  ...{ input: 0, output: 0, cache_read: 0, cache_creation: 0, cache_creation_1h: 0 },
  ...{ searches: 0, recorded_usd: null },
}

export const isNothing = (amounts: Amounts): boolean => COUNTS.every((name) => amounts[name] === 0)

/** What is left to bill of each response that another machine bills too. */
export const remainders = <Response extends Claim & Named>(
  machine: string,
  responses: ReadonlyArray<Response>,
  published: ReadonlyArray<Claim & Published>,
): ReadonlyMap<Response, Amounts> => {
  const unused = groupBy(
    published.map((claim) => ({ ...claim })),
    ({ mark }) => mark,
  )
  return new Map(
    Arr.flatMap(responses, (response) => {
      const copies = (unused.get(response.mark) ?? []).filter((claim) => canBeOne(claim, response))
      if (copies.length === 0) return []
      const { senior, own, junior } = byPrecedence(machine, copies)
      const left = { ...noAmounts }
      for (const amount of AMOUNTS) {
        const whole = response[amount]
        if (whole === null) continue
        const free = whole - draw(senior, amount, whole)
        left[amount] = free - draw(junior, amount, free - draw(own, amount, free))
      }
      return AMOUNTS.every((amount) => left[amount] === response[amount]) ? [] : [[response, left] as const]
    }),
  )
}
