import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  NoArguments,
  NonBlank,
  NotLoggedIn,
  operation,
  operationWithLocalStep,
  optional,
  Unauthenticated,
} from "../../contract/mod.ts"
import { InvalidFile, labelled, Machine, StringOrNull, type Style } from "../../platform/mod.ts"
import { Caller, chooseHosted, chosenBackend, Projects } from "../../project/mod.ts"
import { storeUrl } from "../../store/mod.ts"
import { onServer } from "../client.ts"
import { CurrentKey } from "../key.ts"
import { savedLogin, secretFromStdin, secretOf, serverUrl } from "../login.ts"
import { KeyView, reachOf, viewOf } from "./keys.ts"

export const Identity = Schema.Struct({
  actor: Schema.String,
  /** What gave the actor its name. */
  source: Schema.String,
  server: StringOrNull,
  key: Schema.NullOr(KeyView),
})

export const identityLines = ({ actor, source, server, key }: typeof Identity.Type, style: Style) =>
  labelled(style, [
    ["actor", `${style.bold(actor)} ${style.dim(`(${source})`)}`],
    ["server", server ?? "none: tasks and memory are on this machine"],
    ["key", key && `${key.name}, ${key.role}`],
    ["allows", key && reachOf(key)],
    ["expires", key?.expires_at],
  ])

export const whoami = operationWithLocalStep({
  path: "whoami",
  description: "show the name that you act under and, on a server, what your key allows",
  effect: "reads",
  access: { reach: "project", sandbox: "whole", anyRepository: true },
  input: NoArguments,
  output: Identity,
  errors: [NotLoggedIn, Unauthenticated],
  local: {
    args: NoArguments,
    run: (args, send) => Effect.zipWith(send(args), storeUrl, (identity, server) => ({ ...identity, server })),
  },
  run: Effect.fnUntraced(function* () {
    const { name, source } = (yield* Caller).actor
    const key = Option.getOrUndefined(yield* Effect.serviceOption(CurrentKey))
    return { actor: name, source, server: null, key: key ? viewOf(key, yield* (yield* Projects).registry) : null }
  }),
  render: (identity, style) => [...identityLines(identity, style), style.next(command`context show`)],
})

const loginFields = Schema.Struct({
  url: optional(NonBlank, "the server (default: ORLOP_URL, else the last one)"),
  api_key: optional(NonBlank, "the key, which other users can see here (default: ORLOP_API_KEY, else standard input)"),
})

/** What the two ways to log in have in common. */
export const loggingIn = {
  effect: "writes",
  grants: true,
  localOnly: true,
  input: loginFields,
  cli: { short: { url: "u", api_key: "k" } },
  output: Identity,
  errors: [BadUsage, InvalidFile, NotLoggedIn, Unauthenticated],
} as const

export const checkAndSave = Effect.fnUntraced(function* (input: typeof loginFields.Type) {
  const { env } = yield* Machine
  const typed = input.url ?? env.ORLOP_URL ?? (yield* savedLogin.readIfSound)?.url
  if (typed === undefined) return yield* new BadUsage({ message: "url: say which server to log in to" })
  const url = yield* serverUrl(typed)
  // Beside ORLOP_URL, the environment's key is that server's, and goes to no other.
  const isOwnServer = !env.ORLOP_URL || Option.contains(yield* Effect.option(serverUrl(env.ORLOP_URL)), url)
  if (input.api_key === undefined && env.ORLOP_API_KEY && !isOwnServer) {
    return yield* new BadUsage({
      message: `ORLOP_API_KEY goes with ORLOP_URL, so it is not sent to ${url}; unset both, or give --api-key - to read a key from standard input`,
    })
  }
  const given = input.api_key ?? env.ORLOP_API_KEY ?? "-"
  const attempt = {
    url,
    key: yield* secretOf(given === "-" ? yield* secretFromStdin("key", "ORLOP_API_KEY") : given),
  }
  const identity = yield* whoami.call({}).pipe(
    onServer(attempt),
    // A key is good or bad whichever folder it is tried in.
    Effect.updateService(Caller, (caller) => ({ ...caller, project: undefined, repository: Effect.succeedNone })),
  )
  yield* savedLogin.write(attempt)
  return identity
})

export const login = operation({
  ...loggingIn,
  path: "login",
  description: "check a key with a server and save it; tasks and memory are then that server's",
  run: Effect.fnUntraced(function* (input) {
    const identity = yield* Effect.tap(checkAndSave(input), chooseHosted(true))
    const { value, source } = yield* chosenBackend
    if (value !== "hosted")
      yield* (yield* Feedback).warn(`${source} still chooses ${value}; unset it to use the server`)
    return identity
  }),
  render: (identity, style) => [
    "Logged in. This machine's own tasks and memory stay as they are, and return when you log out.",
    ...identityLines(identity, style),
    style.next(command`project list`),
  ],
})

export const logout = operation({
  path: "logout",
  description: "forget the saved key and go back to this machine's store; key rm revokes a key",
  effect: "writes",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ server: StringOrNull, still_set: Schema.Boolean }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    const saved = yield* savedLogin.readIfSound
    yield* chooseHosted(false)
    yield* savedLogin.remove
    return { server: saved?.url ?? null, still_set: (yield* Machine).env.ORLOP_URL !== undefined }
  }),
  render: ({ server, still_set }, style) => [
    server === null ? "You were not logged in." : `Logged out of ${server}.`,
    still_set && "ORLOP_URL is set, so commands still go to that server.",
    style.next(command`backend status`),
  ],
})
