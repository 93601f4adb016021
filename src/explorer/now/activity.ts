import type { Output } from "../client.ts"
import { useRead } from "../use-read.ts"

const [SOON_MS, LONGEST_MS] = [1500, 120_000]
/** While every session only waits, looking takes at most this small a share of the daemon's time. */
const IDLE_RATIO = 1000

/** An agent comes to a permission prompt without writing anything, and the daemon knows only some processes. */
const againAfter = ({ sessions }: Output<"explorer ps">, tookMs: number): number | undefined => {
  if (sessions.some(({ state }) => state === "working")) return SOON_MS
  const isAnyOpen = sessions.some(({ state }) => state !== "ended")
  return isAnyOpen ? Math.min(LONGEST_MS, Math.max(SOON_MS, IDLE_RATIO * tookMs)) : LONGEST_MS
}

/** A run's own process may end without writing anything. */
export const whileUnderWay = {
  againAfter: ({ run }: Output<"explorer run">): number | undefined =>
    run?.stopped === null && !run.unattended ? 5000 : undefined,
}

/** This machine's sessions, and the latest run of the project on show. */
export const useActivity = () => ({
  ps: useRead("explorer ps", {}, { everywhere: true, againAfter }),
  run: useRead("explorer run", {}, whileUnderWay),
})
