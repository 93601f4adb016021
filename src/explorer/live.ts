// The page's one line to the daemon. Every read follows what it says.
import { useEffect, useState } from "preact/hooks"
import type { News } from "../daemon/mod.ts"
import { nextNews, type Trouble } from "./client.ts"

export interface Live {
  /** The last that was heard. There is none until the first. */
  readonly news: News | undefined
  /** Why nothing is being heard. */
  readonly trouble: Trouble | undefined
  /** Rises each time that the line is mended, when anything may have changed. */
  readonly mendings: number
}

const RETRY_MS = 1000
const BREATH_MS = 200
/** The daemon says something every twenty seconds. */
const SILENCE_MS = 30_000

let live: Live = { news: undefined, trouble: undefined, mendings: 0 }
const changes = new EventTarget()
const announce = () => changes.dispatchEvent(new Event("change"))

export const liveNow = (): Live => live

/** Resolves when `holds`, after `mostMs`, or on the signal, whichever is first. */
export const until = (holds: () => boolean, signal?: AbortSignal, mostMs?: number): Promise<void> =>
  new Promise((resolve) => {
    const timer = mostMs === undefined ? undefined : setTimeout(() => finish(), mostMs)
    const finish = () => {
      clearTimeout(timer)
      changes.removeEventListener("change", check)
      signal?.removeEventListener("abort", finish)
      resolve()
    }
    const check = () => (signal?.aborted || holds()) && finish()
    changes.addEventListener("change", check)
    signal?.addEventListener("abort", finish)
    check()
  })

export const pause = (ms: number, signal?: AbortSignal): Promise<void> => until(() => false, signal, ms)

/** A hidden tab asks nothing. That spares the daemon, and the six connections that a browser allows all its tabs. */
export const followChanges = async (): Promise<never> => {
  let asking = new AbortController()
  document.addEventListener("visibilitychange", () => {
    asking.abort()
    announce()
  })
  // Another tab has followed a new link, and its token will do here too.
  addEventListener("storage", () => asking.abort())

  for (;;) {
    await until(() => !document.hidden)
    asking = new AbortController()
    const { signal } = asking
    const seen = live.trouble ? undefined : live.news
    const { data, trouble } = await nextNews(seen, AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]))
    if (signal.aborted) continue
    const next = { news: data ?? live.news, trouble, mendings: live.mendings + (data && live.trouble ? 1 : 0) }
    const isNew = JSON.stringify(next) !== JSON.stringify(live)
    live = next
    if (isNew) announce()
    if (trouble) await pause(trouble.error === "unauthenticated" ? SILENCE_MS : RETRY_MS, signal)
    // A daemon that is stopping answers at once, with nothing new.
    else if (!isNew) await pause(BREATH_MS, signal)
  }
}

/** Draws the caller again when a part of what is heard changes. */
export const useLive = <A>(part: (live: Live) => A): A => {
  const [, setSeen] = useState(() => JSON.stringify(part(live)))
  useEffect(() => {
    const changed = () => setSeen(JSON.stringify(part(live)))
    changed()
    changes.addEventListener("change", changed)
    return () => changes.removeEventListener("change", changed)
  }, [])
  return part(live)
}
