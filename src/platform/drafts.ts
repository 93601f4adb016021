// Files are made under a draft's name and then renamed, so that a crash leaves the old or the new.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type IoFailed, ioFailed } from "../contract/mod.ts"
import { Ids } from "../store/mod.ts"
import { inRealTime } from "./real-time.ts"
import { MINUTE_MS } from "./time.ts"

const DRAFT = /^(.+)\.[0-9a-f]{8}\.tmp$/

/** A new name beside a path. Its earlier drafts, which may hold secrets, go if a crash left them. */
export const draftBeside = <R>(
  path: string,
  isAbandoned: (draft: string) => Effect.Effect<boolean, unknown, R>,
): Effect.Effect<string, never, FileSystem | Path | Ids | R> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const { basename, dirname, join } = yield* Path
    for (const name of yield* Effect.orElseSucceed(fs.readDirectory(dirname(path)), () => [])) {
      if (DRAFT.exec(name)?.[1] !== basename(path)) continue
      const draft = join(dirname(path), name)
      yield* Effect.ignore(Effect.whenEffect(fs.remove(draft), isAbandoned(draft)))
    }
    return `${path}.${yield* (yield* Ids).hex(8)}.tmp`
  })

const isUntouched = (draft: string) =>
  Effect.zipWith(
    Effect.flatMap(FileSystem, (fs) => fs.stat(draft)),
    inRealTime(Clock.currentTimeMillis),
    ({ mtime }, now) => Option.exists(mtime, (at) => Math.abs(now - at.getTime()) > MINUTE_MS),
  )

/** Replaces a file in one step, readable by its owner only. */
export const writeAtomically = (path: string, text: string): Effect.Effect<void, IoFailed, FileSystem | Path | Ids> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    // A rename would put a file in the place of a pipe or a device.
    const there = yield* Effect.option(fs.stat(path))
    if (Option.exists(there, ({ type }) => type !== "File")) return yield* fs.writeFileString(path, text)
    // Writing to the link's target keeps a symbolic link in place.
    const target = yield* Effect.orElseSucceed(fs.realPath(path), () => path)
    const draft = yield* draftBeside(target, isUntouched)
    yield* fs.makeDirectory((yield* Path).dirname(target), { recursive: true, mode: 0o700 })
    yield* fs.writeFileString(draft, text, { mode: 0o600 }).pipe(
      Effect.zipRight(Effect.scoped(Effect.flatMap(fs.open(draft, { flag: "r+" }), (file) => file.sync))),
      Effect.zipRight(fs.rename(draft, target)),
      Effect.onError(() => Effect.ignore(fs.remove(draft))),
    )
  }).pipe(Effect.mapError(ioFailed(`write ${path}`)))
