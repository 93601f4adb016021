// Gemini CLI keeps `tmp/PROJECT/chats/session-….jsonl`, and each subagent in `chats/SESSION/ID.jsonl`.

import { objectOf, sha256 } from "../../../platform/mod.ts"
import { type Agent, type Folder, foldersIn } from "../../convert/agent.ts"
import { objectAt } from "../side-files.ts"

/** These hold many files, and no chat. */
const BULKY = /^(?:tmp\/)?[^/]+\/(?:tool-outputs|checkpoints)$/

export const geminiFiles: Pick<Agent, "folders" | "recognise" | "folderAround"> = {
  // Its variable names the folder that holds `.gemini`; ccusage's names that folder's `tmp`, or the folder itself.
  folders: ({ env, userHome }) => {
    const home = env.GEMINI_CLI_HOME || userHome
    const folder = (path: string, isRare = false): Folder => ({
      path,
      isRare,
      leadsToFiles: (inner) => !BULKY.test(inner),
    })
    return (
      foldersIn(env.GEMINI_DATA_DIR)?.map((path) => folder(path)) ?? [
        folder(`${home}/.gemini/tmp`),
        ...(env.GEMINI_CLI_HOME ? [folder(`${home}/tmp`)] : []),
        // Where it writes from inside macOS's sandbox.
        folder(`${home}/.cache/.gemini/tmp`, true),
      ]
    )
  },

  recognise: (path) => {
    const [, session, subagent] = /(?:^|\/)chats\/([^/]+)\/(?!session-)([^/]+)\.jsonl?$/.exec(path) ?? []
    if (session) return { role: "transcript", session, subagent }
    return /(?:^|\/)(?:chats\/.+|session-[^/]+)\.jsonl?$/.test(path) ? { role: "transcript", session: null } : undefined
  },

  folderAround: (path, around) => {
    const [, tmp, project] = /^(.*)\/([^/]+)\/chats\//.exec(path) ?? []
    if (tmp === undefined) return null
    const marked = around.textAt(`${tmp}/${project}/.project_root`)?.trim()
    if (marked) return marked
    // Older versions named a project's folder by the hash of its path.
    const registry = objectOf(objectAt(around, `${tmp}/../projects.json`).projects)
    return Object.keys(registry).find((folder) => registry[folder] === project || sha256(folder) === project) ?? null
  },
}
