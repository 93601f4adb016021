// Cursor's transcripts hold prompts, answers and calls, and no result, model or token. Its editor's database has
// results and models too, so a conversation that is in both is read from there.
import { objectOf, objectsOf } from "../../../platform/mod.ts"
import { isDatabaseName } from "../../convert/agent.ts"
import type { Reader } from "../../convert/reader.ts"
import { editorReading, editorSchema } from "./editor.ts"
import { folderAround, mayHaveRunIn } from "./folders.ts"
import { transcriptReading } from "./transcripts.ts"

export const reader: Reader = {
  coverage: { tokens: "no", cache: "no", failures: "only in the editor's database", checked: "samples" },
  files: [
    /\/agent-transcripts\/(?<session>[^/]+)\/subagents\/(?<subagent>[^/]+)\.jsonl$/,
    /\/agent-transcripts\/(?:[^/]+\/)?(?<session>[^/]+)\.jsonl$/,
  ],
  leadsToFiles: (path) => /^[^/]+(?:\/agent-transcripts(?:\/.+)?)?$/.test(path),
  subagentsFolder: (path) => path.replace(/[^/]+$/, "subagents"),
  keyPrefix: "cursor",
  database: { schemas: [editorSchema], names: /^state\.vscdb$/ },
  replacesItself: () => true,
  wrote: (record) =>
    record.table === "composer" ||
    (!("type" in record) && typeof record.role === "string" && Array.isArray(objectOf(record.message).content)),
  folderAround,
  mayHaveRunIn,
  running: {
    mayRunUnseen: true,
    turnIn: ({ type, role, message }) => {
      const hasCalls = objectsOf(objectOf(message).content).some((block) => block.type === "tool_use")
      if (type === "turn_ended" || (role === "assistant" && !hasCalls)) return "over"
      return role ? "open" : undefined
    },
  },
  reading: (turns, origin, remembered) =>
    isDatabaseName(origin.path ?? "") ? editorReading(turns, origin, remembered) : transcriptReading(turns, origin),
}
