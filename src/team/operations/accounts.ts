import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, command, NoArguments, NonBlank, operation, optional, toggle } from "../../contract/mod.ts"
import { columns, InvalidFile, Machine, StringOrNull, Strings, type Style } from "../../platform/mod.ts"
import { savedAccount } from "../../project/mod.ts"
import { confluence, jira, siteUrl } from "../accounts/atlassian.ts"
import {
  checkedAccount,
  configuredPlace,
  findAccount,
  selectedKey,
  selectionOf,
  verified,
} from "../accounts/current.ts"

import { github } from "../accounts/github.ts"
import { linear } from "../accounts/linear.ts"
import type { Provider } from "../accounts/provider.ts"
import { accountErrors } from "../errors.ts"
import { secretFromStdin } from "../login.ts"

const providers = [github, linear, jira, confluence]

const withToken = ({ tokenVariable }: Provider) => ({
  with_token: toggle(`read the token from standard input even if ${tokenVariable} is set`),
})

const LoggedIn = Schema.Struct({
  provider: Schema.String,
  url: Schema.String,
  user: Schema.String,
  from: Schema.String,
})

type Given = { readonly with_token: boolean; readonly url?: string; readonly email?: string }

const logIn = Effect.fnUntraced(function* (provider: Provider, given: Given) {
  const { tokenVariable, name } = provider
  const [configured, saved] = [yield* configuredPlace(provider), yield* savedAccount(name).readIfSound]
  const url = given.url === undefined ? (configured.url ?? saved?.url) : siteUrl(given.url)
  const email = given.email?.trim() ?? configured.email ?? saved?.email
  if (url === undefined) return yield* new BadUsage({ message: "url: name your site, such as acme.atlassian.net" })
  if (email === undefined && !("setting" in provider.place))
    return yield* new BadUsage({ message: "email: give the address of the account that made the token" })
  const inEnvironment = given.with_token ? undefined : (yield* Machine).env[tokenVariable]
  if (inEnvironment !== undefined && configured.url && configured.url !== url) {
    return yield* new BadUsage({
      message: `${tokenVariable} is for ${configured.url}, so it is not sent to ${url}; add --with-token to read a token from standard input`,
    })
  }
  const token = inEnvironment ?? (yield* secretFromStdin("token", tokenVariable))
  const account = yield* verified(provider, yield* checkedAccount(provider, url, email, token))
  yield* savedAccount(name).write(account)
  const from = inEnvironment === undefined ? "standard input" : tokenVariable
  return { provider: name, url, user: account.user, from }
})

const loginOf = (provider: Provider, next: string) =>
  ({
    path: `${provider.name} login`,
    description: `check a ${provider.title} token from ${provider.tokenVariable} or standard input, and save it`,
    effect: "writes",
    localOnly: true,
    grants: true,
    output: LoggedIn,
    errors: [...accountErrors, BadUsage, InvalidFile],
    run: (given: Given) => logIn(provider, given),
    render: ({ url, user, from }: typeof LoggedIn.Type, style: Style) => [
      `Logged in to ${url} as ${style.bold(user)}, with the token from ${from}.`,
      style.next(next),
    ],
  }) as const

const serviceLogin = (provider: Provider, next: string) =>
  operation({ ...loginOf(provider, next), input: Schema.Struct(withToken(provider)) })

const siteLogin = (provider: Provider) =>
  operation({
    ...loginOf(provider, command`${provider.name} ls`),
    input: Schema.Struct({
      url: optional(NonBlank, `your site (default: ${provider.name.toUpperCase()}_URL, else the last one)`),
      email: optional(
        NonBlank,
        `your address there (default: ${provider.name.toUpperCase()}_EMAIL, else the last one)`,
      ),
      ...withToken(provider),
    }),
    cli: { short: { url: "u" }, aliases: { url: ["site"] } },
  })

export const githubLogin = serviceLogin(github, command`github repos`)
export const linearLogin = serviceLogin(linear, command`linear ls`)
export const jiraLogin = siteLogin(jira)
export const confluenceLogin = siteLogin(confluence)

