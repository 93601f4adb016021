// Linear's GraphQL API: https://linear.app/developers/graphql

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { HttpHeaders } from "../../platform/mod.ts"
import { linearApiUrl } from "../settings.ts"
import { type Account, Area, type Tracker } from "./provider.ts"
import { allPages, ask, type Complaint } from "./request.ts"

const Failure = Schema.Struct({
  message: Schema.String,
  extensions: Schema.optional(Schema.Struct({ code: Schema.optional(Schema.String) })),
})
const errorsIn = Schema.decodeOption(Schema.parseJson(Schema.Struct({ errors: Schema.NonEmptyArray(Failure) })))

const STATUSES: Readonly<Record<string, number>> = {
  AUTHENTICATION_ERROR: 401,
  FORBIDDEN: 403,
  RATELIMITED: 429,
  INTERNAL_SERVER_ERROR: 500,
}

const LIMITS = ["requests", "endpoint-requests", "complexity"]

/** When the limits that are spent end. A query can also cost more than is left, and then any of them may be the one. */
const resetIn = (headers: HttpHeaders): number => {
  const spent = LIMITS.filter((limit) => headers[`x-ratelimit-${limit}-remaining`] === "0")
  const resets = (spent.length > 0 ? spent : LIMITS).map((limit) => Number(headers[`x-ratelimit-${limit}-reset`]))
  return Math.max(...resets.filter((reset) => reset > 0))
}

/** Linear sends errors under 200 or 400, whatever their cause. */
const complaintIn = (text: string, headers: HttpHeaders): Complaint => {
  const error = Option.getOrUndefined(errorsIn(text))?.errors[0]
  const status = error && (STATUSES[error.extensions?.code ?? ""] ?? 400)
  return { message: error?.message, status, resetsAt: resetIn(headers) }
}

const graphql = <A, I>(account: Account, data: Schema.Schema<A, I>, query: string, variables = {}) => {
  const token = Redacted.value(account.token)
  // A personal key goes as it is, and only an OAuth token as a bearer.
  const authorization = token.startsWith("lin_oauth_") ? `Bearer ${token}` : token
  const api = { provider: linear, account, authorization, complaintIn }
  return Effect.map(ask(api, Schema.Struct({ data }), "", { query, variables }), (answer) => answer.data)
}

const Named = Schema.Struct({ name: Schema.String })

const Teams = Schema.Struct({
  teams: Schema.Struct({
    nodes: Schema.Array(Area),
    pageInfo: Schema.Struct({ hasNextPage: Schema.Boolean, endCursor: Schema.NullishOr(Schema.String) }),
  }),
})

const Issue = Schema.Struct({
  identifier: Schema.String,
  title: Schema.String,
  url: Schema.String,
  updatedAt: Schema.String,
  state: Named,
  assignee: Schema.NullOr(Named),
})

const Issues = Schema.Struct({ team: Schema.Struct({ issues: Schema.Struct({ nodes: Schema.Array(Issue) }) }) })

const TEAMS = `query ($after: String) {
  teams(first: 100, after: $after) { nodes { id key name } pageInfo { hasNextPage endCursor } } }`

const ISSUES = `query ($id: String!, $first: Int) {
  team(id: $id) { issues(first: $first, orderBy: updatedAt) {
    nodes { identifier title url updatedAt state { name } assignee { name } } } } }`

export const linear: Tracker = {
  name: "linear",
  title: "Linear",
  areaNoun: "team",
  entryNoun: "issue",
  tokenVariable: "LINEAR_API_KEY",
  place: { setting: linearApiUrl },
  userOf: (account) =>
    Effect.map(graphql(account, Schema.Struct({ viewer: Named }), "{ viewer { name } }"), ({ viewer }) => viewer.name),
  areas: (account) =>
    allPages((after) =>
      Effect.map(graphql(account, Teams, TEAMS, { after }), ({ teams: { nodes, pageInfo } }) => ({
        items: nodes,
        next: pageInfo.hasNextPage ? pageInfo.endCursor : null,
      })),
    ),
  entries: (account, { id }, first) =>
    Effect.map(graphql(account, Issues, ISSUES, { id, first }), ({ team }) =>
      team.issues.nodes.map(({ identifier, title, url, updatedAt, state, assignee }) => ({
        key: identifier,
        title,
        state: state.name,
        assignee: assignee?.name ?? null,
        updated_at: updatedAt,
        url,
      })),
    ),
}
