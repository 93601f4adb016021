// Takes in the revisions of other clones. The remote puts all of them in one order, and the last of a key holds. Where
// this clone has an unsent change to the same key, the merge of `graph import` and `cloud` decides, and its result is
// sent next. So every clone ends with the same memory.
import * as Effect from "effect/Effect"
import { canonical, groupBy, oneLine, type Redact, truncate } from "../../platform/mod.ts"
import { FORGOTTEN, withoutQuotations } from "../../project/mod.ts"
import { redactJson } from "../operations/redaction.ts"
import { claimKeyIn } from "../rules/keys.ts"
import type { Claim, Entity, Revision } from "../rules/model.ts"
import type { Erasure } from "../storage/erasures.ts"
import { doomedKeys } from "../storage/forgetting.ts"
import { beginChange } from "../storage/heads.ts"
import { recordChanges } from "../storage/recording.ts"
import { loadHistory } from "../storage/revisions.ts"
import { withoutErased } from "../transfer/erased.ts"
import { mergeRevisions } from "../transfer/merge.ts"
import { compare, conflictsIn } from "../transfer/sync.ts"
import { keysNamedBy } from "./forgotten.ts"
import type { ClaimRecord, EntityRecord } from "./records.ts"
import { type Outbox, unsentIds } from "./send.ts"

interface Sent<A> {
  readonly at: string
  readonly value: A
}

/** One key's revisions, here and on the remote. */
interface Versions<A> {
  readonly own: ReadonlyArray<Revision<A>>
  /** The revisions here that the remote lacks. */
  readonly unsent: ReadonlyArray<Revision<A>>
  /** The remote's history, as far as it is known here. */
  readonly theirs: ReadonlyArray<Revision<A>>
  /** What to record, if the key is to end as `winner`, or else as the remote has it. */
  readonly statesFor: (winner: A | undefined) => ReadonlyArray<A>
}

const currentIn = <A>(revisions: ReadonlyArray<Revision<A>>) =>
  revisions.find(({ replaced_at }) => replaced_at === null)

const versionsOf = <A>(
  own: ReadonlyArray<Revision<A>>,
  sent: ReadonlyArray<Sent<A>>,
  isUnsent: (id: number) => boolean,
  textOf: (value: A) => string,
): Versions<A> => {
  const values = sent.map(({ value }) => value)
  if (own.length === 0) return { own, unsent: [], theirs: [], statesFor: () => values }
  const [held, onRemote] = [new Set(own.map(({ value }) => textOf(value))), new Set(values.map(textOf))]
  const unsent = own.filter(({ id, value }) => isUnsent(id) && !onRemote.has(textOf(value)))
  const shared = own.filter(({ id }) => !isUnsent(id)).map(({ recorded_at: at, value }) => ({ at, value }))
  const theirs = [...shared, ...sent].map(({ at, value }, id, { length }) => {
    return { id, recorded_at: at, replaced_at: id === length - 1 ? null : at, value }
  })
  const news = values.filter((value) => !held.has(textOf(value)))
  const statesFor = (winner = values.at(-1)) => {
    const last = news.at(-1) ?? currentIn(own)?.value
    return winner === undefined || (last !== undefined && textOf(last) === textOf(winner)) ? news : [...news, winner]
  }
  return { own, unsent, theirs, statesFor }
}

const versionsByKey = <A>(
  [own, sent]: readonly [ReadonlyArray<Revision<A>>, ReadonlyArray<Sent<A>>],
  keyOf: (value: A) => string,
  isUnsent: (id: number) => boolean,
  redact: Redact,
): ReadonlyMap<string, Versions<A>> => {
  const held = groupBy(own, ({ value }) => keyOf(value))
  // What was stored before a rule of redaction was added has left without its secret.
  const textOf = (value: A) => canonical(redactJson(redact, value))
  const groups = groupBy(sent, ({ value }) => keyOf(value))
  return new Map(Array.from(groups, ([key, each]) => [key, versionsOf(held.get(key) ?? [], each, isUnsent, textOf)]))
}

const quoted = (text: string): string => JSON.stringify(truncate(oneLine(text), 80))

interface Receiving {
  readonly outbox: Outbox
  /** What was erased here, and the remote has not heard so. */
  readonly unsentErasures: ReadonlyArray<Erasure>
  /** What was erased here, and is only to be kept out. */
  readonly ownErasures: ReadonlyArray<Erasure>
  readonly redact: Redact
}

