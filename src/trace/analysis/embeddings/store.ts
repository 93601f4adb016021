import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command } from "../../../contract/mod.ts"
import { BUILT_IN_EMBEDDER, type Matrix, matrixOf, signedBytes } from "../../../model/mod.ts"
import { Bytes, findAll, findOne, json, jsonList, Num, type Query, query, Text, trusted } from "../../../store/mod.ts"
import { EmbeddingMismatch } from "../../errors.ts"

export interface StoredModel {
  readonly name: string
  readonly dimensions: number
  /** The built-in embedder made them with another stemmer, so they match today's words only by chance. */
  readonly isOutdated: boolean
}

/** The name that today's built-in vectors are stored under. */
const BUILT_IN_EDITION = `${BUILT_IN_EMBEDDER}@2`

/** The model that made the stored vectors, unless there are none. */
export const storedModel: Query<StoredModel | undefined> = Effect.map(
  findOne({ name: Text, dimensions: Num })`select * from embedding_model where exists (select 1 from vectors)`,
  (row) =>
    row && {
      name: row.name === BUILT_IN_EDITION ? BUILT_IN_EMBEDDER : row.name,
      dimensions: row.dimensions,
      isOutdated: row.name === BUILT_IN_EMBEDDER,
    },
)

/** Vectors of different models cannot be compared. A model's size is known only once it has answered. */
export const requireSameModel = (
  stored: StoredModel | undefined,
  name: string,
  dimensions = stored?.dimensions,
): Effect.Effect<void, EmbeddingMismatch> =>
  stored === undefined || (stored.name === name && stored.dimensions === dimensions)
    ? Effect.void
    : new EmbeddingMismatch({
        message:
          stored.name === name
            ? `the stored vectors have ${stored.dimensions} dimensions, and ${name} now gives ${dimensions}`
            : `the stored vectors are from ${stored.name}, and the embedder is now ${name}`,
        hint: command`trace embed --all --rebuild`,
      })

export interface StepKey {
  readonly session_id: string
  readonly uuid: string
  readonly step_id: number
  readonly text_hash: string
}

interface EmbeddedStep extends StepKey {
  readonly ts: number | null
  readonly source: string
  /** Written by a harness, so it says nothing of what the session was about. */
  readonly is_boilerplate: boolean
  readonly is_truncated: boolean
  /** The start of its text, redacted: enough for a snippet and for a topic's terms. */
  readonly opening: string
}

export const storedSteps = (sessions: ReadonlyArray<string>): Query<ReadonlyArray<StepKey & { readonly id: number }>> =>
  query(
    (sql) => findAll({ id: Num, session_id: Text, uuid: Text, step_id: Num, text_hash: Text })`
      select id, session_id, uuid, step_id, text_hash from embedded_steps
      where session_id in ${jsonList(sql, sessions)}`,
  )

export const dropAllVectors: Query = query((sql) =>
  Effect.all([sql`delete from embedded_steps`, sql`delete from checkpoints where stage = 'embed'`]),
)

export const dropSteps = (ids: ReadonlyArray<number>): Query =>
  query((sql) => sql`delete from embedded_steps where id in ${jsonList(sql, ids)}`)

export const renumberSteps = (steps: ReadonlyArray<readonly [id: number, step_id: number]>): Query =>
  query(
    (sql) => sql`update embedded_steps set step_id = value ->> 1
      from json_each(${JSON.stringify(steps)}) where embedded_steps.id = value ->> 0`,
  )

/** `vectors` has a row for each step. Steps of a session that was erased meanwhile are left out. */
export const saveSteps = (name: string, steps: ReadonlyArray<EmbeddedStep>, vectors: Matrix, now: number): Query =>
  query(
    Effect.fnUntraced(function* (sql) {
      const size = sql`cast(${vectors.dimensions} as integer)`
      const keys = JSON.stringify(steps.map(({ session_id, uuid }) => [session_id, uuid]))
      yield* sql`delete from embedding_model`
      yield* sql`insert into embedding_model values (${name === BUILT_IN_EMBEDDER ? BUILT_IN_EDITION : name}, ${size})`
      yield* sql`
        insert or replace into embedded_steps
        select null, sessions.id, value ->> 'uuid', value ->> 'step_id', value ->> 'ts', value ->> 'source',
          value ->> 'is_boilerplate', value ->> 'text_hash', value ->> 'is_truncated', ${now}, value ->> 'opening'
        from jsonb_each(${JSON.stringify(steps)}) cross join sessions on sessions.id = value ->> 'session_id'`
      yield* sql`
        insert or replace into vectors
        select embedded_steps.id, substr(${new Uint8Array(vectors.values.buffer)}, key * ${size} + 1, ${size})
        from jsonb_each(${keys}) cross join embedded_steps on session_id = value ->> 0 and uuid = value ->> 1`
    }),
  )

const PAGE_ROWS = 8192

/** Hands over the stored vectors some thousands at a time, as one blob each: row by row is several times slower. */
export const scanVectors = (
  { dimensions }: StoredModel,
  among: ReadonlyArray<number> | undefined,
  visit: (ids: ReadonlyArray<number>, vectors: Matrix) => void,
): Query =>
  query(
    Effect.fnUntraced(function* (sql) {
      for (let offset = 0, last = 0; ; offset += PAGE_ROWS) {
        const wanted = among
          ? sql`json_each(${JSON.stringify(among.slice(offset, offset + PAGE_ROWS))}) wanted
              cross join vectors on vectors.id = wanted.value`
          : sql`(select * from vectors where id > ${last} order by id limit ${PAGE_ROWS}) vectors`
        const page = yield* findOne({ ids: json(trusted<ReadonlyArray<number>>()), packed: Schema.NullOr(Bytes) })`
          select json_group_array(vectors.id) as ids, cast(group_concat(vector, '') as blob) as packed from ${wanted}`
        if (!page?.packed) return
        visit(page.ids, matrixOf(signedBytes(page.packed), dimensions))
        last = page.ids.at(-1) ?? last
      }
    }),
  )
