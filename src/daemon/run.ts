// The daemon itself: the server, the explorer, the trace watcher and sync.

import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { command, Feedback } from "../contract/mod.ts"
import { inRealTime, isoNow, version, writeAtomically } from "../platform/mod.ts"
import { awaitLock, onOwnStore } from "../store/mod.ts"
import { keepSearchIndexed, keepSynced, warmUpExplorer, watchTranscripts } from "./background.ts"
import { DaemonRunning } from "./errors.ts"
import { daemonFiles, readState, type State } from "./home.ts"
import { type Address, DaemonHost, DEFAULT_ADDRESS } from "./host.ts"
import { rotateLog } from "./logs.ts"
import { makeNews, type NewsSource } from "./news-source.ts"
import { untilFolderShows } from "./watching.ts"

/** Several homes may each have a daemon, so without a port of its own it takes any free one if it must. */
const serveOn = Effect.fnUntraced(function* (
  { host = DEFAULT_ADDRESS.host, port }: Partial<Address>,
  news: NewsSource,
) {
  const { listen } = yield* DaemonHost
  const on = (port: number) => news.serving(listen({ host, port }, news))
  return yield* port === undefined ? Effect.catchTag(on(DEFAULT_ADDRESS.port), "cannot_listen", () => on(0)) : on(port)
})

/** Runs until its state file is removed or names another process, which also ends it if its home is deleted. */
export const runDaemon = (wanted: Partial<Address>) =>
  Effect.gen(function* () {
    const [files, fs, { pid, untilExit }] = yield* Effect.all([daemonFiles, FileSystem, DaemonHost])
    const { note } = yield* Feedback
    const log = (line: string) => Effect.flatMap(isoNow, (now) => note(`${now} ${line}`))
    const logged = Effect.provideService(Feedback, { ...Feedback.silent, warn: log, note: log })

    // `stop` waits for the lock, so it must outlast all else that the process writes, its code cache included.
    yield* Effect.catchTag(
      Scope.extend(awaitLock(files.running, 1000), yield* untilExit),
      "store_busy",
      () => new DaemonRunning({ message: "this home already has a daemon", hint: command`daemon status` }),
    )
    const news = yield* makeNews
    const address = yield* logged(serveOn(wanted, news))
    yield* Effect.addFinalizer(() => news.end)
    const state: State = { pid, ...address, version, started_at: yield* isoNow }
    yield* Effect.addFinalizer(() => Effect.zipRight(Effect.ignore(fs.remove(files.state)), log("stopping")))
    yield* log(`listening on ${state.url}`)
    yield* writeAtomically(files.state, `${JSON.stringify(state)}\n`)
    yield* Effect.forkScoped(logged(onOwnStore(watchTranscripts(news))))
    yield* Effect.forkScoped(logged(keepSearchIndexed))
    yield* Effect.forkScoped(logged(onOwnStore(keepSynced)))
    yield* Effect.forkScoped(onOwnStore(warmUpExplorer))
    const isDismissed = Effect.map(readState, (found) => found?.pid !== pid)
    yield* untilFolderShows(Effect.zipRight(rotateLog, isDismissed))
    return state
  }).pipe(Effect.scoped, inRealTime)
