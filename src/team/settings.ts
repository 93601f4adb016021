import * as Schema from "effect/Schema"
import { NonBlank, wholeNumber } from "../contract/mod.ts"
import { PrivateUrl, type Setting, setting } from "../project/mod.ts"

export const serverHosts: Setting<ReadonlyArray<string>> = setting({
  key: "server.hosts",
  description: "the host names that a server answers to, besides localhost and IP addresses",
  schema: Schema.Array(NonBlank),
  fallback: [],
})

export const rateLimit: Setting<number> = setting({
  key: "server.rate_limit",
  description: "the most requests that a server takes from one key in a second",
  schema: wholeNumber(1),
  fallback: 2000,
})

export const adminKey: Setting<string | null> = setting({
  key: "server.admin_key",
  description: "a secret of 32 characters or more that a server accepts as an admin key, to create the first keys with",
  schema: Schema.NullOr(Schema.String.pipe(Schema.pattern(/^[!-~]{32,}$/))),
  fallback: null,
  secret: true,
})

export const allowHttp: Setting<boolean> = setting({
  key: "allow_http",
  description: "send your key unencrypted to a server on another machine",
  schema: Schema.Boolean,
  fallback: false,
})

export const linearApiUrl: Setting<string> = setting({
  key: "linear.api_url",
  description: "Linear's GraphQL endpoint, or a proxy for it",
  schema: PrivateUrl,
  fallback: "https://api.linear.app/graphql",
})

export const atlassianApiUrl: Setting<string> = setting({
  key: "atlassian.api_url",
  description: "Atlassian's gateway for tokens with scopes, or a proxy for it",
  schema: PrivateUrl,
  fallback: "https://api.atlassian.com",
})

const BRANCH = /^(?!refs\/|HEAD$)(?!.*(?:\.\.|\.lock(?:\/|$)|\.$))\w[\w.-]*(?:\/\w[\w.-]*)*$/

export const syncBranch: Setting<string | null> = setting({
  key: "sync.branch",
  description: "a branch for `sync init` to share through, where the git host refuses refs/orlop/sync",
  schema: Schema.NullOr(Schema.String.pipe(Schema.filter((name) => BRANCH.test(name) || "must be a branch's name"))),
  fallback: null,
})

export const teamSettings: ReadonlyArray<Setting> = [
  syncBranch,
  allowHttp,
  serverHosts,
  rateLimit,
  adminKey,
  linearApiUrl,
  atlassianApiUrl,
]
