// The tokens that `github login` and its kin save: one owner-only file each, apart from the settings and the store.

import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidConfig, ioFailed } from "../contract/mod.ts"
import { exists, writeAtomically } from "../platform/mod.ts"
import { homePath } from "./home.ts"

/** A URL that a secret may be sent to: encrypted, or on this machine. */
export const PrivateUrl = Schema.String.pipe(
  Schema.filter(
    (url) =>
      (URL.canParse(url) &&
        /^(https:\/\/[^/@]+|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(\/[^?#]*)?$/.test(url)) ||
      "must be an https URL, with no password or query in it",
  ),
)

/** Checked before use, since an HTTP library would print a bad header in its error. */
export const isToken = (text: string): boolean => /^[!-~]{1,8000}$/.test(text)

export const Token = Schema.Redacted(Schema.String.pipe(Schema.filter(isToken)))

/** A small JSON file under `ORLOP_HOME` that only its owner can read. */
export const privateFile = <A, I>(name: string, schema: Schema.Schema<A, I>) => {
  const json = Schema.parseJson(schema)
  const place = homePath(name)
  const read = Effect.gen(function* () {
    const [fs, path] = [yield* FileSystem, yield* place]
    if (!(yield* exists(path))) return undefined
    const text = yield* Effect.mapError(fs.readFileString(path), ioFailed(`read ${path}`))
    // What the parser says would quote the secret.
    const damaged = () => new InvalidConfig({ message: `${path} is damaged; delete it, and log in again` })
    return yield* Effect.mapError(Schema.decode(json)(text), damaged)
  })
  return {
    read,
    /** For a command that replaces or removes the file, which damage must not stop. */
    readIfSound: Effect.catchTag(read, "invalid_config", () => Effect.succeed(undefined)),
    write: (value: A) => Effect.flatMap(place, (path) => writeAtomically(path, `${Schema.encodeSync(json)(value)}\n`)),
    remove: Effect.gen(function* () {
      const path = yield* place
      yield* Effect.mapError((yield* FileSystem).remove(path, { force: true }), ioFailed(`remove ${path}`))
    }),
  }
}

const SavedAccount = Schema.Struct({
  /** The only place that the token is ever sent, unless the site has a gateway for it. */
  url: PrivateUrl,
  gateway: Schema.optional(PrivateUrl),
  token: Token,
  email: Schema.optional(Schema.String),
  user: Schema.String,
})

export const savedAccount = (provider: string) => privateFile(`accounts/${provider}.json`, SavedAccount)
