// JSON from outside: manifests, flags and the answers of plugins.
import * as Either from "effect/Either"
import type { ParseError } from "effect/ParseResult"
import * as Schema from "effect/Schema"
import type { ParseOptions } from "effect/SchemaAST"
import { jsonIn, nestsDeeperThan, plainIssues } from "../../contract/mod.ts"

/** Conditions, JSON Schemas and fingerprints all recurse, so nothing deeper reaches them. */
const DEEPEST_JSON = 64
const MOST_ISSUES = 10

export type Decoded<A> = Either.Either<A, ReadonlyArray<string>>

/** A decoding failure as short lines, each with its path. */
export const issuesOf = ({ issue }: ParseError): ReadonlyArray<string> =>
  plainIssues(issue)
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path === "$" ? `it ${message}` : `${path.slice(0, 200)} ${message}`))

export const decodeJson = <A, I>(schema: Schema.Schema<A, I>, text: string, options?: ParseOptions): Decoded<A> =>
  jsonIn(text).pipe(
    Either.mapLeft((why) => [`it is not JSON (${why})`]),
    Either.filterOrLeft(
      (json) => !nestsDeeperThan(DEEPEST_JSON, json),
      () => [`it nests more than ${DEEPEST_JSON} levels deep`],
    ),
    Either.flatMap((json) => Either.mapLeft(Schema.decodeUnknownEither(schema, options)(json), issuesOf)),
  )
