// Which files are Claude Code's, beyond its own folder and its own record types.

import { type JsonObject, objectOf } from "../../../platform/mod.ts"
import type { Agent, Folder, Places } from "../../convert/agent.ts"

/**
 * Claude Desktop runs each task in `ORGANISATION/ACCOUNT/[agent/]local_ID/`, which has a `.claude` of its own.
 * The rest of that folder is the task's files, and `audit.jsonl`, which repeats the transcript.
 */
const TO_DESKTOP_TRANSCRIPTS =
  /^[^/]+(?:\/[^/]+(?:\/agent)?(?:\/local_[^/]+(?:\/\.claude(?:\/projects(?:\/.+)?)?)?)?)?$/
const IN_DESKTOP_TASK = /(?:^|\/)local_[^/]+\/(?:audit\.jsonl$|outputs\/|uploads\/)/

const desktopFolders = ({ env, userHome }: Places): ReadonlyArray<Folder> =>
  [
    env.XDG_CONFIG_HOME || `${userHome}/.config`,
    `${userHome}/Library/Application Support`,
    env.APPDATA || `${userHome}/AppData/Roaming`,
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

/** Adds Claude Desktop's sessions to Claude Code's, and leaves out the files that only look like them. */
export const withClaudeFiles = (claudeCode: Agent): Agent => ({
  ...claudeCode,
  folders: (places) => [...claudeCode.folders(places), ...desktopFolders(places)],
  recognise: (path) => (IN_DESKTOP_TASK.test(path) ? undefined : claudeCode.recognise(path)),
  wrote: (record) => isLeftover(record) || (claudeCode.wrote(record) && !isQwen(record)),
})
