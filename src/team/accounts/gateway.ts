// An Atlassian token with scopes looks like any other, but only Atlassian's gateway takes it, and no site does.

import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { withoutEndSlash } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { atlassianApiUrl } from "../settings.ts"
import type { Account, Provider } from "./provider.ts"
import { ask, denied } from "./request.ts"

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
