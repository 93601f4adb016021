// Git forgets a worktree when it is removed, which may be before its sessions are read. So Orlop notes each checkout
// that a command or a hook runs in.
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Hash from "effect/Hash"
import * as Option from "effect/Option"
import { identifyRepository } from "./identity.ts"
import { noteFiles, notePath, readNotes, saveNote } from "./notes.ts"
import { Repository } from "./repository.ts"

const note = Effect.fnUntraced(function* ({ name, root, git_dir, remote }: Repository) {
  const text = JSON.stringify({ name, root, git_dir, remote })
  const file = yield* notePath(`${(Hash.string(text) >>> 0).toString(16)}.json`)
  if (!(yield* (yield* FileSystem).exists(file))) yield* saveNote(file, text)
}, Effect.ignore)

/** The repository that holds a folder, noted so that the folder is still known as a part of it once it is gone. */
export const noteCheckout = (folder: string) =>
  Effect.tap(identifyRepository(folder), (found) => (Option.isSome(found) ? note(found.value) : Effect.void))

export const countCheckouts = Effect.map(noteFiles(".json"), ({ length }) => length)

export const notedCheckouts = Effect.flatMap(noteFiles(".json"), (files) => readNotes(files, Repository))
