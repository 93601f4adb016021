import { instantOf, type JsonObject, jsonText, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"
import type { Agent } from "../../convert/agent.ts"
import { addOnce } from "../../convert/facts.ts"
import { enteredWorktree } from "../../convert/git-clues.ts"
import type { Fate } from "../../convert/piece.ts"
import { readBookkeeping } from "./bookkeeping.ts"
import { claudeFiles } from "./files.ts"
import { addUncalledResults, noteCopy, readMessage } from "./messages.ts"
import { claudeRunning } from "./running.ts"
import { agentOf, isForeign, isRepeat, isSidechain, remember, resume, type Transcript, uuidOf } from "./transcript.ts"

const fateOf = (file: Transcript, record: JsonObject, type: string, ts: number | null): Fate => {
  const wasSeen = isRepeat(file, record)
  if (record.isSidechain === true && !record.agentId && file.origin.subagent === null)
    file.unnamed = file.subagents.follow(record)
  if (type !== "user" && type !== "assistant") return wasSeen ? "dropped" : readBookkeeping(file, record, type, ts)
  noteCopy(file, record)
  if (ts !== null && !isSidechain(file, record))
    file.costStates.message(ts, type === "assistant" && !isForeign(file, record))
  return readMessage(file, record, ts, wasSeen)
}

const read = (file: Transcript, record: JsonObject): void => {
  const type = textOf(record.type) ?? "unknown"
  const uuid = textOf(record.uuid)
  const ts = instantOf(record.timestamp)
  const message = objectOf(record.message)
  file.piece.facts.version ??= textOf(record.version) ?? undefined
  addOnce(file.piece.facts.cwds, textOf(record.cwd))
  addOnce(file.piece.facts.branches, textOf(record.gitBranch))
  if (record.type === "worktree-state") file.piece.addClue(enteredWorktree(objectOf(record.worktreeSession)))
  if (record.parentUuid) file.piece.gap("parent_chain_flattened")

  const toolIds = objectsOf(message.content).flatMap((block) =>
    block.type === "tool_use" || block.type === "tool_result" ? [block.id ?? block.tool_use_id] : [],
  )
  file.piece.record(type, fateOf(file, record, type, ts), {
    uuid: type === "user" || type === "assistant" ? uuidOf(file, record) : uuid,
    parent_uuid: textOf(record.parentUuid),
    message_id: textOf(message.id),
    type,
    ts,
    is_sidechain: isSidechain(file, record),
    is_compact_summary: record.isCompactSummary === true,
    tool_use_ids: toolIds.length > 0 ? jsonText(toolIds) : null,
  })
}

const mayCutBefore = (file: Transcript, record: JsonObject): boolean =>
  record.type === "assistant" &&
  (file.origin.subagent !== null || record.isSidechain !== true) &&
  file.responses.begins(agentOf(file, record), record)

export const claudeCode: Agent = {
  name: "claude-code",
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "a real client" },
  shortName: "claude",
  variables: ["CLAUDE_CONFIG_DIR"],
  hints: { folder: /^(?:[^/]+\/)?projects\// },
  keepsSubagentsBeside: true,
  interleaves: true,
  ...claudeFiles,
  running: claudeRunning,
  sessionIn: (record) => textOf(record.sessionId),
  converter: (piece, origin, remembered) => {
    const file = resume(piece, origin, remembered)
    return {
      read: (record) => read(file, record),
      mayCutBefore: (record) => mayCutBefore(file, record),
      finish: () => {
        addUncalledResults(file)
        return remember(file)
      },
    }
  },
}
