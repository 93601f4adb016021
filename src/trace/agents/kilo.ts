// Kilo is made from OpenCode, and has its tables and its export.
import type { Reader } from "../convert/reader.ts"
import { opencodeDatabase } from "./opencode/database.ts"
import { opencode } from "./opencode/mod.ts"
import { opencodeRunning } from "./opencode/running.ts"

export const reader: Reader = {
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "samples" },
  database: { schemas: opencodeDatabase.schemas, names: /^kilo[^/]*\.db$/, lookalikes: /^(?!kilo)/i },
  isLike: ["opencode"],
  deletesUndone: () => true,
  wrote: opencode.wrote,
  sessionIn: opencode.sessionIn,
  folderIn: opencode.folderIn,
  identityIn: (record) => {
    const { key, subagent } = opencode.identityIn?.(record) ?? {}
    return { key: key?.replace(/^opencode/, "kilo"), subagent }
  },
  running: { ...opencodeRunning, program: "kilo", mayRunUnseen: true },
  reading: ({ piece }, origin, remembered) => opencode.converter(piece, origin, remembered),
}
