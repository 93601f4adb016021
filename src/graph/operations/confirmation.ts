import * as Effect from "effect/Effect"
import { Feedback } from "../../contract/mod.ts"
import { ConfirmationRequired } from "../errors.ts"

/** Passes if the flag was given, or if a person on a terminal says yes. `hint` is the command with its flag. */
export const confirmed = (
  flag: boolean,
  what: string,
  hint: string,
): Effect.Effect<void, ConfirmationRequired, Feedback> =>
  Effect.gen(function* () {
    if (flag || (yield* (yield* Feedback).confirm(`This ${what}. Go on?`))) return
    return yield* new ConfirmationRequired({ message: `this ${what}, so it must be confirmed`, hint })
  })
