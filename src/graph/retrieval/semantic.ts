import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Fault } from "../../contract/mod.ts"
import type { ModelError } from "../../model/mod.ts"

export interface SemanticRanking {
  /** Relevance from 0 to 1 by claim key, for related claims only. Absent when the ranker could not answer. */
  readonly matches?: ReadonlyMap<string, number>
  readonly warnings: ReadonlyArray<string>
}

/** A second opinion on a query, such as an embedder's. Where a host provides one, retrieval fuses it with keywords. */
export class SemanticRanker extends Context.Tag("orlop/SemanticRanker")<
  SemanticRanker,
  {
    /** Called outside any transaction. It never fails: it says what went wrong, and keywords answer alone. */
    readonly rank: (project: string, query: string) => Effect.Effect<SemanticRanking>
    /** Takes in every claim that it has not seen, and counts them. `null` when it has nothing to rank with. */
    readonly catchUp: (project: string) => Effect.Effect<number | null, ModelError | Fault>
  }
>() {}

const ranker = Effect.map(Effect.serviceOption(SemanticRanker), Option.getOrUndefined)

export const semanticRanking = (project: string, query: string): Effect.Effect<SemanticRanking> =>
  Effect.flatMap(ranker, (own) => own?.rank(project, query) ?? Effect.succeed({ warnings: [] }))

export const catchUpRanker = (project: string): Effect.Effect<number | null, ModelError | Fault> =>
  Effect.flatMap(ranker, (own) => own?.catchUp(project) ?? Effect.succeed(null))
