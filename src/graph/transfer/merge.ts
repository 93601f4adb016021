// Which of two copies of a claim, or of an entity's field, a merge keeps. Pure rules.
import { groupBy, unique } from "../../platform/mod.ts"
import type { Claim, Entity, Revision } from "../rules/model.ts"
import type { Revisions } from "../storage/revisions.ts"

/** What one side holds under a key. */
interface History<A> {
  readonly current: Revision<A>
  /** The latest first, and so `current` too. */
  readonly all: ReadonlyArray<Revision<A>>
}

const historiesOf = <A>(revisions: ReadonlyArray<Revision<A>>, keyOf: (value: A) => string) =>
  new Map(
    Array.from(groupBy(revisions, ({ value }) => keyOf(value))).flatMap(([key, all]) => {
      const current = all.find(({ replaced_at }) => replaced_at === null)
      return current ? [[key, { current, all: all.toSorted((a, b) => b.id - a.id) }] as const] : []
    }),
  )

const hasHeld = <A>({ all }: History<A>, value: A, aspect: (value: A) => string | undefined) =>
  all.some((revision) => aspect(revision.value) === aspect(value))

const claimContent = (claim: Claim): string =>
  JSON.stringify([
    claim.subject_key,
    claim.object_key,
    claim.description,
    claim.truth,
    claim.confidence,
    claim.properties,
    claim.code_scope,
    claim.valid_until,
    claim.invalid_at,
  ])

const claimVersion = (claim: Claim): string =>
  claimContent(claim) + JSON.stringify([claim.evidence, claim.valid_at, claim.observed_at, claim.expired_at])

/** A claim last changed when it was observed or ended. An ending wins a tie, and then what was written last. */
const lastChange = ({ value: { observed_at, expired_at }, recorded_at }: Revision<Claim>) =>
  `${expired_at !== null && expired_at >= observed_at ? `${expired_at} ended` : observed_at} ${recorded_at}`

interface ClaimMerge {
  readonly own: Revision<Claim> | undefined
  readonly sent: Claim
  readonly verdict: "take" | "keep" | "same"
  /** The side that wins never held what the other has. */
  readonly isConflict: boolean
}

/**
 * A version that was made from the other side's wins, whatever time it claims. Otherwise the later change does, so an
 * ending is carried over, and an old copy cannot bring back what was retracted.
 */
const mergeClaim = (receiver: History<Claim> | undefined, sender: History<Claim>): ClaimMerge => {
  const sent = sender.current.value
  if (!receiver) return { own: undefined, sent, verdict: "take", isConflict: false }
  const own = receiver.current
  const [isBehind, isAhead] = [hasHeld(sender, own.value, claimVersion), hasHeld(receiver, sent, claimVersion)]
  if (claimContent(own.value) === claimContent(sent))
    return { own, sent, verdict: isBehind && !isAhead ? "take" : "same", isConflict: false }
  const takes = isBehind === isAhead ? lastChange(sender.current) > lastChange(own) : isBehind
  const wasSeen = takes ? hasHeld(sender, own.value, claimContent) : hasHeld(receiver, sent, claimContent)
  const bothEnded = own.value.invalid_at !== null && sent.invalid_at !== null
  return { own, sent, verdict: takes ? "take" : "keep", isConflict: !wasSeen && !bothEnded }
}

interface FieldConflict {
  readonly field: string
  readonly kept: "sender" | "receiver"
  readonly sender: unknown
  readonly receiver: unknown
}

interface EntityMerge {
  readonly key: string
  readonly own: Revision<Entity> | undefined
  /** What the receiver is to hold, if that is news to it. */
  readonly taken: Entity | undefined
  readonly conflicts: ReadonlyArray<FieldConflict>
}

/** When a side's field took the value that it has. A revision's own time may be that of a change to another field. */
const heldSince = ({ current, all }: History<Entity>, aspect: (entity: Entity) => string | undefined): string => {
  const earlier = all.findIndex(({ value }) => aspect(value) !== aspect(current.value))
  return (earlier < 0 ? all : all.slice(0, earlier)).at(-1)?.recorded_at ?? current.recorded_at
}

const hasSeenAll = (one: History<Entity>, other: History<Entity>, aspect: (entity: Entity) => string | undefined) =>
  other.all.every(({ value }) => aspect(value) === undefined || hasHeld(one, value, aspect))

/**
 * A text goes to the side that has held all of the other's, and any other field to the side that changed it later.
 * Neither side's text is lost to the other's blank.
 */
const mergeEntity = (receiver: History<Entity> | undefined, sender: History<Entity>): EntityMerge => {
  const sent = sender.current.value
  if (!receiver) return { key: sent.key, own: undefined, taken: sent, conflicts: [] }
  const own = receiver.current.value
  const conflicts: Array<FieldConflict> = []
  const later = <A>(read: (entity: Entity) => A): A => {
    const aspect = (entity: Entity) => JSON.stringify(read(entity))
    return read(heldSince(sender, aspect) > heldSince(receiver, aspect) ? sent : own)
  }
  const laterText = <A>(field: string, read: (entity: Entity) => A): A => {
    const aspect = (entity: Entity) => JSON.stringify(read(entity))
    if (read(own) === undefined || read(sent) === undefined) return read(read(own) === undefined ? sent : own)
    if (aspect(sent) === aspect(own)) return read(own)
    const [isBehind, isAhead] = [hasSeenAll(sender, receiver, aspect), hasSeenAll(receiver, sender, aspect)]
    const value = isBehind === isAhead ? later(read) : read(isBehind ? sent : own)
    const [kept, winner, lost] =
      value === read(sent) ? (["sender", sender, own] as const) : (["receiver", receiver, sent] as const)
    if (!hasHeld(winner, lost, aspect)) conflicts.push({ field, kept, sender: read(sent), receiver: read(own) })
    return value
  }
  const names = unique([...Object.keys(own.properties), ...Object.keys(sent.properties)])
  const merged: Entity = {
    ...own,
    name: laterText("name", ({ name }) => name ?? undefined) ?? null,
    summary: laterText("summary", ({ summary }) => summary ?? undefined) ?? null,
    description: laterText("description", ({ description }) => description ?? undefined) ?? null,
    properties: Object.fromEntries(
      names.map((name) => [
        name,
        laterText(name, ({ properties }) => (Object.hasOwn(properties, name) ? properties[name] : undefined)),
      ]),
    ),
    merged_into: later(({ merged_into }) => merged_into),
    invalid_at: later(({ invalid_at }) => invalid_at),
  }
  const taken = JSON.stringify(merged) === JSON.stringify(own) ? undefined : { ...merged, version: own.version + 1 }
  return { key: own.key, own: receiver.current, taken, conflicts }
}

const pairUp = <A, Merge>(
  [receiver, sender]: readonly [ReadonlyArray<Revision<A>>, ReadonlyArray<Revision<A>>],
  keyOf: (value: A) => string,
  merge: (receiver: History<A> | undefined, sender: History<A>) => Merge,
): ReadonlyArray<Merge> => {
  const held = historiesOf(receiver, keyOf)
  return Array.from(historiesOf(sender, keyOf), ([key, history]) => merge(held.get(key), history))
}

/** What becomes of each claim and entity that the sender has now. Both sides come with their earlier revisions. */
export const mergeRevisions = (receiver: Revisions, sender: Revisions) => ({
  claims: pairUp([receiver.claims, sender.claims], ({ claim_key }) => claim_key, mergeClaim),
  entities: pairUp([receiver.entities, sender.entities], ({ key }) => key, mergeEntity),
})
