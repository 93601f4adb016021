// One folder has many spellings, and a transcript may come from another system than the one that reads it.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

const ON_WINDOWS = /^(?:\/?[a-z]:(?:[\\/]|$)|\\\\|\/\/[^/])/i

export const slashed = (path: string): string => path.replaceAll("\\", "/")

export const withoutEndSlash = (path: string): string => path.replace(/\/+$/, "")

/** Compares the spellings only, for paths that came from one source. Otherwise use `isInFolder`. */
export const isUnder = (path: string, folder: string): boolean => `${path}/`.startsWith(`${withoutEndSlash(folder)}/`)

export const isAbsoluteFolder = (path: string): boolean => path.startsWith("/") || ON_WINDOWS.test(path)

/** An absolute path with single forward slashes, none at its end, no `.` or `..`, and a capital drive letter. */
export const tidyFolder = (path: string): string => {
  const plain = ON_WINDOWS.test(path) ? slashed(path).replace(/^(?:\/\/\?)?\/(?=[a-z]:)/i, "") : path
  const start = /^(?:[a-z]:|\/(?=\/[^/]))?/i.exec(plain)?.[0] ?? ""
  const names: Array<string> = []
  for (const name of plain.slice(start.length).split("/")) {
    if (name === "..") names.pop()
    else if (name !== "" && name !== ".") names.push(name)
  }
  return `${start.toUpperCase()}/${names.join("/")}`
}

/** The same text for every spelling of a folder that can be told without its disk. */
export const folderKey = (path: string): string => {
  const tidy = tidyFolder(path).normalize("NFC")
  // Windows ignores letter case. On macOS, /var, /tmp and /etc are links into /private.
  return ON_WINDOWS.test(tidy) ? tidy.toLowerCase() : tidy.replace(/^\/private(?=\/(?:var|tmp|etc)(?:\/|$))/, "")
}

/** A tidy folder and those above it, nearest first, without the top of the disk. */
export const foldersUpFrom = (folder: string): ReadonlyArray<string> =>
  folder
    .split("/")
    .map((_, at, names) => names.slice(0, names.length - at).join("/"))
    .filter((each) => /[^/:]$/.test(each))

export const isInFolder = (path: string, folder: string): boolean => isUnder(folderKey(path), folderKey(folder))

/** The tidy path without symbolic links, as far down as it still exists. */
export const realFolder = Effect.fnUntraced(function* (
  path: string,
): Effect.fn.Return<string, never, FileSystem | Path> {
  const fs = yield* FileSystem
  const tidy = tidyFolder(path)
  for (const above of (yield* Path).isAbsolute(tidy) ? foldersUpFrom(tidy) : []) {
    const real = yield* Effect.option(fs.realPath(above))
    if (Option.isSome(real)) return tidyFolder(real.value + tidy.slice(above.length))
  }
  return tidy
})
