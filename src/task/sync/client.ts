import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { callHttp, type HttpAnswer, type HttpCall, isoTime, REDACTED, StringOrNull } from "../../platform/mod.ts"
import { GitHubDenied, GitHubRejected, GitHubUnavailable, IssueNotFound } from "../errors.ts"
import type { IssueFields } from "../rules/task.ts"
import {
  bindingOf,
  GitHubRepository,
  type Issue,
  type IssueRef,
  type Issues,
  isRepo,
  PauseBetweenWrites,
  type Viewer,
} from "./github.ts"

const TextOrAbsent = Schema.optional(StringOrNull)

const IssueJson = Schema.Struct({
  number: Schema.Int,
  repository_url: TextOrAbsent,
  html_url: TextOrAbsent,
  title: Schema.String,
  body: TextOrAbsent,
  state: Schema.String,
  state_reason: TextOrAbsent,
  labels: Schema.optional(Schema.Array(Schema.Union(Schema.String, Schema.Struct({ name: Schema.String })))),
  comments: Schema.optional(Schema.Int),
  pull_request: Schema.optional(Schema.Unknown),
})

const CommentJson = Schema.Struct({
  id: Schema.Number,
  body: TextOrAbsent,
  user: Schema.optional(Schema.NullOr(Schema.Struct({ login: Schema.String }))),
})

const ErrorJson = Schema.parseJson(Schema.Struct({ message: Schema.String, errors: Schema.optional(Schema.Unknown) }))

/** Where an issue is now. GitHub redirects from where it was, and ignores the letter case of names. */
const repoOf = (asked: string, { repository_url, html_url }: typeof IssueJson.Type): string => {
  const named =
    /\/repos\/([^/]+\/[^/]+)$/.exec(repository_url ?? "") ?? /([^/]+\/[^/]+)\/issues\/\d+$/.exec(html_url ?? "")
  const repo = named?.[1] ?? asked
  return isRepo(repo) && repo.toLowerCase() !== asked.toLowerCase() ? repo : asked
}

const issueOf = (asked: string, json: typeof IssueJson.Type): Issue => ({
  repo: repoOf(asked, json),
  number: json.number,
  title: json.title,
  body: json.body ?? "",
  labels: (json.labels ?? []).map((label) => (typeof label === "string" ? label : label.name)),
  state:
    json.state === "open"
      ? "open"
      : ["not_planned", "duplicate"].includes(json.state_reason ?? "")
        ? "cancelled"
        : "done",
  comments: json.comments ?? 1,
})

const STATES = {
  open: { state: "open" },
  done: { state: "closed", state_reason: "completed" },
  cancelled: { state: "closed", state_reason: "not_planned" },
}

const refusalOf = (what: string, { status, headers }: HttpAnswer, body: string) => {
  const said = Option.getOrUndefined(Schema.decodeUnknownOption(ErrorJson)(body))
  const message = `GitHub answered ${status} for ${what}${said ? `: ${said.message}` : ""}`
  const isSpent = headers["x-ratelimit-remaining"] === "0"
  if (
    status === 429 ||
    (status === 403 && (isSpent || "retry-after" in headers || /rate limit|abuse detection/i.test(message)))
  ) {
    const reset = Number(headers["x-ratelimit-reset"]) * 1000
    const when = headers["retry-after"]
      ? `in ${headers["retry-after"]} seconds`
      : isSpent && reset > 0
        ? `after ${isoTime(reset)}`
        : "in a minute"
    return new GitHubUnavailable({
      message: `GitHub's rate limit is reached; nothing is lost, so try again ${when}`,
    })
  }
  const hint = command`github login --help`
  if (status === 401) return new GitHubDenied({ message: `${message}; the token is wrong or has expired`, hint })
  if (status === 403)
    return new GitHubDenied({ message: `${message}; the token may not do that there`, hint, detail: { status } })
  if (status === 404 || status === 410)
    return new IssueNotFound({ message: `${message}; it is gone, or the token may not see it` })
  if (status >= 500) return new GitHubUnavailable({ message: `${message}; try again later` })
  return new GitHubRejected({ message: said?.errors ? `${message} ${JSON.stringify(said.errors)}` : message })
}

