// Reading and replacing files that belong to someone else.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { IoFailed } from "../../contract/mod.ts"
import { ioFailed } from "../../contract/mod.ts"
import { byteSize, draftBeside, flushFile, mayExist, statOf, throughDraft } from "../../platform/mod.ts"
import { InvalidSettingsFile, ProtectedFile } from "../errors.ts"

const LARGEST_FILE_BYTES = 50_000_000
const MOST_LINKS = 40

/** Where a path leads once every link is followed, whether or not anything is there yet. */
export const destinationOf = (file: string, links = 0): Effect.Effect<string, never, FileSystem | Path> =>
  Effect.gen(function* () {
    const [fs, path] = yield* Effect.all([FileSystem, Path])
    const real = yield* Effect.option(fs.realPath(file))
    if (Option.isSome(real) || path.dirname(file) === file) return Option.getOrElse(real, () => file)
    const folder = yield* destinationOf(path.dirname(file), links)
    const here = path.join(folder, path.basename(file))
    const link = links < MOST_LINKS ? yield* Effect.option(fs.readLink(here)) : Option.none()
    return Option.isSome(link) ? yield* destinationOf(path.resolve(folder, link.value), links + 1) : here
  })

export const isWithin = (folder: string, file: string): Effect.Effect<boolean, never, Path> =>
  Effect.map(Path, (path) => {
    const way = path.relative(folder, file)
    return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way)
  })

/** A file's text with its byte-order mark, or undefined if there is no such file. */
export const readText = (file: string): Effect.Effect<string | undefined, InvalidSettingsFile | IoFailed, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const invalid = (why: string) => new InvalidSettingsFile({ message: `${file} ${why}` })
    if (!(yield* fs.exists(file))) return undefined
    const { type, size } = yield* fs.stat(file)
    if (type !== "File") return yield* invalid("is not a file")
    if (size > LARGEST_FILE_BYTES) return yield* invalid(`is over the limit of ${byteSize(LARGEST_FILE_BYTES)}`)
    const bytes = yield* fs.readFile(file)
    return yield* Effect.try({
      try: () => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
      catch: () => invalid("is not UTF-8 text; save it as UTF-8"),
    })
  }).pipe(Effect.catchTag("SystemError", "BadArgument", (error) => ioFailed(`read ${file}`)(error)))

/** The folders above a file that do not exist yet, outermost first. */
export const missingFolders = (file: string): Effect.Effect<ReadonlyArray<string>, never, FileSystem | Path> =>
  Effect.gen(function* () {
    const folder = (yield* Path).dirname(file)
    const isThere = yield* mayExist(folder)
    return isThere || folder === file ? [] : [...(yield* missingFolders(folder)), folder]
  })

/** Replacing a file would get round its being read-only, so that is asked first. */
export const requireWritable = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<void, ProtectedFile | IoFailed, FileSystem | Path> {
  const fs = yield* FileSystem
  const folder = (yield* Path).dirname((yield* missingFolders(file))[0] ?? file)
  for (const each of [file, folder]) {
    const info = yield* statOf(each)
    if (!info) continue
    if ((info.mode & 0o222) === 0)
      return yield* new ProtectedFile({ message: `${each} is read-only, so nothing was changed` })
    yield* Effect.mapError(fs.access(each, { writable: true }), ioFailed(`write ${each}`))
  }
})

/**
 * Replaces a file in one step, with the mode and owner that it had. `newMode` is for one that did not exist.
 * The caller is its only writer among Orlop's processes, so any other draft of it is a crash's.
 */
export const replaceText = (
  file: string,
  text: string,
  newMode: number,
): Effect.Effect<void, IoFailed, FileSystem | Path> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const old = yield* statOf(file)
    const draft = yield* draftBeside(file, () => Effect.succeed(true))
    yield* fs.makeDirectory((yield* Path).dirname(file), { recursive: true })
    const write = fs.writeFileString(draft, text, { flag: "wx", mode: old ? 0o600 : newMode })
    if (!old) return yield* throughDraft({ draft, path: file }, write)
    // A rename would part a file from its other names. The draft only shows that there is room to write it in place.
    if (Option.exists(old.nlink, (names) => names > 1)) {
      yield* Effect.ensuring(write, Effect.ignore(fs.remove(draft)))
      yield* fs.writeFileString(file, text, { flag: "r+" })
      return yield* fs.truncate(file, new TextEncoder().encode(text).length)
    }
    const chown = Effect.flatMap(Option.all([old.uid, old.gid]), ([uid, gid]) => fs.chown(draft, uid, gid))
    const steps = [write, flushFile(draft), Effect.ignore(chown), fs.chmod(draft, old.mode & 0o7777)]
    yield* throughDraft({ draft, path: file }, Effect.all(steps))
  }).pipe(Effect.mapError(ioFailed(`write ${file}`)))

/** True if the folder is gone afterwards. */
export const removeIfEmpty = (folder: string): Effect.Effect<boolean, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    if (!(yield* fs.exists(folder))) return true
    if ((yield* fs.readDirectory(folder)).length > 0) return false
    yield* fs.remove(folder, { recursive: true })
    return true
  }).pipe(Effect.orElseSucceed(() => false))
