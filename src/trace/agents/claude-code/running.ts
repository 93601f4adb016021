import { integerOf, textOf } from "../../../platform/mod.ts"
import type { OwnWord, Running } from "../../convert/running.ts"

const WORDS: ReadonlyMap<unknown, OwnWord> = new Map([
  ["busy", { isBusy: true, asks: null }],
  ["idle", { isBusy: false, asks: null }],
])

export const claudeRunning: Running = {
  program: "claude",
  resume: (session) => ["--resume", session],
  cannotResume: (path) =>
    path.includes("/local-agent-mode-sessions/") ? "it is Claude Desktop's, and opens only there" : undefined,
  register: {
    folder: "sessions",
    // Keys are kept beside these.
    names: /^\d+\.json$/,
    entryOf: (_, { sessionId, pid, procStart, startedAt, pidDomain, status, waitingFor }) =>
      typeof sessionId === "string"
        ? {
            session: sessionId,
            pid: integerOf(pid) ?? undefined,
            startTicks: /^\d+$/.exec(String(procStart))?.[0],
            at: integerOf(startedAt) ?? undefined,
            domain: textOf(pidDomain) ?? undefined,
            word: status === "waiting" ? { isBusy: false, asks: textOf(waitingFor) ?? "a prompt" } : WORDS.get(status),
          }
        : undefined,
  },
}