const logout = (path: string, description: string, leaving: ReadonlyArray<Provider>) =>
  operation({
    path,
    description,
    effect: "writes",
    localOnly: true,
    input: NoArguments,
    output: Schema.Struct({ logged_out: Strings, still_set: Strings }),
    errors: [],
    run: Effect.fnUntraced(function* () {
      const { env } = yield* Machine
      const had = yield* Effect.filter(leaving, ({ name }) => Effect.map(savedAccount(name).readIfSound, Boolean))
      for (const each of leaving) yield* Effect.zipRight(savedAccount(each.name).remove, selectionOf(each).remove)
      return {
        logged_out: had.map(({ name }) => name),
        still_set: leaving.map(({ tokenVariable }) => tokenVariable).filter((variable) => variable in env),
      }
    }),
    render: ({ logged_out, still_set }, style) => [
      logged_out.length === 0
        ? "No token was saved."
        : `Logged out of ${logged_out.join(", ")}. A token works elsewhere until you revoke it where you made it.`,
      ...still_set.map((variable) => `${variable} is still set.`),
      style.next(command`auth status`),
    ],
  })

const logoutOf = (provider: Provider) =>
  logout(`${provider.name} logout`, `forget the saved ${provider.title} token`, [provider])

export const githubLogout = logoutOf(github)
export const linearLogout = logoutOf(linear)
export const jiraLogout = logoutOf(jira)
export const confluenceLogout = logoutOf(confluence)
export const authLogout = logout(
  "auth logout",
  "forget the saved GitHub, Linear, Jira and Confluence tokens",
  providers,
)

const AccountState = Schema.Struct({
  provider: Schema.String,
  logged_in: Schema.Boolean,
  /** The variable that holds the token, or `saved`. */
  source: StringOrNull,
  url: StringOrNull,
  user: StringOrNull,
  selected: StringOrNull,
  /** Null unless the provider was asked. */
  verified: Schema.NullOr(Schema.Boolean),
  problem: StringOrNull,
})
type AccountState = typeof AccountState.Type

const stateWith = Effect.fnUntraced(function* (provider: Provider, verify: boolean) {
  const none: AccountState = {
    provider: provider.name,
    logged_in: false,
    ...{ source: null, url: null, user: null, selected: null, verified: null, problem: null },
  }
  const found = yield* Effect.either(findAccount(provider))
  if (Either.isLeft(found)) return { ...none, problem: found.left.message }
  if (!found.right) return none
  const { source, url, user } = found.right
  const known = { ...none, logged_in: true, source, url, user, selected: yield* selectedKey(provider, found.right) }
  if (!verify) return known
  const checked = yield* Effect.either(verified(provider, found.right))
  return Either.isRight(checked)
    ? { ...known, user: checked.right.user, verified: true }
    : { ...known, verified: false, problem: checked.left.message }
})

export const authStatus = operation({
  path: "auth status",
  description: "show which of GitHub, Linear, Jira and Confluence you are logged in to; no token is shown",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ verify: toggle("ask each provider whether its token still works") }),
  output: Schema.Struct({ accounts: Schema.Array(AccountState) }),
  errors: [],
  run: ({ verify }) =>
    Effect.map(
      Effect.forEach(providers, (provider) => stateWith(provider, verify), { concurrency: "unbounded" }),
      (accounts) => ({ accounts }),
    ),
  isPartial: ({ accounts }) => accounts.some(({ problem }) => problem !== null),
  render: ({ accounts }, style) => {
    const stateOf = ({ logged_in, verified, problem }: AccountState) =>
      problem ? style.red("failed") : verified ? style.green("works") : logged_in ? "logged in" : "not logged in"
    const troubled = accounts.filter(({ problem }) => problem)
    const isUnchecked = accounts.some(({ logged_in, verified }) => logged_in && verified === null)
    const wanting = troubled[0] ?? (isUnchecked ? undefined : accounts.find(({ logged_in }) => !logged_in))
    return [
      ...columns(
        style,
        accounts.map((each) => [
          each.provider,
          stateOf(each),
          ...[each.user, each.url, each.source, each.selected].map((cell) => cell ?? ""),
        ]),
        { header: ["provider", "state", "user", "at", "token", "selected"] },
      ),
      ...troubled.map(({ provider, problem }) => `${provider}: ${problem}`),
      wanting
        ? style.next(command`${wanting.provider} login --help`)
        : isUnchecked && style.next(command`auth status --verify`),
    ]
  },
})
