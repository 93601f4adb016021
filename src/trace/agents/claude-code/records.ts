// The kinds of record that Claude Code writes.
import { type JsonObject, objectOf, textOf } from "../../../platform/mod.ts"

export const MODE_TYPES: ReadonlySet<string> = new Set(["cost-state", "mode", "permission-mode"])

export const KNOWN_TYPES: ReadonlySet<string> = new Set([
  ...MODE_TYPES,
  ...["user", "assistant", "system", "attachment", "summary", "progress", "queue-operation", "last-prompt"],
  ...["ai-title", "custom-title", "tag", "agent-name", "agent-color", "agent-setting"],
  ...["file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement"],
  ...["bridge-session", "pr-link", "frame-link", "worktree-state", "relocated", "fork-context-ref"],
  ...["api-request", "api-request-route", "api-request-shape", "api-request-blob"],
  ...["atis-latch", "isolation-latch", "tools-used", "call-started"],
])

/** The session that a fork copied a record from. */
export const copiedFrom = (record: JsonObject): string | null =>
  textOf(record.requestSessionId) ?? textOf(objectOf(record.forkedFrom).sessionId)

/** Whether a record in the user's role says that no person typed it: a skill's text, an approved plan, a notice. */
export const isGenerated = (record: JsonObject): boolean =>
  record.isMeta === true ||
  record.promptSource === "system" ||
  typeof record.planContent === "string" ||
  /^(?:task-notification|coordinator|peer|auto-continuation)$/.test(String(objectOf(record.origin).kind))

/** The heading of the plan that a session was started to carry out. */
export const planTitleIn = ({ planContent }: JsonObject): string | undefined =>
  /^#+ +(?:Plan: +)?(\S.{0,199})/m.exec(textOf(planContent) ?? "")?.[1]

/** Bedrock answers under the model's plain name. Only the id that was asked for shows the region, which has its price. */
export const modelOf = (record: JsonObject): string | null => {
  const answered = textOf(objectOf(record.message).model)
  const asked = textOf(record.requestedModel)?.replace(/\[\w+\]$/, "")
  return answered !== null && asked?.includes(`anthropic.${answered}`) ? asked : answered
}
