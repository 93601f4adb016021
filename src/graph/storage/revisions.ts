// Reading entities and claims. Every statement names its project.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { fnv1a, unique } from "../../platform/mod.ts"
import { findAll, findColumn, findNumber, Num, type Query, query, Text, TextOrNull } from "../../store/mod.ts"
import { signatureHash } from "../rules/keys.ts"
import type { Claim, Entity, Revision } from "../rules/model.ts"
import type { Predicate } from "../rules/ontology.ts"
import { ClaimBody, EntityBody } from "./bodies.ts"
import { loadHead } from "./heads.ts"
import { allOf, isAmong, mentions } from "./sql.ts"

/** Where a read stands: in one project, on both axes of time. */
export interface Vantage {
  readonly project: string
  /** Sees the claims that were true at this time. Without it, ended claims too. */
  readonly asOf?: string
  /** Sees what had been recorded by this time. Without it, the latest. */
  readonly knownAt?: string
  /** Some revisions are dated after `asOf`, which is the present, so a clock was wrong. Each is read at its own date. */
  readonly hasLaterWrites?: boolean
  /** Sees each entity's text as it was at this time, or its first text if it had none yet. */
  readonly wordedAt?: string
  /** Sees replaced revisions too. */
  readonly history?: boolean
}

/** A vantage on what is true at one time. */
export type Moment = Vantage & { readonly asOf: string }

const known = (sql: SqlClient, { project, knownAt, history }: Vantage): Fragment => {
  if (history) return sql`project_id = ${project}`
  return knownAt === undefined
    ? sql`project_id = ${project} and replaced_at is null`
    : sql`project_id = ${project} and recorded_at <= ${knownAt} and (replaced_at is null or replaced_at > ${knownAt})`
}

/** The claim was true at the vantage's time. */
export const holds = (sql: SqlClient, { asOf, hasLaterWrites }: Moment, validAt = "valid_at"): Fragment => {
  const at = hasLaterWrites ? sql`(case when recorded_at > ${asOf} then recorded_at else ${asOf} end)` : sql`${asOf}`
  return sql`${sql.literal(validAt)} <= ${at} and (invalid_at is null or invalid_at > ${at})`
}

/** Of each entity that a vantage knows, the revision that has the text of a time. */
const worded = (sql: SqlClient, { project, knownAt = "9999" }: Vantage, at: string): Fragment =>
  sql`project_id = ${project} and id = (
    select coalesce(max(case when other.recorded_at <= ${at} then other.id end), min(other.id)) from graph_entities other
    where other.project_id = ${project} and other.key = graph_entities.key and other.recorded_at <= ${knownAt})`

/** The latest revision id that a vantage sees. */
export const lastIdAt = ({ project, knownAt }: Vantage): Query<number> =>
  knownAt === undefined
    ? Effect.map(loadHead(project), ({ last_id }) => last_id)
    : query((sql) => {
        const latest = (table: string) => sql`coalesce((select id from ${sql(table)}
          where project_id = ${project} and recorded_at <= ${knownAt} order by id desc limit 1), 0)`
        return findColumn(Num)`select ${latest("graph_claims")} union all select ${latest("graph_entities")}`
      }).pipe(Effect.map((ids) => Math.max(...ids)))

/** Stored times: the first is included, the second not. */
export interface Period {
  readonly since?: string
  readonly until?: string
}

const recordedIn = (sql: SqlClient, { since = "0", until = "9999" }: Period): Fragment =>
  sql`recorded_at >= ${since} and recorded_at < ${until}`

/** Each is spelled as its index is, or that would not be used. */
const MARKS = {
  hard: `predicate = 'POLICY_APPLIES_TO' and lower(body) like '%"strength":"hard"%'`,
  waiting: `body like '%"unreviewed":true%'`,
  accepted: `body not like '%"unreviewed":true%'`,
  acceptedDecision: `predicate = 'DECIDED' and body not like '%"unreviewed":true%'`,
}

