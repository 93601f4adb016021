// A file that was written before `task forget` must not bring back what it erased.
import * as Effect from "effect/Effect"
import { foldId } from "../rules/task.ts"
import { forgottenTest } from "../storage/forgetting.ts"
import { termsFor } from "../storage/tasks.ts"
import type { Query } from "../storage/transaction.ts"
import { type Incoming, uidOf } from "./matching.ts"
import type { ForeignTask, Shipment } from "./records.ts"

export const withoutForgotten = (shipment: Shipment): Query<Shipment> =>
  Effect.gen(function* () {
    const isForgotten = yield* forgottenTest
    const stays = (record: Incoming) =>
      !isForgotten({ uid: uidOf(record), ...(record.created_at === null && { id: record.id, title: record.title }) })
    const gone = [...shipment.foreign, ...shipment.histories].filter((record) => !stays(record))
    if (gone.length === 0) return shipment

    // Nothing is to wait for a task that was erased whole.
    const erased = new Set(gone.map(({ id }) => foldId(id)))
    for (const { term } of yield* termsFor("source", erased)) erased.delete(term)
    const isThere = (id: string) => !erased.has(foldId(id))
    const unlinked = (record: ForeignTask): ForeignTask => ({
      ...record,
      parent: record.parent !== null && isThere(record.parent) ? record.parent : null,
      after: record.after.filter(isThere),
      links: record.links.filter(({ target }) => isThere(target)),
    })
    return {
      ...shipment,
      foreign: shipment.foreign.filter(stays).map(unlinked),
      histories: shipment.histories.filter(stays),
      skipped: shipment.skipped + gone.length,
      warnings: [...shipment.warnings, ...gone.map(({ id }) => `${id}: left out, since it was forgotten here`)],
    }
  })
