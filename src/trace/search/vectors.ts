// Search by the stored vectors. It reads the catalog only: there is no time to open DuckDB.

import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { cosineWith, type EmbeddingModel, type ModelError } from "../../model/mod.ts"
import { isoTime } from "../../platform/mod.ts"
import { findAll, findColumn, Num, NumOrNull, query, Text } from "../../store/mod.ts"
import { requireSameModel, scanVectors, storedModel } from "../analysis/embeddings/store.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import { type CorpusFault, type EmbeddingMismatch, NoEmbeddings } from "../errors.ts"
import type { Hit } from "./hits.ts"
import { narrowing, type SearchQuery } from "./keywords.ts"
import { snippetOf, termsIn } from "./text.ts"

const Found = {
  place: Num,
  uuid: Text,
  session_id: Text,
  step_id: Num,
  ts: NumOrNull,
  agent: Text,
  source: Text,
  opening: Text,
}

const eligibleSteps = (wanted: SearchQuery) =>
  query((sql) => {
    const conditions = narrowing(sql, wanted)
    return conditions.length === 0
      ? Effect.succeed(undefined)
      : findColumn(Num)`select id from embedded_steps where ${sql.and(conditions)}`
  })

const usableStore = Effect.fnUntraced(function* (name: string, dimensions?: number) {
  const stored = yield* storedModel
  if (!stored) return yield* new NoEmbeddings({ message: "no step is embedded", hint: command`trace embed --all` })
  yield* requireSameModel(stored, name, dimensions)
  return stored
})

/** The messages nearest to the text by cosine, of those that the filters leave. */
export const vectorHits = Effect.fnUntraced(function* (
  model: EmbeddingModel,
  wanted: SearchQuery,
): Effect.fn.Return<ReadonlyArray<Hit>, NoEmbeddings | EmbeddingMismatch | ModelError | CorpusFault, Corpus> {
  yield* readCatalog(usableStore(model.name))
  const vector = yield* model.query(wanted.text)
  const cosineTo = cosineWith(vector)

  let best: Array<{ readonly id: number; readonly sim: number }> = []
  const found = yield* readCatalog(
    Effect.gen(function* () {
      yield* scanVectors(yield* usableStore(model.name, vector.length), yield* eligibleSteps(wanted), (ids, page) => {
        const floor = best[wanted.limit - 1]?.sim ?? 0
        for (let row = 0; row < page.rows; row++) {
          const sim = cosineTo(page, row)
          if (sim > floor) best.push({ id: ids[row] ?? 0, sim })
        }
        best = best.sort((a, b) => b.sim - a.sim).slice(0, wanted.limit)
      })
      return yield* findAll(Found)`
          select wanted.key as place, uuid, session_id, step_id, ts, agent, source, opening
          from json_each(${JSON.stringify(best.map(({ id }) => id))}) wanted
          cross join embedded_steps on embedded_steps.id = wanted.value cross join sessions on sessions.id = session_id
          order by place`
    }),
  )
  return found.map(({ place, uuid, session_id, step_id, ts, agent, source, opening }): Hit => {
    const sim = Number((best[place]?.sim ?? 0).toPrecision(4))
    return {
      uuid,
      session_id,
      snippet: snippetOf(opening, termsIn(wanted.text)),
      sim,
      score: sim,
      step_id,
      ts: ts === null ? null : isoTime(ts),
      agent,
      kind: "message",
      origin: source,
    }
  })
})
