// The page's own files. They hold no data, so anyone may fetch them.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed, NotFound } from "../../../contract/mod.ts"
import { Machine } from "../../../platform/mod.ts"
import type { Route } from "../mod.ts"

class NoSuchFile extends NotFound("no_such_file") {}

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ")

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
}

/** A path without an extension is a view, which the page itself draws. */
export const assets: Route<FileSystem | Path | Machine> = {
  method: "GET",
  path: "/ui/*",
  handle: ({ url }) =>
    Effect.gen(function* () {
      const [fs, { join, extname }, { packageRoot }] = yield* Effect.all([FileSystem, Path, Machine])
      const folder = join(yield* packageRoot, "dist", "ui")
      const unreadable = Effect.mapError(ioFailed(`read ${folder}`))
      const name = extname(url.pathname) === "" ? "index.html" : url.pathname.slice("/ui/".length)
      if (!(yield* unreadable(fs.readDirectory(folder))).includes(name))
        return yield* new NoSuchFile({ message: `the explorer has no file ${name}` })
      return new Response(yield* unreadable(fs.readFileString(join(folder, name))), {
        headers: {
          "content-type": `${MEDIA_TYPES[extname(name)] ?? "text/plain"}; charset=utf-8`,
          // A chunk is named by its content.
          "cache-control": /-[\w-]{8}\.js$/.test(name) ? "max-age=31536000, immutable" : "no-cache",
          "content-security-policy": POLICY,
          "cross-origin-opener-policy": "same-origin",
          "cross-origin-resource-policy": "same-origin",
          "referrer-policy": "same-origin",
          "x-content-type-options": "nosniff",
        },
      })
    }),
}

export const redirects: ReadonlyArray<Route> = ["/", "/ui"].map((path) => ({
  method: "GET",
  path,
  handle: ({ url }) =>
    Effect.sync(() => new Response(null, { status: 302, headers: { location: `/ui/${url.search}` } })),
}))