/** Leaves out what is older than an erasure. */
const survivors = (
  project: string,
  entities: ReadonlyArray<Sent<Entity>>,
  claims: ReadonlyArray<Sent<Claim>>,
  erasures: ReadonlyArray<Erasure>,
) => {
  if (erasures.length === 0) return { entities, claims }
  const entries = entities.map(({ at, value }) => ({ ...value, revision: 1, recorded_at: at, replaced_at: null }))
  const snapshot = { format_version: "1", entities: entries, claims: claims.map(({ value }) => value) } as const
  const left = withoutErased(snapshot, project, erasures)
  const kept = new Set<unknown>([...left.claims, ...(left.entities ?? [])])
  return {
    entities: entities.filter((_, at) => kept.has(entries[at])),
    claims: claims.filter(({ value }) => kept.has(value)),
  }
}

/** Gives how many keys changed, the conflicts in words, and the outbox without the revisions that came back. */
export const receive = Effect.fnUntraced(function* (
  project: string,
  records: ReadonlyArray<ClaimRecord | EntityRecord>,
  { outbox, unsentErasures, ownErasures, redact }: Receiving,
) {
  // A key that was written again after its erasure stays. Any other is erased once more, with all that quotes it.
  const rewritten = yield* keysNamedBy(project, unsentErasures)
  const sent = survivors(
    project,
    records.filter((each) => each.kind === "entity"),
    records.flatMap(({ kind, at, value }) =>
      kind === "claim" ? { at, value: { ...value, claim_key: claimKeyIn(project, value.claim_key) } } : [],
    ),
    [...unsentErasures.filter(({ key_hash }) => rewritten.has(key_hash)), ...ownErasures],
  )
  const { head, now } = yield* beginChange(project)
  const unsent = new Set(yield* unsentIds(project, outbox))
  const isUnsent = (id: number) => unsent.has(id)
  const own = yield* loadHistory(
    project,
    { keys: sent.entities.map(({ value }) => value.key) },
    { keys: sent.claims.map(({ value }) => value.claim_key) },
  )
  const entities = versionsByKey([own.entities, sent.entities], ({ key }) => key, isUnsent, redact)
  const claims = versionsByKey([own.claims, sent.claims], ({ claim_key }) => claim_key, isUnsent, redact)

  const contested = <A>(all: ReadonlyMap<string, Versions<A>>, side: "own" | "theirs") =>
    [...all.values()].flatMap((each) => (each.unsent.length > 0 ? each[side] : []))
  const sideOf = (side: "own" | "theirs") => ({ entities: contested(entities, side), claims: contested(claims, side) })
  const merged = mergeRevisions(sideOf("own"), sideOf("theirs"))
  const changesIn = <A>(all: ReadonlyMap<string, Versions<A>>, winners: ReadonlyMap<string, A | undefined>) =>
    Array.from(all, ([key, each]) => ({ ...each, states: each.statesFor(winners.get(key)) })).filter(
      ({ states }) => states.length > 0,
    )
  const changed = {
    entities: changesIn(entities, new Map(merged.entities.map(({ key, own, taken }) => [key, taken ?? own?.value]))),
    claims: changesIn(
      claims,
      new Map(merged.claims.map(({ own, sent, verdict }) => [sent.claim_key, verdict === "take" ? sent : own?.value])),
    ),
  }
  const { last_id } = yield* recordChanges(project, head, now, {
    entities: changed.entities.flatMap(({ states }) => states),
    claims: changed.claims.flatMap(({ states }) => states),
    replacing: [...changed.entities, ...changed.claims].flatMap((each) => currentIn<unknown>(each.own)?.id ?? []),
  })

  // Erased keys that the records have just brought back.
  const again = yield* keysNamedBy(
    project,
    unsentErasures.filter(({ key_hash }) => !rewritten.has(key_hash)),
  )
  const { texts, erase } = yield* doomedKeys(project, [...again.values()])
  yield* erase
  const clear = withoutQuotations(texts)
  const conflicts = conflictsIn(compare(sideOf("own"), sideOf("theirs")))
    .filter(({ sender, receiver }) => again.size === 0 || !clear(`${sender}\n${receiver}`).includes(FORGOTTEN))
    .map(({ about, kept, ...sides }) => {
      const lost = kept === "sender" ? sides.receiver : sides.sender
      return `both sides changed ${about}; kept ${quoted(sides[kept])}, and ${quoted(lost)} stays in its history`
    })

  const stillUnsent = new Set(
    [...entities.values(), ...claims.values()].flatMap((each) => each.unsent.map(({ id }) => id)),
  )
  for (const { id } of [...own.entities, ...own.claims]) if (!stillUnsent.has(id)) unsent.delete(id)
  return {
    changed: changed.entities.length + changed.claims.length,
    conflicts,
    hasErased: again.size > 0,
    outbox: { cursor: last_id, pending: [...unsent] } satisfies Outbox,
  }
})
