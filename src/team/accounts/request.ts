import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import {
  callHttp,
  type HttpAnswer,
  type HttpHeaders,
  oneLine,
  retryAfterSeconds,
  truncate,
} from "../../platform/mod.ts"
import { AccountDenied, ProviderRejected, ProviderUnavailable } from "../errors.ts"
import type { Account, Asking, Provider } from "./provider.ts"

const MOST_PAGES = 200

/** What a provider says of a refusal, where its status does not tell. */
export interface Complaint {
  readonly status?: number | undefined
  readonly message?: string | undefined
  /** When a rate limit ends, in milliseconds since 1970. */
  readonly resetsAt?: number | undefined
}

export interface Api {
  readonly provider: Pick<Provider, "name" | "title">
  readonly account: Account
  /** Absent where nobody needs to be known. */
  readonly authorization: string | undefined
  readonly complaintIn: (text: string, headers: HttpHeaders) => Complaint | undefined
}

export const denied = ({ name }: Pick<Provider, "name">, message: string): AccountDenied =>
  new AccountDenied({ message, hint: command`${name} login --help` })

const refusalOf = (
  { provider, account, authorization }: Api,
  response: HttpAnswer,
  complaint: Complaint | undefined,
) => {
  const status = complaint?.status ?? response.status
  const said = [authorization, Redacted.value(account.token)].reduce(
    (text: string, secret) => (secret ? text.replaceAll(secret, "[redacted]") : text),
    complaint?.message ?? "",
  )
  const why = said && `: ${truncate(oneLine(said), 200)}`
  if (status === 401) return denied(provider, `${provider.title} does not accept the token${why}`)
  if (status === 403) return denied(provider, `${provider.title} does not let the token do that${why}`)
  if (status === 429) {
    const wait = retryAfterSeconds(response.headers) ?? 0
    const reset = new Date(complaint?.resetsAt ?? Number.NaN).toJSON()
    const when = wait > 0 || !reset ? `in ${wait || 60} s` : `after ${reset}`
    return new ProviderUnavailable({ message: `${provider.title}'s rate limit is reached; try again ${when}` })
  }
  const message = `${account.gateway ?? account.url} answered ${status}${why}`
  if (status >= 500) return new ProviderUnavailable({ message: `${message}; try again later` })
  if (status >= 300 && status < 400)
    return new ProviderRejected({ message: `${message}, a redirect, which the token does not follow; check the URL` })
  return new ProviderRejected({ message })
}

/** One request to a path under the account's own URL: a POST if it has a body. */
export const ask = Effect.fnUntraced(function* <A, I>(
  api: Api,
  schema: Schema.Schema<A, I>,
  path: string,
  body?: unknown,
) {
  const url = api.account.gateway ?? api.account.url
  const headers = { authorization: api.authorization, accept: "application/json", "content-type": "application/json" }
  const response = yield* Effect.mapError(
    callHttp({ url: url + path, headers, body: JSON.stringify(body) }),
    (failure) => new ProviderUnavailable({ message: failure.from(url) }),
  )
  const complaint = api.complaintIn(response.text, response.headers)
  if (response.status >= 300 || complaint?.status) return yield* Effect.fail(refusalOf(api, response, complaint))
  const answer = Schema.decodeOption(Schema.parseJson(schema))(response.text)
  if (Option.isSome(answer)) return answer.value
  return yield* new ProviderRejected({
    message: `${url} did not answer as ${api.provider.title} does; check the URL`,
  })
})

export interface Page<A> {
  readonly items: ReadonlyArray<A>
  readonly next: string | null | undefined
}

/** Follows cursors until there is none, or `enough` items have come. */
export const allPages = Effect.fnUntraced(function* <A>(
  pageAt: (cursor: string | undefined) => Asking<Page<A>>,
  enough = Number.POSITIVE_INFINITY,
) {
  const items: Array<A> = []
  let cursor: string | undefined
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = yield* pageAt(cursor)
    items.push(...page.items)
    if (!page.next || items.length >= enough) return items.slice(0, enough)
    cursor = page.next
  }
  return yield* new ProviderRejected({ message: `the list did not end after ${MOST_PAGES} pages` })
})
