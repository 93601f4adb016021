// A sandboxed agent can neither write Orlop's home nor open a socket. It leaves each call as a file in the one folder
// that it may write, and a relay outside answers in a folder that it may only read.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"

export const relayFoldersIn = (home: string, join: Path["join"]) => ({
  requests: join(home, "relay", "requests"),
  answers: join(home, "relay", "answers"),
})

export type RelayFolders = ReturnType<typeof relayFoldersIn>

export const relayFolders: Effect.Effect<RelayFolders, never, Machine | Path> = Effect.zipWith(
  Machine,
  Path,
  ({ home }, { join }) => relayFoldersIn(home, join),
)

/** A sandbox is given only those folders that exist when its command starts. */
export const makeRelayFolders = Effect.gen(function* () {
  const [fs, folders] = yield* Effect.all([FileSystem, relayFolders])
  for (const folder of [folders.requests, folders.answers])
    yield* Effect.mapError(fs.makeDirectory(folder, { recursive: true, mode: 0o700 }), ioFailed(`make ${folder}`))
  return folders
})