/** Conditions on claims, all of which must hold. Its period bounds `valid_at`. */
export interface ClaimFilter extends Period {
  readonly ids?: ReadonlyArray<number>
  readonly keys?: ReadonlyArray<string>
  readonly subjects?: ReadonlyArray<string>
  readonly objects?: ReadonlyArray<string>
  readonly signatures?: ReadonlyArray<string>
  readonly paths?: ReadonlyArray<string>
  readonly predicates?: ReadonlyArray<Predicate>
  readonly subgraph?: string
  readonly recorded?: Period
  /** Only rules that are tied to no path. */
  readonly isStandingRule?: true
  /** Only claims whose text has this mark. It narrows a scan; the caller checks the decoded rows. */
  readonly marked?: keyof typeof MARKS
  /** Leaves out what is placed in a service that has none of these keys. */
  readonly ownService?: ReadonlyArray<string>
  /** The claim holds one of these texts somewhere. */
  readonly mentioning?: ReadonlyArray<string>
}

const notInAnotherService = (sql: SqlClient, keys: ReadonlyArray<string>): Fragment =>
  sql`(substr(object_key, 1, 8) <> 'service:' or substr(subject_key, 1, 8) = 'service:'
    or ${isAmong(sql, "object_key", keys)})`

const claimConditions = (sql: SqlClient, vantage: Vantage, filter: ClaimFilter): Fragment => {
  const { ids, keys, subjects, objects, signatures, paths, predicates, subgraph, since, until, mentioning } = filter
  const isNarrow = Boolean(ids ?? keys ?? subjects ?? objects ?? signatures ?? paths)
  // With no statistics SQLite would rather walk a whole predicate than look up a few keys. An expression has no index.
  const predicate = isNarrow && !subjects && !objects ? "predicate || ''" : "predicate"
  const start = isNarrow ? "valid_at || ''" : "valid_at"
  const validAt = sql.literal(start)
  const { asOf } = vantage
  return allOf(sql, [
    known(sql, vantage),
    asOf !== undefined && holds(sql, { ...vantage, asOf }, start),
    ids && isAmong(sql, "id", ids),
    keys && isAmong(sql, "key_number", keys.map(fnv1a)),
    subjects && isAmong(sql, "subject_key", subjects),
    objects && isAmong(sql, "object_key", objects),
    signatures && isAmong(sql, "signature", signatures.map(signatureHash)),
    paths && isAmong(sql, "path", paths),
    // One predicate's index gives its claims in order, with no sort.
    predicates &&
      !filter.isStandingRule &&
      filter.marked !== "hard" &&
      filter.marked !== "acceptedDecision" &&
      (predicates.length === 1
        ? sql`${sql.literal(predicate)} = ${predicates[0] ?? ""}`
        : isAmong(sql, predicate, predicates)),
    // Spelled as its index is, or that would not be used.
    filter.isStandingRule && sql`path is null and predicate = 'POLICY_APPLIES_TO'`,
    filter.marked && sql`${sql.literal(MARKS[filter.marked])}`,
    subgraph !== undefined && sql`subgraph = ${subgraph}`,
    since !== undefined && sql`${validAt} >= ${since}`,
    until !== undefined && sql`${validAt} < ${until}`,
    filter.recorded && recordedIn(sql, filter.recorded),
    filter.ownService && notInAnotherService(sql, filter.ownService),
    mentioning && sql.or(mentioning.slice(0, 20).map((text) => mentions(sql, "body", text))),
  ])
}

interface Page {
  readonly limit?: number
  readonly offset?: number
  /** `newest`: by when it became true. `latest`: by when it was recorded. Default: as recorded, oldest first. */
  readonly order?: "newest" | "latest"
}

export type Found<A> = Query<ReadonlyArray<Revision<A>>>

const findRevisions = <A>(value: Schema.Schema<A, string>) =>
  findAll({ id: Num, recorded_at: Text, replaced_at: TextOrNull, value })

