// Where Claude Code and Claude Desktop keep transcripts, and which files only look like them.

import { isObject, type JsonObject, objectOf } from "../../../platform/mod.ts"
import { type Agent, type Folder, foldersIn, type Places, type Recognised } from "../../convert/agent.ts"
import { appDataOf } from "../format.ts"
import { KNOWN_TYPES } from "./records.ts"

/**
 * Claude Desktop runs each task in `ORGANISATION/ACCOUNT/[agent/]local_ID/`, which has a `.claude` of its own.
 * The rest of that folder is the task's files, and `audit.jsonl`, which repeats the transcript.
 */
const TO_DESKTOP_TRANSCRIPTS =
  /^[^/]+(?:\/[^/]+(?:\/agent)?(?:\/local_[^/]+(?:\/\.claude(?:\/projects(?:\/.+)?)?)?)?)?$/
const IN_DESKTOP_TASK = /(?:^|\/)local_[^/]+\/(?:audit\.jsonl$|outputs\/|uploads\/)/

const desktopFolders = ({ env, userHome }: Places): ReadonlyArray<Folder> =>
  [
    ...appDataOf({ env, userHome }),
    // Where Windows keeps the data of the Microsoft Store's build.
    `${env.LOCALAPPDATA || `${userHome}/AppData/Local`}/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming`,
  ].map((appData) => ({
    path: `${appData}/Claude/local-agent-mode-sessions`,
    leadsToFiles: (path) => TO_DESKTOP_TRANSCRIPTS.test(path),
    isRare: true,
  }))

/** Qwen Code has the same envelope, around Gemini's messages and notes of its own. */
const isQwen = (record: JsonObject): boolean =>
  "systemPayload" in record ||
  (Array.isArray(objectOf(record.message).parts) && !("content" in objectOf(record.message)))

/** Claude Code leaves files with nothing but these, which name no session. */
const isLeftover = ({ type }: JsonObject): boolean => type === "summary" || type === "file-history-snapshot"

const recognise = (path: string): Recognised | undefined => {
  if (IN_DESKTOP_TASK.test(path)) return undefined
  const parts = path.split("/")
  const inner = parts.findIndex((part, at) => at > 0 && (part === "subagents" || part === "tool-results"))
  const session = parts[inner - 1]
  if (session && parts[inner] === "tool-results") return { role: "tool-output", session }
  const [, name = "", extension] = /^(.+?)\.(jsonl|meta\.json)$/.exec(parts.at(-1) ?? "") ?? []
  if (extension === undefined || name === "journal") return undefined
  const subagent = session || name.startsWith("agent-") ? name.replace(/^agent-/, "") : undefined
  if (extension === "jsonl") return { role: "transcript", session: session ?? (subagent ? null : name), subagent }
  return session ? { role: "subagent-meta", session, subagent } : undefined
}

const ownFolders = ({ env, userHome }: Places): ReadonlyArray<string> =>
  foldersIn(env.CLAUDE_CONFIG_DIR) ?? [`${userHome}/.claude`, `${env.XDG_CONFIG_HOME ?? `${userHome}/.config`}/claude`]

const hasEnvelope = (record: JsonObject): boolean =>
  KNOWN_TYPES.has(String(record.type)) && (isObject(record.message) || "sessionId" in record || "leafUuid" in record)

export const claudeFiles: Pick<Agent, "folders" | "recognise" | "wrote"> = {
  folders: (places) => [...ownFolders(places).map((folder) => `${folder}/projects`), ...desktopFolders(places)],
  recognise,
  wrote: (record) => isLeftover(record) || (hasEnvelope(record) && !isQwen(record)),
}
