import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import { type Query, query } from "../../store/mod.ts"
import { isOpen, type Plan } from "../rules/mutation/plan.ts"

export interface StoredPlan {
  readonly plan: Plan
  /** The latest revision id when it was proposed. */
  readonly basis: number
  /** The batch as it was sent. It is kept only while the plan can still be committed. */
  readonly batch: unknown
  /** Marks a chunk of a bulk load, so that a rerun skips it. */
  readonly digest: string | null
}

export const savePlan = (project: string, { plan, basis, batch, digest }: StoredPlan): Query<void> =>
  query((sql) => {
    const row = {
      status: plan.status,
      digest,
      mutation_id: plan.mutation_id,
      changed_at: plan.committed_at ?? plan.created_at,
      basis,
      batch: isOpen(plan) ? JSON.stringify(batch) : null,
      body: JSON.stringify(plan),
    }
    return sql`insert into graph_plans ${sql.insert({ project_id: project, id: plan.plan_id, ...row })}
      on conflict (project_id, id) do update set ${sql.update(row)}`
  })

/** A project's plans that meet a condition, newest first. */
export const findPlans = (
  project: string,
  condition: (sql: SqlClient) => Fragment,
  limit = 2 ** 31 - 1,
): Query<ReadonlyArray<StoredPlan>> =>
  query(
    (sql) => sql<{ body: string; basis: number; batch: string | null; digest: string | null }>`
      select body, basis, batch, digest from graph_plans where project_id = ${project} and ${condition(sql)}
      order by changed_at desc, basis desc limit ${limit}`,
  ).pipe(
    Effect.map((rows) =>
      rows.map(({ body, basis, batch, digest }) => ({
        plan: JSON.parse(body),
        basis,
        batch: JSON.parse(batch ?? "null"),
        digest,
      })),
    ),
  )

export const findPlan = (
  project: string,
  column: "id" | "mutation_id" | "digest",
  value: string,
): Query<StoredPlan | undefined> =>
  Effect.map(
    findPlans(project, (sql) => sql`${sql(column)} = ${value}`, 1),
    ([found]) => found,
  )
