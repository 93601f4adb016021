// Jira Cloud's REST API v3 and Confluence Cloud's v2: https://developer.atlassian.com/cloud/

import * as Effect from "effect/Effect"
import * as Encoding from "effect/Encoding"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { HttpHeaders } from "../../platform/mod.ts"
import { Strings } from "../../platform/mod.ts"
import { type Account, Area, type Asking, type Tracker } from "./provider.ts"
import { type Api, allPages, ask, type Complaint, denied } from "./request.ts"

/** A site's URL from its name, its host, or the address of any of its pages. */
export const siteUrl = (typed: string): string => {
  const text = typed.trim().replace(/^[\w-]+$/, "$&.atlassian.net")
  const whole = text.includes("://") ? text : `https://${text}`
  if (!URL.canParse(whole)) return text
  const { origin, hostname, pathname } = new URL(whole)
  return hostname.endsWith(".atlassian.net") ? origin : origin + pathname.replace(/(\/wiki)?\/*$/, "")
}

const Failure = Schema.Struct({ message: Schema.optional(Schema.String), errorMessages: Schema.optional(Strings) })
const errorIn = Schema.decodeOption(Schema.parseJson(Failure))

/** Given a bad token, Jira answers as it would to a stranger, with an empty list, and says so only in a header. */
const complaintIn = (text: string, headers: HttpHeaders): Complaint => {
  const error = Option.getOrUndefined(errorIn(text))
  const isStranger = /FAILED|DENIED/.test(headers["x-seraph-loginreason"] ?? "")
  return {
    message: error?.message ?? error?.errorMessages?.[0],
    status: isStranger ? 401 : undefined,
    resetsAt: Date.parse(headers["x-ratelimit-reset"] ?? ""),
  }
}

const apiOf = (provider: Tracker, account: Account): Api => ({
  provider,
  account,
  authorization: `Basic ${Encoding.encodeBase64(`${account.email}:${Redacted.value(account.token)}`)}`,
  complaintIn,
})

const Absent = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
const Person = Schema.Struct({ displayName: Schema.String })
const utc = (time: string | null | undefined): string | null => (time ? new Date(time).toJSON() : null)

const Projects = Schema.Struct({ values: Schema.Array(Area), isLast: Schema.Boolean })

const Issue = Schema.Struct({
  key: Schema.String,
  fields: Schema.Struct({
    summary: Schema.String,
    updated: Absent(Schema.String),
    status: Absent(Schema.Struct({ name: Schema.String })),
    assignee: Absent(Person),
  }),
})
const Issues = Schema.Struct({ issues: Schema.Array(Issue), nextPageToken: Absent(Schema.String) })
const ServerInfo = Schema.Struct({ baseUrl: Schema.String })

const askJira = <A, I>(account: Account, schema: Schema.Schema<A, I>, path: string, body?: unknown) =>
  ask(apiOf(jira, account), schema, `/rest/api/3/${path}`, body)

/** The address of a site's pages, which is not the account's if that names the gateway itself. */
const jiraSite = (account: Account): Asking<string> =>
  /\/ex\/jira\/[^/]+$/.test(account.url)
    ? Effect.map(askJira(account, ServerInfo, "serverInfo"), ({ baseUrl }) => baseUrl)
    : Effect.succeed(account.url)

export const jira: Tracker = {
  name: "jira",
  title: "Jira",
  areaNoun: "project",
  entryNoun: "issue",
  tokenVariable: "JIRA_API_TOKEN",
  place: { urlVariable: "JIRA_URL", emailVariable: "JIRA_EMAIL" },
  scopes: ["read:jira-user", "read:jira-work"],
  userOf: (account) => Effect.map(askJira(account, Person, "myself"), ({ displayName }) => displayName),
  areas: (account) =>
    allPages((start = "0") =>
      Effect.map(
        askJira(account, Projects, `project/search?maxResults=100&startAt=${start}`),
        ({ values, isLast }) => ({
          items: values,
          next: isLast || values.length === 0 ? null : String(Number(start) + values.length),
        }),
      ),
    ),
  entries: Effect.fnUntraced(function* (account, area, limit) {
    const site = yield* jiraSite(account)
    const search = {
      jql: `project = ${JSON.stringify(area.key)} ORDER BY updated DESC`,
      fields: ["summary", "status", "assignee", "updated"],
      maxResults: limit,
    }
    const pageAt = (nextPageToken?: string) =>
      Effect.map(askJira(account, Issues, "search/jql", { ...search, nextPageToken }), (page) => ({
        items: page.issues,
        next: page.nextPageToken,
      }))
    return (yield* allPages(pageAt, limit)).map(({ key, fields }) => ({
      key,
      title: fields.summary,
      state: fields.status?.name ?? null,
      assignee: fields.assignee?.displayName ?? null,
      updated_at: utc(fields.updated),
      url: `${site}/browse/${key}`,
    }))
  }),
}

const WikiUser = Schema.Struct({ type: Schema.String, ...Person.fields })
const WikiPage = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  status: Schema.String,
  version: Absent(Schema.Struct({ createdAt: Schema.String })),
  _links: Schema.Struct({ webui: Schema.String }),
})

/** Only the cursor is taken from the link to the next page, so no answer can send the token elsewhere. */
const wikiList = <A, I>(account: Account, item: Schema.Schema<A, I>, path: string, enough?: number) => {
  const Listing = Schema.Struct({
    results: Schema.Array(item),
    _links: Absent(Schema.Struct({ next: Absent(Schema.String), base: Absent(Schema.String) })),
  })
  const pageAt = (cursor?: string) =>
    Effect.map(
      ask(apiOf(confluence, account), Listing, `/wiki/api/v2/${path}${cursor ? `&cursor=${cursor}` : ""}`),
      ({ results, _links }) => ({
        items: results.map((each) => ({ item: each, base: _links?.base ?? `${account.url}/wiki` })),
        next: _links?.next?.match(/[?&]cursor=([^&#]+)/)?.[1],
      }),
    )
  return allPages(pageAt, enough)
}

export const confluence: Tracker = {
  name: "confluence",
  title: "Confluence",
  areaNoun: "space",
  entryNoun: "page",
  tokenVariable: "CONFLUENCE_API_TOKEN",
  place: { urlVariable: "CONFLUENCE_URL", emailVariable: "CONFLUENCE_EMAIL" },
  scopes: ["read:content-details:confluence", "read:space:confluence", "read:page:confluence"],
  userOf: (account) =>
    Effect.flatMap(ask(apiOf(confluence, account), WikiUser, "/wiki/rest/api/user/current"), ({ type, displayName }) =>
      type === "anonymous" ? denied(confluence, "Confluence does not accept the token") : Effect.succeed(displayName),
    ),
  // A site that is open to the public takes a bad token for a visitor, and would list only what visitors see.
  areas: (account) =>
    Effect.zipRight(
      confluence.userOf(account),
      Effect.map(wikiList(account, Area, "spaces?limit=250"), (spaces) => spaces.map(({ item }) => item)),
    ),
  entries: Effect.fnUntraced(function* (account, { id }, limit) {
    const path = `spaces/${encodeURIComponent(id)}/pages?sort=-modified-date&limit=${limit}`
    return (yield* wikiList(account, WikiPage, path, limit)).map(({ item: page, base }) => ({
      key: page.id,
      title: page.title,
      state: page.status,
      assignee: null,
      updated_at: utc(page.version?.createdAt),
      url: base + page._links.webui,
    }))
  }),
}
