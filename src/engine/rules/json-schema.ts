import { Validator } from "@cfworker/json-schema"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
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

/** A decoding failure as short lines, each with its path. */
export const issuesOf = (error: ParseResult.ParseError): ReadonlyArray<string> =>
  ParseResult.ArrayFormatter.formatErrorSync(error)
    .filter(({ message }) => !message.startsWith("Expected undefined"))
    .slice(0, 10)
    .map(({ path, message }) => [path.join("."), message.slice(0, 200)].filter(Boolean).join(": "))