/** GitHub's REST API. Requests go one at a time, as its documentation asks. */
export const makeClient = (api: string, token: string): Issues & Viewer => {
  const { origin } = new URL(api)
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/vnd.github+json",
    "content-type": "application/json",
    "x-github-api-version": "2022-11-28",
    "user-agent": "orlop",
  }
  const unavailable = (why: string) => new GitHubUnavailable({ message: `${origin} ${why}; try again later` })

  const send = <A, I>(what: string, schema: Schema.Schema<A, I>, call: HttpCall) =>
    Effect.gen(function* () {
      const answer = yield* callHttp({ ...call, headers, redirects: 20 })
      if (answer.status >= 300)
        return yield* Effect.fail(refusalOf(what, answer, answer.text.replaceAll(token, REDACTED)))
      const value = yield* Schema.decodeUnknown(Schema.parseJson(schema))(answer.text)
      return { value, link: answer.headers.link ?? "" }
    }).pipe(
      Effect.catchTags({
        NoAnswer: ({ reason, why }) =>
          unavailable(
            {
              unreachable: `cannot be reached (${why})`,
              broken: "broke off its answer",
              slow: "did not answer in 30 seconds",
              large: `sent over ${why}`,
            }[reason],
          ),
        ParseError: () => unavailable(`did not answer for ${what} as GitHub does`),
      }),
    )

  const pages = Effect.fnUntraced(function* <A, I>(
    what: string,
    item: Schema.Schema<A, I>,
    first: string,
    enough = Number.POSITIVE_INFINITY,
  ) {
    const items: Array<A> = []
    const visited = new Set<string>()
    for (let url: string | undefined = first; url !== undefined && !visited.has(url) && items.length < enough; ) {
      if (!url.startsWith(`${origin}/`))
        return yield* unavailable("named a next page on another host, which gets no token")
      visited.add(url)
      const page: { value: ReadonlyArray<A>; link: string } = yield* send(what, Schema.Array(item), { url })
      items.push(...page.value)
      url = /<([^>]+)>;\s*rel="next"/.exec(page.link)?.[1]
    }
    return items
  })

  let wroteAt = Number.NEGATIVE_INFINITY
  const paced = Effect.fnUntraced(function* <A, E>(write: Effect.Effect<A, E>) {
    const pause = Duration.toMillis(yield* PauseBetweenWrites)
    const left = Math.min(pause, wroteAt + pause - (yield* Clock.currentTimeMillis))
    if (left > 0) yield* Effect.sleep(left)
    const outcome = yield* Effect.exit(write)
    wroteAt = yield* Clock.currentTimeMillis
    return yield* outcome
  })

  const root = new URL(api).href.replace(/\/+$/, "")
  const issuesAt = (repo: string) => `${root}/repos/${repo}/issues`
  const issueAt = ({ repo, number }: IssueRef) => `${issuesAt(repo)}/${number}`
  const payload = ({ state, ...fields }: Partial<IssueFields>) =>
    JSON.stringify({ ...fields, ...(state && STATES[state]) })
  const one = (ref: IssueRef, call: Omit<HttpCall, "url"> = {}) =>
    Effect.flatMap(send(bindingOf(ref), IssueJson, { ...call, url: issueAt(ref) }), ({ value }) =>
      value.pull_request
        ? new IssueNotFound({ message: `${bindingOf(ref)} is a pull request, not an issue` })
        : Effect.succeed(issueOf(ref.repo, value)),
    )

  return {
    user: Effect.map(
      send("your account", Schema.Struct({ login: Schema.String }), { url: `${root}/user` }),
      ({ value }) => value.login,
    ),
    repositories: (enough) =>
      pages("your repositories", GitHubRepository, `${root}/user/repos?sort=pushed&per_page=100`, enough),
    get: (ref) => one(ref),
    update: (ref, fields) => paced(one(ref, { method: "PATCH", body: payload(fields) })),
    create: (repo, fields) =>
      Effect.map(paced(send(repo, IssueJson, { url: issuesAt(repo), body: payload(fields) })), ({ value }) =>
        issueOf(repo, value),
      ),
    list: (repo, filter) =>
      Effect.map(
        pages(repo, IssueJson, `${issuesAt(repo)}?${new URLSearchParams({ ...filter, per_page: "100" })}`),
        (found) => found.filter(({ pull_request }) => !pull_request).map((json) => issueOf(repo, json)),
      ),
    comments: (ref) =>
      Effect.map(pages(bindingOf(ref), CommentJson, `${issueAt(ref)}/comments?per_page=100`), (found) =>
        found.map(({ id, body, user }) => ({
          id: String(id),
          author: user?.login ?? "ghost",
          text: (body ?? "").replaceAll("\r\n", "\n"),
        })),
      ),
  }
}