export const valuesOf = <A>(revisions: ReadonlyArray<Revision<A>>): ReadonlyArray<A> =>
  revisions.map(({ value }) => value)

const paged = (sql: SqlClient, { limit = 2 ** 31 - 1, offset = 0, order }: Page, id = "id + 0"): Fragment => {
  // `id + 0`, or SQLite would scan the primary key to save itself a sort, even where an index is better.
  const by = order === "newest" ? `valid_at desc, ${id} desc` : order === "latest" ? `${id} desc` : id
  return sql`order by ${sql.literal(by)} limit ${limit} offset ${offset}`
}

const isVoid = (filter: ClaimFilter | EntityFilter) =>
  Object.values(filter).some((list) => Array.isArray(list) && list.length === 0)

const withKeyAmong = (keys: ReadonlyArray<string> | undefined) => (found: ReadonlyArray<Revision<Claim>>) => {
  const wanted = new Set(keys)
  return keys ? found.filter(({ value }) => wanted.has(value.claim_key)) : found
}

export const findClaims = (vantage: Vantage, filter: ClaimFilter, page: Page = {}): Found<Claim> =>
  isVoid(filter)
    ? Effect.succeed([])
    : query(
        (sql) => findRevisions(ClaimBody)`select id, recorded_at, replaced_at, body as value from graph_claims
          where ${claimConditions(sql, vantage, filter)} ${paged(sql, page)}`,
      ).pipe(Effect.map(withKeyAmong(filter.keys)))

/** How many entities the claims that match are about. */
export const countSubjects = (vantage: Vantage, filter: ClaimFilter): Query<number> =>
  query(
    (sql) => findNumber`select count(distinct subject_key) from graph_claims
      where ${claimConditions(sql, vantage, filter)}`,
  )

const idsIfAtMost = (most: number) => (ids: ReadonlyArray<number>) => (ids.length > most ? undefined : ids)

/** The ids of all claims that match, or nothing if there are more than `most`. */
export const claimIdsIfFew = (
  vantage: Vantage,
  filter: ClaimFilter,
  most: number,
): Query<ReadonlyArray<number> | undefined> =>
  query(
    (sql) =>
      findColumn(Num)`select id from graph_claims where ${claimConditions(sql, vantage, filter)} limit ${most + 1}`,
  ).pipe(Effect.map(idsIfAtMost(most)))

/** Keys are compared byte by byte on every database, and `;` follows `:`. */
const isService = (sql: SqlClient, column: string): Fragment =>
  sql`${sql.literal(column)} >= 'service:' and ${sql.literal(column)} < 'service;'`

export const serviceKeysIn = (project: string): Query<ReadonlyArray<string>> =>
  query(
    (sql) =>
      findColumn(Text)`select distinct key from graph_entities
    where project_id = ${project} and ${isService(sql, "key")}`,
  )

/** The ids of all revisions that `ownService` lets through, or nothing if there are more than `most`. It reads only indexes. */
export const ownServiceIdsIfFew = (
  project: string,
  keys: ReadonlyArray<string>,
  most: number,
): Query<ReadonlyArray<number> | undefined> =>
  query((sql) => {
    const where = (condition: Fragment) =>
      sql`select id from graph_claims where project_id = ${project} and ${condition}`
    return findColumn(Num)`${where(isAmong(sql, "object_key", keys))} union all ${where(isService(sql, "subject_key"))}
      union all ${where(sql`object_key < 'service:'`)} union all ${where(sql`object_key >= 'service;'`)}
      limit ${most + 1}`
  }).pipe(Effect.map(idsIfAtMost(most)))

export const distinctRevisions = <A>(revisions: ReadonlyArray<Revision<A>>): ReadonlyArray<Revision<A>> => [
  ...new Map(revisions.map((revision) => [revision.id, revision])).values(),
]

