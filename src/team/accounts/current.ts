// Which account a command uses: the environment's if it is whole, else the saved one.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { Machine, withoutEndSlash } from "../../platform/mod.ts"
import { isToken, PrivateUrl, privateFile, Settings, savedAccount } from "../../project/mod.ts"
import { atlassianApiUrl } from "../settings.ts"
import { siteUrl } from "./atlassian.ts"
import type { Account, Provider } from "./provider.ts"
import { ask, denied } from "./request.ts"

/** A URL and an email address as far as the settings and the environment give them. */
export const configuredPlace = Effect.fnUntraced(function* ({ place }: Provider) {
  if ("setting" in place) return { url: yield* (yield* Settings).get(place.setting), email: undefined }
  const { [place.urlVariable]: url, [place.emailVariable]: email } = (yield* Machine).env
  return { url: url && siteUrl(url), email: email?.trim() }
})

export const checkedAccount = (provider: Provider, url: string, email: string | undefined, token: string) => {
  if (!Schema.is(PrivateUrl)(url)) return denied(provider, `a token goes only to an https URL, and ${url} is not one`)
  if (!isToken(token.trim())) return denied(provider, `that is not a ${provider.title} token: one is a single word`)
  return Effect.succeed<Account>({ url, email, token: Redacted.make(token.trim()) })
}

// An Atlassian token with scopes looks like any other, but only Atlassian's gateway takes it, and no site does.
const Tenant = Schema.Struct({ cloudId: Schema.String.pipe(Schema.pattern(/^[\w-]+$/)) })

/** None for a site that is not in Atlassian's cloud, whose token is no business of Atlassian's. */
const gatewayOf = Effect.fnUntraced(function* (provider: Provider, account: Account) {
  const root = withoutEndSlash(yield* (yield* Settings).get(atlassianApiUrl))
  if (new URL(root).protocol !== new URL(account.url).protocol) return undefined
  const api = { provider, account, authorization: undefined, complaintIn: () => undefined }
  const tenant = Option.getOrUndefined(yield* Effect.option(ask(api, Tenant, "/_edge/tenant_info")))
  return tenant && `${root}/ex/${provider.name}/${tenant.cloudId}`
})

/** Finds where a token is accepted, and whose it is. */
export const verified = (provider: Provider, account: Account) => {
  const { scopes } = provider
  const at = (place: Account) => Effect.map(provider.userOf(place), (user) => ({ ...place, user }))
  return at(account).pipe(
    Effect.catchTag("account_denied", (refusal) =>
      Effect.gen(function* () {
        const gateway = scopes && account.gateway === undefined ? yield* gatewayOf(provider, account) : undefined
        return yield* gateway ? at({ ...account, gateway }) : Effect.fail(refusal)
      }),
    ),
    Effect.mapError((error) =>
      scopes && error._tag === "account_denied" && /scope/i.test(error.message)
        ? denied(provider, `${error.message}; it needs ${scopes.join(", ")}`)
        : error,
    ),
  )
}

export interface Found extends Account {
  /** The variable that holds the token, or `saved`. */
  readonly source: string
  readonly user: string | null
}

export const findAccount = Effect.fnUntraced(function* (provider: Provider) {
  const { url, email } = yield* configuredPlace(provider)
  const token = (yield* Machine).env[provider.tokenVariable]
  if (token && url && (email || "setting" in provider.place)) {
    const account = yield* checkedAccount(provider, url, email, token)
    return { ...account, source: provider.tokenVariable, user: null } satisfies Found
  }
  const saved = yield* savedAccount(provider.name).read
  if (saved && url && saved.url !== url)
    return yield* denied(provider, `your saved token is for ${saved.url}, so it is not sent to ${url}`)
  return saved && ({ ...saved, source: "saved" } satisfies Found)
})

export const currentAccount = Effect.fnUntraced(function* (provider: Provider) {
  const found = yield* findAccount(provider)
  if (!found) return yield* denied(provider, `you are not logged in to ${provider.title}`)
  // A login has already found out whether the token needs the gateway.
  const account: Account = provider.scopes && found.source !== "saved" ? yield* verified(provider, found) : found
  return account
})

export const selectionOf = ({ name }: Provider) =>
  privateFile(`accounts/${name}.selected.json`, Schema.Struct({ url: Schema.String, key: Schema.String }))

/** A key selected on one site means nothing on another. */
export const selectedKey = (provider: Provider, { url }: Account) =>
  Effect.map(selectionOf(provider).readIfSound, (selection) => (selection?.url === url ? selection.key : null))
