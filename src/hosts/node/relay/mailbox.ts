// The relay's side of its two folders. Anything in `requests` may be a link, a pipe or a folder, put there to make this
// process touch a file outside the sandbox or hang. So no link is followed, and nothing is ever written there.

import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  unlinkSync,
  watch,
  writeFileSync,
} from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { ABANDONED_AFTER_MS, acknowledgementOf, REQUEST_NAME, type RelayFolders } from "../../../harness/mod.ts"
import { MAX_INPUT_BYTES } from "../../../platform/mod.ts"

const attempt = <A>(work: () => A): Option.Option<A> => Option.liftThrowable(work)()

const isAbandoned = (file: string): boolean =>
  Option.exists(
    attempt(() => lstatSync(file)),
    ({ mtimeMs }) => Math.abs(Date.now() - mtimeMs) > ABANDONED_AFTER_MS,
  )

const namesIn = (folder: string): ReadonlyArray<string> =>
  Option.getOrElse(
    attempt(() => readdirSync(folder)),
    (): ReadonlyArray<string> => [],
  ).filter((name) => REQUEST_NAME.test(name))

/** True for the one process that gets the request. */
export const take = ({ requests }: RelayFolders, name: string): boolean =>
  Option.isSome(attempt(() => unlinkSync(join(requests, name))))

/** The requests that wait for this store. */
export const waiting = (folders: RelayFolders, address: string): ReadonlyArray<string> =>
  namesIn(folders.requests).filter((name) => name.startsWith(address) && !isAbandoned(join(folders.requests, name)))

/** A request's text, cut short just past the limit. Nothing, unless it is a plain file. */
export const readRequest = ({ requests }: RelayFolders, name: string): Option.Option<string> =>
  attempt(() => {
    const file = openSync(join(requests, name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    try {
      const info = fstatSync(file)
      if (!info.isFile()) return Option.none()
      const bytes = Buffer.alloc(Math.min(info.size, MAX_INPUT_BYTES + 1))
      return Option.some(bytes.toString("utf8", 0, readSync(file, bytes)))
    } finally {
      closeSync(file)
    }
  }).pipe(Option.flatten)

/** An answer appears whole. If it cannot be written, the agent is told in time that its call went unanswered. */
export const leaveAnswer = ({ answers }: RelayFolders, name: string, text: string): void =>
  void attempt(() => {
    writeFileSync(join(answers, `.${name}`), text, { mode: 0o600 })
    renameSync(join(answers, `.${name}`), join(answers, name))
  })

/** Removes what nobody waits for any more. */
export const sweep = (folders: RelayFolders): void => {
  for (const name of namesIn(folders.requests)) if (isAbandoned(join(folders.requests, name))) take(folders, name)
  for (const name of namesIn(folders.answers)) {
    const answer = join(folders.answers, name)
    if (take(folders, acknowledgementOf(name)) || isAbandoned(answer)) attempt(() => unlinkSync(answer))
  }
}

/** Calls `onChange` as requests arrive. Where the system has no watch to spare, the relay's own timer still finds them. */
export const watchRequests = (
  { requests }: RelayFolders,
  onChange: () => void,
): Effect.Effect<void, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.try(() => watch(requests, onChange).on("error", onChange)),
    (watcher) => Effect.sync(() => watcher.close()),
  ).pipe(Effect.ignore)
