import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { command } from "../contract/mod.ts"
import { type Environment, isLoopback, withoutEndSlash } from "../platform/mod.ts"
import { type Setting, type Settings, type SettingsError, variableOf } from "../project/mod.ts"
import { ModelNotSet } from "./errors.ts"
import type { EndpointSettings, Provider } from "./settings.ts"

interface AwsKeys {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly sessionToken: string | undefined
}

/** Everything that a client needs, so that none goes looking for credentials by itself. */
export interface Endpoint {
  readonly provider: Provider
  readonly id: string
  /** Absent only for Bedrock, whose address follows from the region. */
  readonly baseUrl: string | undefined
  /** It is on this machine, so it needs no key and no price. */
  readonly loopback: boolean
  readonly apiKey: Redacted.Redacted | undefined
  readonly aws: { readonly region: string; readonly keys: Redacted.Redacted<AwsKeys> | undefined } | undefined
}

const VENDORS = {
  openai: { url: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" },
  anthropic: { url: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY" },
  bedrock: { url: undefined, keyVariable: "AWS_BEARER_TOKEN_BEDROCK" },
} as const

/** People give a server's address with or without its `/v1`, and sometimes the whole route. */
const apiRoot = (provider: Provider, given: string): string => {
  const { origin, pathname } = new URL(given)
  const path = withoutEndSlash(pathname).replace(/\/(chat\/completions|embeddings|messages)$/, "")
  return origin + (path === "" && provider !== "bedrock" ? "/v1" : path)
}

const awsKeysIn = (env: Environment): Redacted.Redacted<AwsKeys> | undefined => {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = env
  return accessKeyId && secretAccessKey
    ? Redacted.make({ accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN })
    : undefined
}

const nameOf = (setting: Setting): string => `${setting.key} (${variableOf(setting)})`

/** The endpoint that the settings describe, or `undefined` if they name no provider, address or model. */
export const readEndpoint = Effect.fnUntraced(function* (
  settings: Settings["Type"],
  env: Environment,
  names: EndpointSettings,
  defaultIds: { readonly [Name in Provider]?: string } = {},
): Effect.fn.Return<Endpoint | undefined, ModelNotSet | SettingsError> {
  const given = yield* Effect.all({
    provider: settings.get(names.provider),
    baseUrl: settings.get(names.baseUrl),
    id: settings.get(names.id),
    apiKey: settings.get(names.apiKey),
  })
  if ((given.provider ?? given.baseUrl ?? given.id) === null) return undefined
  const lacking = (...missing: ReadonlyArray<string>) =>
    new ModelNotSet({ message: `the ${names.noun} is not fully set`, missing, hint: command`config show` })

  // A model's name alone must not send anything to a vendor that the user never chose.
  if (given.provider === null && given.baseUrl === null) {
    return yield* lacking(`${nameOf(names.provider)} or ${nameOf(names.baseUrl)}`)
  }
  const provider = given.provider ?? "openai"
  const id = given.id ?? defaultIds[provider]
  if (id === undefined) return yield* lacking(nameOf(names.id))

  const vendor = VENDORS[provider]
  const baseUrl = given.baseUrl === null ? vendor.url : apiRoot(provider, given.baseUrl)
  const loopback = baseUrl !== undefined && isLoopback(new URL(baseUrl).hostname)
  // A vendor's own variable is for that vendor's address only.
  const key = given.apiKey ?? (baseUrl === vendor.url ? env[vendor.keyVariable] : undefined)
  const keys = provider === "bedrock" ? awsKeysIn(env) : undefined
  if (key === undefined && keys === undefined && !loopback) {
    const alternative = provider === "bedrock" ? ", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" : ""
    return yield* lacking(nameOf(names.apiKey) + alternative)
  }

  const region = env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? (loopback ? "us-east-1" : "")
  if (provider === "bedrock" && !/^[a-z0-9-]+$/.test(region)) return yield* lacking("AWS_REGION, such as us-east-1")
  return {
    provider,
    id,
    baseUrl,
    loopback,
    apiKey: key === undefined ? undefined : Redacted.make(key),
    aws: provider === "bedrock" ? { region, keys } : undefined,
  }
})
