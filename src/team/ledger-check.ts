import * as Effect from "effect/Effect"
import { command } from "../contract/mod.ts"
import { Checks } from "../harness/mod.ts"
import { savedBinding } from "./ledger/binding.ts"
import { status } from "./operations/ledger-binding.ts"

/** For `doctor`: whether the ledger answers, if one is connected. */
export const ledgerCheck = Checks.check(
  "ledger",
  Effect.gen(function* () {
    if (!(yield* savedBinding.read)) return []
    const { available, detail } = yield* status.call({})
    return available ? Checks.ok(detail) : Checks.warning(detail, command`ledger status`)
  }),
)
