import * as Schema from "effect/Schema"
import { oneLine, type Redact, StringOrNull, Strings, stripControls, truncate } from "../../platform/mod.ts"

const Provider = Schema.Literal("github", "git")

const Instant = Schema.String.pipe(
  Schema.filter((text) => new Date(text).toJSON() === text || "must be a time such as 2026-05-31T09:00:00.000Z"),
)

/** What is kept of an event, in the same words whatever it came from. */
export const Payload = Schema.Struct({
  title: Schema.String,
  body: StringOrNull,
  actor: StringOrNull,
  repo: StringOrNull,
  branch: StringOrNull,
  number: Schema.NullOr(Schema.Int),
  sha: StringOrNull,
  url: StringOrNull,
  labels: Strings,
  paths: Strings,
})
export type Payload = typeof Payload.Type

export const blankPayload: Payload = {
  title: "",
  ...{ body: null, actor: null, repo: null, branch: null, number: null, sha: null, url: null },
  labels: [],
  paths: [],
}

export const NewEvent = Schema.Struct({
  /** GitHub's delivery id, or a commit's hash. */
  event_id: Schema.String.pipe(Schema.pattern(/^[\w-]{1,100}$/)),
  kind: Schema.String.pipe(Schema.pattern(/^[a-z\d_.-]{1,200}$/)),
  occurred_at: Instant,
  payload: Payload,
})
export type NewEvent = typeof NewEvent.Type

export const LedgerEvent = Schema.Struct({ ...NewEvent.fields, source_id: Schema.String, provider: Provider })
export type LedgerEvent = typeof LedgerEvent.Type

export const LedgerSource = Schema.Struct({
  source_id: Schema.String,
  provider: Provider,
  display_name: Schema.String,
  /** Something has come from it, if only GitHub's ping. */
  connected: Schema.Boolean,
  heard_at: StringOrNull,
  events: Schema.Int,
})
export type LedgerSource = typeof LedgerSource.Type

export const CursorToken = Schema.String.pipe(
  Schema.filter((text) => /^\d{1,15}$/.test(text) || "is not a ledger's cursor"),
)

export const Page = Schema.Struct({
  events: Schema.Array(LedgerEvent),
  next_cursor: Schema.Struct({ source_id: StringOrNull, token: CursorToken }),
  has_more: Schema.Boolean,
})
export type Page = typeof Page.Type

const LONGEST_LINE = 300
const LONGEST_BODY = 10_000
const MOST_LISTED = 300

/** An event without secrets, and of a bounded size. It is redacted first, since half a secret is not recognised. */
export const fitToKeep =
  (redact: Redact) =>
  (event: NewEvent): NewEvent => {
    const line = (text: string) => truncate(oneLine(redact(stripControls(text))), LONGEST_LINE)
    const { title, body, actor, repo, branch, number, sha, url, labels, paths } = event.payload
    const payload = {
      title: line(title),
      body: body?.trim() ? redact(stripControls(body)).trim().slice(0, LONGEST_BODY) : null,
      actor: actor && line(actor),
      repo: repo && line(repo),
      branch: branch && line(branch),
      number,
      sha: sha && line(sha),
      url: url && line(url),
      labels: labels.slice(0, MOST_LISTED).map(line),
      paths: paths.slice(0, MOST_LISTED).map(line),
    }
    return { ...event, payload }
  }

export const headlineOf = ({ kind, payload: { number, sha, title } }: NewEvent): string =>
  [kind, number === null ? sha?.slice(0, 8) : `#${number}`].filter(Boolean).join(" ") + (title && `: ${title}`)
