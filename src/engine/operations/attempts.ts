import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operation, optional } from "../../contract/mod.ts"
import { isoNow, localTime } from "../../platform/mod.ts"
import { UnknownId, WrongState } from "../errors.ts"
import { outcomeOf } from "../rules/lifecycle.ts"
import { Attempt } from "../rules/records.ts"
import { saveAttempt } from "../runtime/attempts.ts"
import { Attempts } from "../storage/tables.ts"
import { tableOr } from "../text/records.ts"
import { callerName, limitFlag, onOne, reading, readsRecords, writing } from "./shared.ts"

export const list = operation({
  ...readsRecords,
  path: "engine autonomy attempts list",
  description: "list what was dispatched, with each receipt and observed effect",
  input: Schema.Struct({ state: optional(Attempt.fields.state, "only attempts in this state"), limit: limitFlag }),
  output: Schema.Struct({ attempts: Schema.Array(Attempt) }),
  errors: [],
  run: ({ state, limit: last }) => reading(Effect.all({ attempts: Attempts.list({ states: state && [state], last }) })),
  render: ({ attempts }, style) => [
    ...tableOr(style, "Nothing was dispatched.", attempts, (each) => ({
      id: each.id,
      time: localTime(each.created_at),
      outcome: outcomeOf(each),
      action: each.summary,
    })),
    style.next(command`engine log`),
  ],
})

export const close = operation({
  path: "engine autonomy attempts close",
  description: "give up on an attempt whose outcome is unknown, which frees its resource for a new one",
  grants: true,
  effect: "writes",
  ...onOne("attempt"),
  output: Attempt,
  errors: [UnknownId, WrongState],
  run: Effect.fnUntraced(function* ({ id }) {
    const attempt = yield* Attempts.get(id)
    if (attempt.state === "closed_unknown") return attempt
    if (attempt.state !== "recovery_required") {
      return yield* new WrongState({
        message: `${attempt.id} is ${attempt.state}; only one that is recovery_required can be closed`,
        hint: command`engine autonomy attempts list`,
      })
    }
    const [by, since] = [yield* callerName, yield* isoNow]
    return yield* saveAttempt({ ...attempt, state: "closed_unknown", reason: `closed by ${by}`, since })
  }, writing),
  render: ({ id }, style) => [`Closed ${id}. Its goal may now act again.`, style.next(command`engine status`)],
})
