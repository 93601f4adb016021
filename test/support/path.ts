import { existsSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs"
import { delimiter, join, resolve } from "node:path"

const CLIENTS = ["claude", "codex", "cursor", "cursor-agent", "gemini", "opencode", "copilot", "pi", "qwen"]

/** `path` with no agent client on it. A folder that holds one is replaced by links, under `scratch`, to the rest. */
export const withoutClients = (path: string, scratch: string) =>
  path
    .split(delimiter)
    .map((folder) => {
      if (!CLIENTS.some((name) => existsSync(join(folder, name)))) return folder
      const links = mkdtempSync(join(scratch, "bin-"))
      for (const name of readdirSync(folder).filter((each) => !CLIENTS.includes(each)))
        symlinkSync(resolve(folder, name), join(links, name))
      return links
    })
    .join(delimiter)
