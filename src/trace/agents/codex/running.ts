import type { Running } from "../../convert/running.ts"
import { opened } from "./records.ts"

export const codexRunning: Running = {
  program: "codex",
  resume: (session) => ["resume", session],
  cannotResume: (path, session) =>
    path.includes("/archived_sessions/") ? `it is archived; run \`codex unarchive ${session}\` first` : undefined,
  register: {
    folder: "thread-writer-locks",
    names: /^[^.]+\.lock$/,
    isLocked: true,
    entryOf: (name) => ({ session: name.replace(/\.lock$/, "") }),
  },
  serves: /(?:^| )(?:app-server|mcp-server|--cd|-C)(?:[ =]|$)/,
  turnIn: (record) => {
    const { kind, payload } = opened(record)
    if (kind !== "event_msg") return undefined
    if (/^(?:task|turn)_started$/.test(String(payload.type))) return "open"
    return /^(?:task|turn)_(?:complete|aborted)$/.test(String(payload.type)) ? "over" : undefined
  },
}
