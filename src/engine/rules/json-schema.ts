import { Validator } from "@cfworker/json-schema"
import * as Either from "effect/Either"
import { messageOf } from "../../contract/mod.ts"
import type { Values } from "./fields.ts"

/** Why a value does not fit a plugin's JSON Schema; nothing if it fits. */
export const misfits = (schema: Values, value: unknown): ReadonlyArray<string> =>
  Either.match(
    Either.try(() => new Validator(structuredClone(schema), "2020-12").validate(value).errors),
    {
      onLeft: (cause) => [`the schema cannot be applied: ${messageOf(cause)}`],
      // The validator reports each fault from the outside in; the innermost says most, unless it is a bare `false`.
      onRight: (errors) =>
        errors
          .filter(({ keyword }) => keyword !== "false")
          .slice(-1)
          .map(({ instanceLocation, error }) => [instanceLocation.slice(2), error].filter(Boolean).join(": ")),
    },
  )
