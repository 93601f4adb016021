// Doing here what `task forget` did in another clone.
import * as Effect from "effect/Effect"
import { markOf } from "../rules/forgetting.ts"
import {
  copiesOf,
  eraseTask,
  eraseWords,
  loadTombstones,
  ownWordsOf,
  saveTombstones,
  type Tombstone,
} from "../storage/forgetting.ts"
import { reserveIds, taskUids } from "../storage/tasks.ts"
import { aliasNamesakesOf } from "./naming.ts"

/** Of two erasures of one task, the one that erases more holds, and then the later. */
const rankOf = ({ text_only, at }: Tombstone): string => `${text_only ? 0 : 1} ${at}`

export const tombstoneId = (tombstone: Tombstone): string => `${tombstone.mark} ${rankOf(tombstone)}`

/** Those that go further than any that this store has carried out, one for each mark. */
export const newTombstones = Effect.fnUntraced(function* (sent: ReadonlyArray<Tombstone>) {
  const ranks = new Map((yield* loadTombstones).map((each) => [each.mark, rankOf(each)]))
  const news = new Map<string, Tombstone>()
  for (const each of sent) {
    if (rankOf(each) <= (ranks.get(each.mark) ?? "")) continue
    ranks.set(each.mark, rankOf(each))
    news.set(each.mark, each)
  }
  return [...news.values()]
})

/** What some tombstones doom, for `eraseForGood`. Erasing gives the ids of the tasks. */
export const doomedBy = Effect.fnUntraced(function* (tombstones: ReadonlyArray<Tombstone>) {
  const byMark = new Map(tombstones.map((each) => [each.mark, each]))
  const doomed = Array.from(byMark.size > 0 ? (yield* taskUids).values() : []).flatMap((uid) => {
    const tombstone = byMark.get(markOf(uid))
    return tombstone ? [{ uid, tombstone }] : []
  })
  const copies = (yield* Effect.forEach(doomed, ({ uid }) => copiesOf(uid))).flat()
  const erase = Effect.gen(function* () {
    // Read again, since erasing one task changes those that name it.
    for (const { uid, tombstone } of doomed)
      for (const copy of yield* copiesOf(uid)) yield* (tombstone.text_only ? eraseWords : eraseTask)(copy, tombstone)
    yield* saveTombstones(tombstones)
    yield* reserveIds(tombstones.map(({ task }) => task))
    yield* aliasNamesakesOf(tombstones.flatMap(({ task, text_only }) => (text_only ? [] : [task])))
    return copies.map(({ task }) => task.id)
  })
  return { texts: copies.length > 0 ? yield* ownWordsOf(copies) : [], erase }
})
