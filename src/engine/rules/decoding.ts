// JSON from outside: manifests, flags and the answers of plugins.

import { Validator } from "@cfworker/json-schema"
import * as Either from "effect/Either"
import type { ParseError } from "effect/ParseResult"
import * as Schema from "effect/Schema"
import type { ParseOptions } from "effect/SchemaAST"
import { messageOf, plainIssues } from "../../contract/mod.ts"
import { jsonIn } from "../../platform/mod.ts"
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

const MOST_ISSUES = 10

/** A decoding failure as short lines, each with its path. */
export const issuesOf = ({ issue }: ParseError): ReadonlyArray<string> =>
  plainIssues(issue)
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path === "$" ? `it ${message}` : `${path.slice(0, 200)} ${message}`))

export const decodeJson = <A, I>(schema: Schema.Schema<A, I>, text: string, options?: ParseOptions) =>
  jsonIn(text).pipe(
    Either.mapLeft((why) => [`it ${why}`]),
    Either.flatMap((json) => Either.mapLeft(Schema.decodeUnknownEither(schema, options)(json), issuesOf)),
  )
