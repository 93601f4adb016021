// Where the news for open pages comes from. While none is open, it costs nothing.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Feedback, Redactor } from "../contract/mod.ts"
import { findValue, onOwnStore, query, Store, Text } from "../store/mod.ts"
import { BetweenPasses, type CorpusPlace, corpusStamp, type LastPass, transcriptFolders } from "../trace/mod.ts"
import { DaemonHost } from "./host.ts"
import { ListedProcesses } from "./listed-processes.ts"
import { type AwaitNews, News } from "./news.ts"

const STORE_LOOK_MS = 500
/** Shorter than proxies and tunnels keep a silent request. */
const LONGEST_WAIT_MS = 20_000
/** A page asks again at once, so one that has not for this long is closed or hidden. */
const GONE_AFTER_MS = 2000
/** An agent writes several lines at a time. */
const GATHER_MS = 150
/** While file events tell of changes, looking is only for those that they miss. */
const RARER_LOOKS = 12

/** It sees the writes of every process, this one included. */
const storeStamp = Effect.flatMap(Store, ({ read }) =>
  read(
    query((sql) =>
      sql.onDialectOrElse({
        pg: () => findValue(Text)`select pg_current_snapshot()::text`,
        orElse: () => findValue(Text)`select data_version || ' ' || total_changes() from pragma_data_version`,
      }),
    ),
  ),
).pipe(onOwnStore)

const isSame = Schema.equivalence(News)

const STARTING: News["reading"] = { line: "looking for transcripts", share: null }

export const makeNews = Effect.gen(function* () {
  const [{ watchFolders, hasProcess }, redactor] = yield* Effect.all([DaemonHost, Redactor])
  const services = yield* Effect.context<CorpusPlace | Store>()
  const corpusNews = Effect.unsafeMakeLatch()
  const filesChanged = Effect.unsafeMakeLatch()
  const pageOpened = Effect.unsafeMakeLatch()
  let corpus: Omit<News, "store" | "closings"> = { transcripts: "", reading: STARTING, fault: null, unreadable: 0 }
  let [askedAt, isOver] = [Number.NEGATIVE_INFINITY, false]
  const listed = new Set<number>()
  let closings = 0

  // A stamp that cannot be read is news too: the page asks again, and is told why.
  const stampOf = <E>(stamp: Effect.Effect<string | undefined, E, CorpusPlace | Store>) =>
    Effect.match(Effect.provide(stamp, services), { onSuccess: String, onFailure: () => "unreadable" })
  const tell = (changes: Partial<typeof corpus>) =>
    Effect.flatMap(redactor.withoutSecrets(changes), (shown) => {
      corpus = { ...corpus, ...shown }
      return corpusNews.release
    })
  const isPageOpen = Effect.map(Clock.currentTimeMillis, (now) => now - askedAt < GONE_AFTER_MS)

  // A daemon whose page is never opened watches no folder.
  yield* Effect.zipRight(pageOpened.await, transcriptFolders).pipe(
    Effect.flatMap((folders) => watchFolders(folders, () => filesChanged.unsafeOpen())),
    Effect.ignore,
    Effect.forkScoped,
  )

  const look = Effect.gen(function* () {
    if (!(yield* isPageOpen)) yield* Effect.zipRight(pageOpened.open, filesChanged.open)
    askedAt = yield* Clock.currentTimeMillis
    const store = yield* stampOf(storeStamp)
    for (const pid of listed) if (!hasProcess(pid) && listed.delete(pid)) closings++
    return { ...corpus, store, closings } satisfies News
  })

  const awaitNews: AwaitNews = Effect.fnUntraced(function* (seen) {
    const deadline = (yield* Clock.currentTimeMillis) + LONGEST_WAIT_MS
    for (;;) {
      const news = yield* look
      if (!seen || !isSame(news, seen) || isOver || askedAt >= deadline) return news
      yield* Effect.timeoutOption(corpusNews.await, STORE_LOOK_MS)
    }
  })

  const untilChangeForPage = Effect.repeat(Effect.zipRight(filesChanged.await, filesChanged.close), {
    until: () => isPageOpen,
  })
  const betweenPasses = Effect.fnUntraced(function* (pauseMs: number, { fault, unreadable }: LastPass) {
    yield* tell({ transcripts: yield* stampOf(corpusStamp), reading: null, fault: fault ?? null, unreadable })
    const longest = (yield* isPageOpen) ? RARER_LOOKS * pauseMs : pauseMs
    yield* Effect.timeoutOption(Effect.zipRight(untilChangeForPage, Effect.sleep(GATHER_MS)), longest)
    yield* filesChanged.close
  })

  // A pass that is done in one piece leaves no partial figure to warn of.
  const progress = (line: string, share?: number) =>
    share === undefined || share < 1 || corpus.reading
      ? tell({ reading: { line, share: share !== undefined && share >= 0 ? share : null } })
      : Effect.void

  return {
    awaitNews,
    /** Runs the server so that its reads can name the processes whose end is news. */
    serving: Effect.provideService(ListedProcesses, listed),
    /** Runs the transcript watcher so that it gives news, and looks at once when a page would want it to. */
    reporting: <A, E, R>(watcher: Effect.Effect<A, E, R>) =>
      watcher.pipe(
        Effect.provideService(BetweenPasses, betweenPasses),
        Effect.updateService(Feedback, (feedback) => ({ ...feedback, progress })),
      ),
    /** For a watcher that has stopped. */
    failed: (fault: string) => tell({ reading: null, fault }),
    /** Answers the pages that wait, so that the server can close. */
    end: Effect.suspend(() => {
      isOver = true
      return corpusNews.release
    }),
  }
})
export type NewsSource = Effect.Effect.Success<typeof makeNews>
