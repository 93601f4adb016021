import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { findAll, json, Num, type Query, query, type RowOf, TextOrNull, upsert } from "../../store/mod.ts"
import { isOpen, Plan } from "../rules/mutation/plan.ts"

const StoredPlan = {
  plan: json(Plan),
  /** The latest revision id when it was proposed. */
  basis: Num,
  /** The batch as it was sent. It is kept only while the plan can still be committed. */
  batch: Schema.NullOr(json(Schema.Unknown)),
  /** Marks a chunk of a bulk load, so that a rerun skips it. */
  digest: TextOrNull,
}
export type StoredPlan = RowOf<typeof StoredPlan>

export const savePlan = (project: string, { plan, basis, batch, digest }: StoredPlan): Query<void> =>
  upsert("graph_plans", "project_id, id", {
    project_id: project,
    id: plan.plan_id,
    status: plan.status,
    digest,
    mutation_id: plan.mutation_id,
    changed_at: plan.committed_at ?? plan.created_at,
    basis,
    batch: isOpen(plan) ? JSON.stringify(batch) : null,
    body: JSON.stringify(plan),
  })

/** A project's plans that meet a condition, newest first. */
export const findPlans = (
  project: string,
  condition: (sql: SqlClient) => Fragment,
  limit = 2 ** 31 - 1,
): Query<ReadonlyArray<StoredPlan>> =>
  query(
    (sql) => findAll(StoredPlan)`
      select body as plan, basis, batch, digest from graph_plans where project_id = ${project} and ${condition(sql)}
      order by changed_at desc, basis desc limit ${limit}`,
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
