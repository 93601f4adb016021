import * as Schema from "effect/Schema"
import { Strings } from "../../platform/mod.ts"
import { deferralOf, ineligibility } from "../rules/lifecycle.ts"
import { capabilitiesOf } from "../storage/actors.ts"
import { Row } from "../storage/listing.ts"
import { byId, idsOf, loadTasks } from "../storage/tasks.ts"
import type { Query } from "../storage/transaction.ts"
import { query } from "../storage/transaction.ts"
import { few } from "../text/task.ts"

export const Excluded = Schema.Struct({ ...Row.fields, reasons: Strings })

/** Says of open tasks why the actor cannot claim them. */
export const whyNotReady = (rows: ReadonlyArray<Row>): Query<ReadonlyArray<typeof Excluded.Type>> =>
  query(function* ({ by }) {
    const capabilities = yield* capabilitiesOf(by.actor)
    const tasks = byId(by.named ? yield* loadTasks(idsOf(rows)) : [])
    return rows.map((row) => {
      const task = tasks.get(row.id)
      const reasons = [
        ...(row.blocked_by ? [`waits for ${few(row.blocked_by, 5)}`] : []),
        ...(row.defer_until ? [`deferred ${deferralOf(row.defer_until)}`] : []),
        ...(task ? ineligibility(task, by, capabilities) : []),
      ]
      return { ...row, reasons }
    })
  })
