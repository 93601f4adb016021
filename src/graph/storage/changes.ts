// When what memory holds to be true has changed, and the claims that have ended.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import { unique } from "../../platform/mod.ts"
import { findAll, findColumn, jsonList, Num, query, Text } from "../../store/mod.ts"
import { firstValidAt } from "./counts.ts"
import { momentIn, readMemory } from "./reading.ts"
import { findClaims, lastIdAt, valuesOf } from "./revisions.ts"

interface Asked {
  /** Only the claims about these entities. With none, all. */
  readonly entities: ReadonlyArray<string>
  readonly as_of?: string
  /** The most ended claims to give. */
  readonly limit: number
}

/** Reading every claim of a large memory takes a second, so only its latest revisions are read, and a sample of the rest. */
const [LATEST, SAMPLED] = [5000, 400]

/** `times` are up to now, oldest first. `ended` are the claims that had ended by `as_of`, latest first. */
export const changesIn = ({ entities, as_of, limit }: Asked) =>
  readMemory({}, function* (present) {
    const { project, asOf: now } = present
    const { asOf } = yield* momentIn(project, { as_of })
    const older = Math.max(0, (yield* lastIdAt(present)) - LATEST)
    const sample = older > 0 ? Arr.makeBy(SAMPLED, (at) => Math.ceil(((at + 1) * older) / SAMPLED)) : []
    const [starts, ends] = yield* query((sql) => {
      const idsWhere = (condition: typeof recent) =>
        sql`select id from graph_claims where project_id = ${project} and ${condition}`
      const recent = sql`id > ${older}`
      const [some, more] =
        entities.length > 0
          ? [sql`subject_key in ${jsonList(sql, entities)}`, sql`object_key in ${jsonList(sql, entities)}`]
          : [recent, sql`id in (${sql.literal([0, ...sample].join())})`]
      const wanted = sql`project_id = ${project} and replaced_at is null and id in (${idsWhere(some)} union all ${idsWhere(more)})`
      return Effect.all([
        findColumn(Text)`select distinct valid_at from graph_claims where ${wanted}`,
        findAll({ id: Num, at: Text })`
          select id, invalid_at as at from graph_claims where ${wanted} and invalid_at <= ${now}
          order by invalid_at desc, id desc`,
      ])
    })
    const first = entities.length > 0 ? null : yield* firstValidAt(project)
    const ids = ends.flatMap(({ id, at }) => (at <= asOf ? id : []))
    const ended = valuesOf(yield* findClaims({ project, history: true }, { ids: ids.slice(0, limit) }))
    return {
      times: unique([first ?? [], starts, ends.map(({ at }) => at)].flat())
        .filter((time) => time <= now)
        .sort(),
      ended: ended.toSorted((a, b) => Order.string(b.invalid_at ?? "", a.invalid_at ?? "")),
      has_more: ids.length > limit,
    }
  })
