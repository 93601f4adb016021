// Which server this machine uses, and with which key.

import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { BadUsage, command, Feedback, InvalidServer, NotLoggedIn } from "../contract/mod.ts"
import { isLoopback, Machine, readUserText, withoutEndSlash } from "../platform/mod.ts"
import { isToken, privateFile, Settings, Token } from "../project/mod.ts"
import { allowHttp } from "./settings.ts"

export interface Login {
  /** Without a closing slash. */
  readonly url: string
  readonly key: Redacted.Redacted
}

export const savedLogin = privateFile("login.json", Schema.Struct({ url: Schema.String, key: Token }))

/** A server's URL as it was typed, in one spelling. Without a scheme it is https, or http on this machine. */
export const serverUrl = Effect.fnUntraced(function* (typed: string) {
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
  return url.origin + withoutEndSlash(url.pathname)
})

/** Checked here, since an HTTP library would print a bad header in its error. */
export const secretOf = (typed: string): Effect.Effect<Redacted.Redacted, NotLoggedIn> =>
  isToken(typed.trim())
    ? Effect.succeed(Redacted.make(typed.trim()))
    : new NotLoggedIn({ message: "that is not an API key: one is a single word, as `orlop key create` printed it" })

const LONGEST_INPUT_BYTES = 100_000

/** Secrets are not flags, which other users of the machine can see. */
export const secretFromStdin = Effect.fnUntraced(function* (noun: string, variable: string) {
  if ((yield* Machine).interactive) yield* (yield* Feedback).note(`Paste the ${noun}, then press Enter and Ctrl-D.`)
  const text = (yield* Effect.catchTag(readUserText("-", LONGEST_INPUT_BYTES), "file_not_found", Effect.die)).trim()
  // As `jq` prints it without `-r`.
  if (text !== "") return text.replace(/^"(.+)"$/, "$1")
  return yield* new BadUsage({ message: `give the ${noun} on standard input, or in ${variable}` })
})

/** `ORLOP_URL` and `ORLOP_API_KEY`, else what `login` saved. A saved key goes only to the server it was saved for. */
export const currentLogin = Effect.gen(function* () {
  const { env, apiKey } = yield* Machine
  const { ORLOP_URL } = env
  const given = apiKey ? Redacted.value(apiKey) : env.ORLOP_API_KEY
  const saved = ORLOP_URL && given ? undefined : yield* savedLogin.read
  const typed = ORLOP_URL ?? saved?.url
  if (typed === undefined)
    return yield* new NotLoggedIn({ message: "you are not logged in to a server", hint: command`login --help` })
  const url = yield* serverUrl(typed)
  const key = given !== undefined ? yield* secretOf(given) : saved?.url === url ? saved.key : undefined
  if (key) return { url, key } satisfies Login
  return yield* new NotLoggedIn({
    message: `you have no key for ${url}; set ORLOP_API_KEY, or log in`,
    hint: command`login --url ${url}`,
  })
})

/** As `currentLogin`, where the way to log in is the one that leaves the store on this machine. */
export const cloudLogin = Effect.catchTag(
  currentLogin,
  "not_logged_in",
  ({ message }) => new NotLoggedIn({ message, hint: command`cloud login --help` }),
)
