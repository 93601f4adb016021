// Which server this machine uses, and with which key.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { command, ioFailed } from "../contract/mod.ts"
import { Machine, Settings, writeAtomically } from "../project/mod.ts"
import { InvalidServer, NotLoggedIn } from "./errors.ts"
import { allowHttp } from "./settings.ts"

export interface Login {
  /** Without a closing slash. */
  readonly url: string
  readonly key: Redacted.Redacted
}

const LoginFile = Schema.parseJson(Schema.Struct({ url: Schema.String, key: Schema.Redacted(Schema.String) }))

const loginPath = Effect.map(Effect.all([Path, Machine]), ([paths, { home }]) => paths.join(home, "login.json"))

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(hostname)

/** A server's URL as it was typed, in one spelling. Without a scheme it is https, or http on this machine. */
export const serverUrl = (typed: string) =>
  Effect.gen(function* () {
    const hasScheme = typed.includes("://")
    const text = hasScheme ? typed.trim() : `https://${typed.trim()}`
    const url = URL.canParse(text) ? new URL(text) : undefined
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
      return yield* new InvalidServer({
        message: "a server's URL looks like https://orlop.example.com, with no password or query in it",
      })
    }
    if (!hasScheme && isLoopback(url.hostname)) url.protocol = "http:"
    if (url.protocol === "http:" && !isLoopback(url.hostname) && !(yield* (yield* Settings).get(allowHttp))) {
      return yield* new InvalidServer({
        message: `${url.origin} is not https, so your key would cross the network unencrypted; allow that only on a network that you trust`,
        hint: command`config set allow_http true`,
      })
    }
    return url.origin + url.pathname.replace(/\/+$/, "")
  })

/** Checked here, since an HTTP library would print a bad header in its error. */
export const secretOf = (typed: string): Effect.Effect<Redacted.Redacted, NotLoggedIn> =>
  /^[!-~]+$/.test(typed.trim())
    ? Effect.succeed(Redacted.make(typed.trim()))
    : new NotLoggedIn({ message: "that is not an API key: one is a single word, as `orlop key create` printed it" })

export const savedLogin = Effect.gen(function* () {
  const fs = yield* FileSystem
  const path = yield* loginPath
  if (!(yield* Effect.orElseSucceed(fs.exists(path), () => false))) return undefined
  const text = yield* Effect.mapError(fs.readFileString(path), ioFailed(`read ${path}`))
  return Option.getOrUndefined(Schema.decodeOption(LoginFile)(text))
})

export const saveLogin = (login: Login) =>
  Effect.flatMap(loginPath, (path) => writeAtomically(path, `${Schema.encodeSync(LoginFile)(login)}\n`))

export const forgetLogin = Effect.gen(function* () {
  const path = yield* loginPath
  yield* Effect.mapError((yield* FileSystem).remove(path, { force: true }), ioFailed(`remove ${path}`))
})

/** `ORLOP_URL` and `ORLOP_API_KEY`, else what `login` saved. A saved key goes only to the server it was saved for. */
export const currentLogin = Effect.gen(function* () {
  const { ORLOP_URL, ORLOP_API_KEY } = (yield* Machine).env
  const saved = ORLOP_URL && ORLOP_API_KEY ? undefined : yield* savedLogin
  const typed = ORLOP_URL ?? saved?.url
  if (typed === undefined)
    return yield* new NotLoggedIn({ message: "you are not logged in to a server", hint: command`login --help` })
  const url = yield* serverUrl(typed)
  const key = ORLOP_API_KEY ? yield* secretOf(ORLOP_API_KEY) : saved?.url === url ? saved.key : undefined
  if (key) return { url, key } satisfies Login
  return yield* new NotLoggedIn({
    message: `you have no key for ${url}; set ORLOP_API_KEY, or log in`,
    hint: command`login --url ${url}`,
  })
})
