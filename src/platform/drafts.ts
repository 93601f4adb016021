// Files are made under a draft's name and then renamed, so that a crash leaves the old or the new.

import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type IoFailed, ioFailed } from "../contract/mod.ts"
import { namesInFolder, statOf } from "./files.ts"
import { inRealTime } from "./real-time.ts"
import { MINUTE_MS } from "./time.ts"

const DRAFT = /^(.+)\.[0-9a-f]{8}\.tmp$/

/** Waits until a file is on the disk. */
export const flushFile = (file: string): Effect.Effect<void, PlatformError, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.scoped(Effect.flatMap(fs.open(file, { flag: "r+" }), (each) => each.sync)))

/** Runs what writes `draft`, then gives that the name `path`. If either step fails, no draft is left. */
export const throughDraft = <E, R>(
  { draft, path }: { readonly draft: string; readonly path: string },
  write: Effect.Effect<unknown, E, R>,
): Effect.Effect<void, E | PlatformError, R | FileSystem> =>
  Effect.flatMap(FileSystem, (fs) =>
    Effect.onError(Effect.zipRight(write, fs.rename(draft, path)), () => Effect.ignore(fs.remove(draft))),
  )

/** A new name beside a path. Its earlier drafts, which may hold secrets, go if a crash left them. */
export const draftBeside = Effect.fnUntraced(function* <R>(
  path: string,
  isAbandoned: (draft: string) => Effect.Effect<boolean, unknown, R>,
): Effect.fn.Return<string, never, FileSystem | Path | R> {
  const fs = yield* FileSystem
  const { basename, dirname, join } = yield* Path
  for (const name of yield* namesInFolder(dirname(path))) {
    if (DRAFT.exec(name)?.[1] !== basename(path)) continue
    const draft = join(dirname(path), name)
    yield* Effect.ignore(Effect.whenEffect(fs.remove(draft), isAbandoned(draft)))
  }
  return `${path}.${crypto.randomUUID().slice(0, 8)}.tmp`
})

const isUntouched = (draft: string) =>
  Effect.zipWith(
    Effect.flatMap(FileSystem, (fs) => fs.stat(draft)),
    inRealTime(Clock.currentTimeMillis),
    ({ mtime }, now) => Option.exists(mtime, (at) => Math.abs(now - at.getTime()) > MINUTE_MS),
  )

/** Replaces a file in one step, readable by its owner only. */
export const writeAtomically = (path: string, text: string): Effect.Effect<void, IoFailed, FileSystem | Path> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    // A rename would put a file in the place of a pipe or a device.
    const there = yield* statOf(path)
    if (there && there.type !== "File") return yield* fs.writeFileString(path, text)
    // Writing to the link's target keeps a symbolic link in place.
    const target = yield* Effect.orElseSucceed(fs.realPath(path), () => path)
    const draft = yield* draftBeside(target, isUntouched)
    yield* fs.makeDirectory((yield* Path).dirname(target), { recursive: true, mode: 0o700 })
    const write = Effect.zipRight(fs.writeFileString(draft, text, { mode: 0o600 }), flushFile(draft))
    yield* throughDraft({ draft, path: target }, write)
  }).pipe(Effect.mapError(ioFailed(`write ${path}`)))
