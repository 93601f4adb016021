// JSON from outside: manifests, flags and the answers of plugins.
import * as Either from "effect/Either"
import type { ParseError } from "effect/ParseResult"
import * as Schema from "effect/Schema"
import type { ParseOptions } from "effect/SchemaAST"
import { plainIssues } from "../../contract/mod.ts"
import { jsonIn } from "../../platform/mod.ts"

const MOST_ISSUES = 10

export type Decoded<A> = Either.Either<A, ReadonlyArray<string>>

/** A decoding failure as short lines, each with its path. */
export const issuesOf = ({ issue }: ParseError): ReadonlyArray<string> =>
  plainIssues(issue)
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path === "$" ? `it ${message}` : `${path.slice(0, 200)} ${message}`))

export const decodeJson = <A, I>(schema: Schema.Schema<A, I>, text: string, options?: ParseOptions): Decoded<A> =>
  jsonIn(text).pipe(
    Either.mapLeft((why) => [`it ${why}`]),
    Either.flatMap((json) => Either.mapLeft(Schema.decodeUnknownEither(schema, options)(json), issuesOf)),
  )
