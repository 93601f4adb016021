// A server erases from its own home. Its client has logs and trust records too, and must be told what to look for.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isOnServer, isSandboxed } from "../store/mod.ts"
import { ErasedTexts, Leftovers } from "./erasure.ts"

export const erasedTextsField = { erased_texts: Schema.optional(ErasedTexts) }

/** The local step of an operation that erases. */
export const clearingOwnHome = Effect.fnUntraced(function* <
  Args,
  Output extends { readonly erased_texts?: ErasedTexts | undefined },
  E,
>(args: Args, send: (input: Args & { readonly with_texts?: boolean }) => Effect.Effect<Output, E>) {
  const leftovers = Option.getOrUndefined(yield* Effect.serviceOption(Leftovers))
  const isClient = (yield* isOnServer) && !(yield* isSandboxed)
  const { erased_texts, ...answer } = yield* send({ ...args, ...(leftovers && isClient && { with_texts: true }) })
  if (leftovers && erased_texts) yield* leftovers.clearFiles(erased_texts.texts, erased_texts.projects)
  return answer
})

/** What every operation that erases has in common, given its arguments. */
export const erasing = <Fields extends Schema.Struct.Fields>(fields: Fields) =>
  ({
    effect: "destroys",
    access: { reach: "project" },
    unredacted: { erased_texts: "a client finds its own copies by their exact text" },
    // Only a client's local step gives `with_texts`, and it shows them to nobody.
    input: Schema.Struct({ ...fields, with_texts: Schema.optional(Schema.Boolean) }),
    local: { args: Schema.Struct(fields), run: clearingOwnHome },
  }) as const
