// The tokens that `github login` and its kin save: one owner-only file each, apart from the settings and the store.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ioFailed } from "../contract/mod.ts"
import { writeAtomically } from "./drafts.ts"
import { Machine } from "./machine.ts"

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

/** A small JSON file under `ORLOP_HOME` that only its owner can read. One that does not decode counts as absent. */
export const privateFile = <A, I>(name: string, schema: Schema.Schema<A, I>) => {
  const json = Schema.parseJson(schema)
  const place = Effect.map(Effect.all([Path, Machine]), ([paths, { home }]) => paths.join(home, name))
  return {
    read: Effect.gen(function* () {
      const [fs, path] = [yield* FileSystem, yield* place]
      if (!(yield* Effect.orElseSucceed(fs.exists(path), () => false))) return undefined
      const text = yield* Effect.mapError(fs.readFileString(path), ioFailed(`read ${path}`))
      return Option.getOrUndefined(Schema.decodeOption(json)(text))
    }),
    write: (value: A) => Effect.flatMap(place, (path) => writeAtomically(path, `${Schema.encodeSync(json)(value)}\n`)),
    remove: Effect.gen(function* () {
      const path = yield* place
      yield* Effect.mapError((yield* FileSystem).remove(path, { force: true }), ioFailed(`remove ${path}`))
    }),
  }
}

const SavedAccount = Schema.Struct({
  /** The only place that the token is ever sent. */
  url: PrivateUrl,
  token: Token,
  email: Schema.optional(Schema.String),
  user: Schema.String,
})

export const savedAccount = (provider: string) => privateFile(`accounts/${provider}.json`, SavedAccount)
