// From a webhook's payload to an event: https://docs.github.com/en/webhooks/webhook-events-and-payloads
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { counted } from "../../platform/mod.ts"
import type { NewEvent } from "./event.ts"

/** GitHub has some seventy kinds of payload, so a field of another shape is taken as absent. */
const loose = <A, I>(schema: Schema.Schema<A, I>) =>
  Schema.optional(Schema.NullOr(schema).annotations({ decodingFallback: () => Either.right(null) }))

const text = loose(Schema.String)
const texts = loose(Schema.Array(Schema.String))

const Thing = Schema.Struct({
  ...{ title: text, name: text, tag_name: text, body: text, html_url: text, state: text, conclusion: text },
  ...{ head_branch: text, head_sha: text, merge_commit_sha: text },
  ...{ updated_at: text, submitted_at: text, published_at: text, completed_at: text },
  number: loose(Schema.Int),
  merged: loose(Schema.Boolean),
  base: loose(Schema.Struct({ ref: text })),
  labels: loose(Schema.Array(Schema.Struct({ name: Schema.String }))),
})
const thing = loose(Thing)

const Commit = Schema.Struct({ message: Schema.String, added: texts, modified: texts, removed: texts })

export const Delivery = Schema.Struct({
  ...{ action: text, ref: text, after: text, compare: text },
  sender: loose(Schema.Struct({ login: text })),
  repository: loose(Schema.Struct({ full_name: text, html_url: text, pushed_at: loose(Schema.Number) })),
  commits: loose(Schema.Array(Commit)),
  ...{ pull_request: thing, issue: thing, discussion: thing, release: thing, milestone: thing },
  ...{ workflow_run: thing, workflow_job: thing, check_run: thing, deployment: thing },
  ...{ comment: thing, review: thing, deployment_status: thing },
})
export type Delivery = typeof Delivery.Type

export const eventOf = (event_id: string, name: string, delivery: Delivery, arrivedAt: string): NewEvent => {
  const { pull_request, issue, discussion, release, milestone, workflow_run, workflow_job, check_run } = delivery
  const subject =
    pull_request ??
    issue ??
    discussion ??
    release ??
    workflow_run ??
    workflow_job ??
    check_run ??
    delivery.deployment ??
    milestone
  const remark = delivery.comment ?? delivery.review ?? delivery.deployment_status
  const latest = remark ?? subject
  const commits = delivery.commits ?? []
  const ref = delivery.ref?.replace(/^refs\/(heads|tags)\//, "")
  const isMerge = name === "pull_request" && delivery.action === "closed" && pull_request?.merged === true
  // The action of a `repository_dispatch` is whatever its sender chose.
  const action = isMerge
    ? "merged"
    : delivery.action
        ?.slice(0, 100)
        .toLowerCase()
        .replace(/[^\w.-]/g, "_")
  const outcome = subject?.conclusion ?? remark?.state
  const title =
    name === "push"
      ? `${counted(commits.length, "commit")} to ${ref}`
      : (subject?.title ?? subject?.name ?? subject?.tag_name ?? ref)
  // A push has no time of its own, and its commits may be far older.
  const pushedAt = name === "push" && delivery.repository?.pushed_at ? delivery.repository.pushed_at * 1000 : undefined
  const time = pushedAt ?? latest?.updated_at ?? latest?.submitted_at ?? latest?.published_at ?? latest?.completed_at
  return {
    event_id,
    kind: action ? `${name}.${action}` : name,
    occurred_at: new Date(time ?? arrivedAt).toJSON() ?? arrivedAt,
    payload: {
      title: [title, outcome && `(${outcome})`].filter(Boolean).join(" "),
      body: latest?.body ?? commits.map(({ message }) => message).join("\n\n"),
      actor: delivery.sender?.login ?? null,
      repo: delivery.repository?.full_name ?? null,
      branch: subject?.base?.ref ?? subject?.head_branch ?? ref ?? null,
      number: subject?.number ?? null,
      sha: (isMerge ? subject?.merge_commit_sha : (subject?.head_sha ?? delivery.after)) ?? null,
      url: remark?.html_url ?? subject?.html_url ?? delivery.compare ?? delivery.repository?.html_url ?? null,
      labels: subject?.labels?.map((label) => label.name) ?? [],
      paths: [
        ...new Set(
          commits.flatMap(({ added, modified, removed }) => [added, modified, removed].flatMap((some) => some ?? [])),
        ),
      ],
    },
  }
}
