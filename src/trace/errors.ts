import * as Schema from "effect/Schema"
import {
  Denied,
  type ErrorOf,
  Failed,
  type Fault,
  InvalidData,
  NeedsOperator,
  NotFound,
  Refused,
  Unavailable,
  Usage,
} from "../contract/mod.ts"

export class SessionNotFound extends NotFound("session_not_found", { session: Schema.String }) {}
export class AmbiguousSession extends Usage("ambiguous_session") {}
export class EmptySession extends Refused("empty_session") {}
export class CannotResume extends Refused("cannot_resume") {}
export class NotForgotten extends Refused("force_required") {}
export class UnknownFormat extends InvalidData("unknown_format") {}
export class InvalidTrajectory extends InvalidData("invalid_trajectory", {
  detail: Schema.optional(
    Schema.Struct({ errors: Schema.Array(Schema.Struct({ path: Schema.String, message: Schema.String })) }),
  ),
}) {}
export class NoEmbeddings extends Refused("no_embeddings") {}
export class EmbeddingMismatch extends InvalidData("embedding_mismatch") {}
export class CorpusChanged extends Unavailable("corpus_changed") {}
export class CorpusDamaged extends NeedsOperator("corpus_damaged") {}
export class CatalogLost extends NeedsOperator("catalog_lost") {}
/** DuckDB's own message, which begins with the kind of error: `Binder Error: …`. */
export class EngineFailed extends Failed("duckdb_failed") {}

export class SqlSyntax extends Usage("sql_syntax") {}
export class SqlInvalid extends InvalidData("sql_invalid") {}
export class QueryTooLarge extends InvalidData("query_too_large") {}
export class QueryTooSlow extends InvalidData("query_too_slow") {}
export class QueriesBusy extends Unavailable("queries_busy") {}
export class SandboxRefused extends Refused("sandbox_refused") {}

export class NothingToPublish extends Refused("nothing_to_publish") {}
export class TrinoDenied extends Denied("trino_denied") {}
export class TrinoUnavailable extends Unavailable("trino_unavailable") {}
export class TrinoNotSet extends NeedsOperator("trino_not_set_up") {}

/** What any work on a corpus can fail with. */
export const corpusErrors = [CorpusChanged, CorpusDamaged, CatalogLost, EngineFailed] as const
export type CorpusFault = ErrorOf<typeof corpusErrors> | Fault

export const sessionErrors = [SessionNotFound, AmbiguousSession] as const
export const queryErrors = [SqlSyntax, SqlInvalid, QueryTooLarge, QueryTooSlow, QueriesBusy, SandboxRefused] as const
export const trinoErrors = [TrinoNotSet, TrinoDenied, TrinoUnavailable] as const
export type QueryError = ErrorOf<typeof queryErrors>
