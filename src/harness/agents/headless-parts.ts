// What the agents' ways of running unattended have in common.

import type * as Effect from "effect/Effect"
import type { Environment } from "../../platform/mod.ts"
import type { Headless } from "../../run/mod.ts"

/** How an agent is run by `orlop run`, given this user's variables and the files in its settings folder. */
export type HeadlessOf = (user: {
  readonly env: Environment
  /** The text of these files together. One that cannot be read has none. */
  readonly settings: (...names: ReadonlyArray<string>) => Effect.Effect<string>
}) => Effect.Effect<Headless>

/** For reaching a provider through a proxy, trusting its certificate, and finding the user's folders and keyring. */
export const USUAL_VARIABLES: ReadonlyArray<string> = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"],
  ...["NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "SSL_CERT_FILE", "SSL_CERT_DIR"],
  ...["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"],
  ...["DBUS_SESSION_BUS_ADDRESS", "SHELL", "DO_NOT_TRACK"],
]

export const GOOGLE_CLOUD_VARIABLES: ReadonlyArray<string> = [
  ...["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUDSDK_CONFIG"],
  ...["CLOUD_ML_REGION", "VERTEX_*"],
]

/** A cloud's credentials open more than models, so they go only to an agent that is set up to use that cloud. */
export const cloudVariablesFor = (setUp: string): ReadonlyArray<string> => [
  ...(/bedrock|_aws|mantle/i.test(setUp) ? ["AWS_*"] : []),
  ...(/vertex/i.test(setUp) ? GOOGLE_CLOUD_VARIABLES : []),
  ...(/foundry|azure/i.test(setUp) ? ["AZURE_*"] : []),
]

/** The variables that settings refer to. The pattern's first group is a name. */
export const variablesIn = (settings: string, pattern: RegExp): ReadonlyArray<string> =>
  [...settings.matchAll(pattern)].flatMap(([, name]) => name ?? [])

// None of these characters is a wildcard, an escape or a separator in any agent's rules, or expands in a shell.
const PLAIN = String.raw`[\p{L}\p{N}_./:=@%+-]`
const QUOTED = String.raw`[\p{L}\p{N}_./:=@%+ -]*`
const WORD = `(?:${PLAIN}|'${QUOTED}'|"${QUOTED}")+`
const PLAIN_COMMAND = new RegExp(`^${WORD}(?: +${WORD})*$`, "u")

/**
 * The commands to allow so that these checks can be run, since agents judge each command of a list by itself.
 * A check with a pipe, a redirection, a variable or a wildcard gives none: its rule would allow more than the check.
 */
export const commandsOf = (checks: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set(
    checks.flatMap((check) => {
      const commands = check
        .trim()
        .split(/&&|\|\||;|\r?\n/)
        .map((command) => command.trim())
      return commands.every((command) => PLAIN_COMMAND.test(command)) ? commands : []
    }),
  ),
]

export const isPlainCheck = (check: string): boolean => commandsOf([check]).length > 0
