// One-time links. Only someone who can write under ORLOP_HOME can make one, and that is the whole proof of identity.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { ioFailed } from "../contract/mod.ts"
import type { Machine } from "../platform/mod.ts"
import { MINUTE_MS, sha256 } from "../platform/mod.ts"
import { homePath } from "../project/mod.ts"
import { newSecret } from "./keys.ts"

export const TICKET_MINUTES = 5

const ticketFolder = homePath("daemon", "tickets")

/** A ticket is kept as a file that is named by its hash and holds its expiry. */
const isLive = Effect.fnUntraced(function* (file: string) {
  return Number(yield* (yield* FileSystem).readFileString(file)) > (yield* Clock.currentTimeMillis)
})

export const issueTicket = Effect.gen(function* () {
  const [fs, { join }, folder] = yield* Effect.all([FileSystem, Path, ticketFolder])
  yield* fs.makeDirectory(folder, { recursive: true, mode: 0o700 })
  const files = (yield* fs.readDirectory(folder)).map((name) => join(folder, name))
  yield* Effect.forEach(files, (file) => Effect.ignore(Effect.unlessEffect(fs.remove(file), isLive(file))))
  const ticket = yield* newSecret
  const expiresAt = (yield* Clock.currentTimeMillis) + TICKET_MINUTES * MINUTE_MS
  yield* fs.writeFileString(join(folder, sha256(ticket)), String(expiresAt), { mode: 0o600 })
  return { ticket, expiresAt }
}).pipe(Effect.mapError(ioFailed("make a link to the explorer")))

/** Whether someone holds a link that they have yet to open. */
export const isLinkWaiting: Effect.Effect<boolean, never, FileSystem | Path | Machine> = Effect.gen(function* () {
  const [fs, { join }, folder] = yield* Effect.all([FileSystem, Path, ticketFolder])
  return yield* Effect.exists(yield* fs.readDirectory(folder), (name) => isLive(join(folder, name)))
}).pipe(Effect.orElseSucceed(() => false))

/** True for the one caller that takes a live ticket away. Of two that race, only one can rename it. */
export const redeemTicket = (ticket: string): Effect.Effect<boolean, never, FileSystem | Path | Machine> =>
  Effect.gen(function* () {
    const [fs, { join }, folder] = yield* Effect.all([FileSystem, Path, ticketFolder])
    const file = join(folder, sha256(ticket))
    const taken = `${file}.taken`
    yield* fs.rename(file, taken)
    return yield* Effect.zipLeft(isLive(taken), fs.remove(taken))
  }).pipe(Effect.orElseSucceed(() => false))
