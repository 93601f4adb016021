import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operation, Refused, toggle } from "../../contract/mod.ts"
import { counted, Strings } from "../../platform/mod.ts"
import { Store } from "../../store/mod.ts"

class Behind extends Refused("behind") {}

export const migrate = operation({
  path: "migrate",
  description: "upgrade the database now, which any other command does on first use",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({ check: toggle("change nothing, and exit 2 if the database is behind") }),
  output: Schema.Struct({ store: Schema.String, applied: Strings }),
  errors: [Behind],
  run: Effect.fnUntraced(function* ({ check }) {
    const store = yield* Store
    if (!check) return { store: store.location, applied: yield* store.migrate }
    const pending = yield* store.pending
    if (pending.length === 0) return { store: store.location, applied: [] }
    return yield* new Behind({
      message: `${store.location} is ${counted(pending.length, "migration")} behind`,
      missing: pending,
      hint: command`migrate`,
    })
  }),
  render: ({ store, applied }) => [...applied.map((name) => `applied ${name}`), `${store} is up to date`],
})
