// Which account a command uses: the environment's if it is whole, else the saved one.
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { Machine } from "../../platform/mod.ts"
import { isToken, PrivateUrl, privateFile, Settings, savedAccount } from "../../project/mod.ts"
import { siteUrl } from "./atlassian.ts"
import { verified } from "./gateway.ts"
import type { Account, Provider } from "./provider.ts"
import { denied } from "./request.ts"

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
