import { objectOf } from "../../../platform/mod.ts"
import type { Running } from "../../convert/running.ts"

export const opencodeRunning: Running = {
  program: "opencode",
  resume: (session) => ["--session", session],
  serves: /^(?:-\S+ )*(?:serve|web|acp)(?: |$)/,
  turnIn: ({ table, type, data }) => {
    if (table !== "message" && !(table === "session_message" && /^(?:user|assistant)$/.test(String(type))))
      return undefined
    const { error, finish } = objectOf(data)
    return error || (finish && finish !== "tool-calls") ? "over" : "open"
  },
}
