// An embedder's vectors, one for each current claim. A row goes with its revision, so forgetting erases it too.

import { Bytes, findAll, Num, type Query, query, type RowOf, Text } from "../../store/mod.ts"
import { ClaimBody } from "./bodies.ts"

const Unembedded = { id: Num, body: Text, claim: ClaimBody }
export type Unembedded = RowOf<typeof Unembedded>

/** The newest claims that have no vector of this model. */
export const unembeddedClaims = (project: string, model: string, limit: number): Query<ReadonlyArray<Unembedded>> =>
  findAll(Unembedded)`select id, body, body as claim from graph_claims as claim
      where project_id = ${project} and replaced_at is null and not exists (
        select 1 from graph_vectors where project_id = claim.project_id and id = claim.id and model = ${model}
      ) order by id desc limit ${limit}`

/** Keeps a vector only if its claim still reads as it did when it was sent: it may have been erased since. */
export const saveVector = (
  project: string,
  model: string,
  { id, body, claim }: Unembedded,
  vector: Int8Array,
): Query<void> =>
  query(
    (sql) => sql`insert into graph_vectors (project_id, id, claim_key, model, vector)
      select project_id, id, ${claim.claim_key}, ${model}, ${new Uint8Array(vector.buffer)} from graph_claims
      where project_id = ${project} and id = ${id} and body = ${body}
      on conflict (project_id, id) do update set model = excluded.model, vector = excluded.vector`,
  )

export const loadVectors = (project: string, model: string) => findAll({ claim_key: Text, vector: Bytes })`
    select claim_key, vector from graph_vectors join graph_claims using (project_id, id)
      where project_id = ${project} and model = ${model} and replaced_at is null`

/** Drops the vectors of a model that had this name and another size. */
export const dropOtherSizes = (project: string, dimensions: number): Query<void> =>
  query((sql) => sql`delete from graph_vectors where project_id = ${project} and length(vector) <> ${dimensions}`)
