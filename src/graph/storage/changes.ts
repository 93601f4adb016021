// When what memory holds to be true has changed, and the claims that have ended.
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import { unique } from "../../platform/mod.ts"
import { findAll, findColumn, jsonList, Num, query, Text } from "../../store/mod.ts"
import { momentIn, readMemory } from "./reading.ts"
import { findClaims, valuesOf } from "./revisions.ts"

interface Asked {
  /** Only the claims about these entities. With none, all. */
  readonly entities: ReadonlyArray<string>
  readonly as_of?: string
  /** The most ended claims to give. */
  readonly limit: number
}

/** `times` are all those up to now, oldest first. `ended` are the claims that had ended by `as_of`, latest first. */
export const changesIn = ({ entities, as_of, limit }: Asked) =>
  readMemory({}, function* ({ project, asOf: now }) {
    const { asOf } = yield* momentIn(project, { as_of })
    const current = query((sql) => {
      const own = sql`project_id = ${project} and replaced_at is null`
      const touching = (end: string) =>
        sql`select id from graph_claims where project_id = ${project} and ${sql(end)} in ${jsonList(sql, entities)}`
      const about = sql`${own} and id in (${touching("subject_key")} union all ${touching("object_key")})`
      const where = entities.length > 0 ? about : own
      return Effect.all([
        findColumn(Text)`select valid_at from graph_claims where ${where} and valid_at <= ${now}`,
        findAll({ id: Num, at: Text })`
          select id, invalid_at as at from graph_claims where ${where} and invalid_at <= ${now}
          order by invalid_at desc, id desc`,
      ])
    })
    const [starts, ends] = yield* current
    const ids = ends.flatMap(({ id, at }) => (at <= asOf ? id : []))
    const ended = valuesOf(yield* findClaims({ project, history: true }, { ids: ids.slice(0, limit) }))
    return {
      times: unique([...starts, ...ends.map(({ at }) => at)]).toSorted(),
      ended: ended.toSorted((a, b) => Order.string(b.invalid_at ?? "", a.invalid_at ?? "")),
      ended_total: ids.length,
    }
  })