/** The claims that have one of these entities at either end. A page applies to each end. */
export const claimsAround = (
  vantage: Vantage,
  keys: ReadonlyArray<string>,
  filter: ClaimFilter = {},
  page: Page = {},
): Found<Claim> =>
  Effect.zipWith(
    findClaims(vantage, { ...filter, subjects: keys }, page),
    findClaims(vantage, { ...filter, objects: keys }, page),
    (outgoing, incoming) => distinctRevisions([...outgoing, ...incoming]),
  )

interface EntityFilter {
  readonly ids?: ReadonlyArray<number>
  readonly keys?: ReadonlyArray<string>
  readonly type?: string
  readonly mentioning?: string
  readonly recorded?: Period
}

const entityRevisions = (vantage: Vantage, filter: EntityFilter, page: Page = {}): Found<Entity> =>
  isVoid(filter)
    ? Effect.succeed([])
    : query((sql) => {
        const conditions = [
          vantage.wordedAt === undefined ? known(sql, vantage) : worded(sql, vantage, vantage.wordedAt),
          filter.ids && isAmong(sql, "id", filter.ids),
          filter.keys && isAmong(sql, "key", filter.keys),
          filter.type !== undefined && sql`type = ${filter.type}`,
          filter.recorded && recordedIn(sql, filter.recorded),
          filter.mentioning !== undefined && mentions(sql, "body", filter.mentioning),
        ]
        return findRevisions(EntityBody)`select id, recorded_at, replaced_at, body as value from graph_entities
          where ${allOf(sql, conditions)} ${paged(sql, page, (filter.ids ?? filter.keys) ? "id + 0" : "id")}`
      })

export const findEntities = (vantage: Vantage, filter: EntityFilter, page: Page = {}): Found<Entity> =>
  vantage.wordedAt === undefined || vantage.history
    ? entityRevisions({ ...vantage, wordedAt: undefined }, filter, page)
    : Effect.gen(function* () {
        const found = yield* entityRevisions(vantage, filter, page)
        const keys = found.map(({ value }) => value.key)
        const latest = valuesOf(yield* entityRevisions({ ...vantage, wordedAt: undefined }, { keys }))
        // A merge moved the claims of all times, and an ending has a date of its own.
        const fates = new Map(latest.map(({ key, merged_into, invalid_at }) => [key, { merged_into, invalid_at }]))
        return found.map((revision) => ({
          ...revision,
          value: { ...revision.value, ...fates.get(revision.value.key) },
        }))
      })

type EntityRevisions = ReadonlyMap<string, Revision<Entity>>

export const entitiesIn = (revisions: EntityRevisions): ReadonlyMap<string, Entity> =>
  new Map(Array.from(revisions, ([key, { value }]) => [key, value]))

/** These entities, and those that they were merged into, by key. */
export const loadEntities = Effect.fnUntraced(function* (
  vantage: Vantage,
  keys: Iterable<string>,
): Effect.fn.Return<EntityRevisions, SqlError, SqlClient> {
  const loaded = new Map<string, Revision<Entity>>()
  for (let wanted = unique(keys); wanted.length > 0; ) {
    const found = yield* findEntities(vantage, { keys: wanted })
    for (const revision of found) loaded.set(revision.value.key, revision)
    wanted = found.flatMap(({ value: { merged_into } }) => (merged_into && !loaded.has(merged_into) ? merged_into : []))
  }
  return loaded
})

export const entitiesByKey = (vantage: Vantage, keys: Iterable<string>) =>
  Effect.map(loadEntities(vantage, keys), entitiesIn)

export interface Revisions {
  readonly entities: ReadonlyArray<Revision<Entity>>
  readonly claims: ReadonlyArray<Revision<Claim>>
}

/** The revisions that match, replaced ones too. */
export const loadHistory = (project: string, entities: EntityFilter = {}, claims: ClaimFilter = {}): Query<Revisions> =>
  Effect.all({
    entities: findEntities({ project, history: true }, entities),
    claims: findClaims({ project, history: true }, claims),
  })
