// The notes by which a command finds its session, as `harness/hooks/ancestors.ts` describes. The launcher bundles this.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { ancestorKeys, fromListing, type Processes } from "../../harness/hooks/ancestors.ts"
import { NOTES_FOLDER } from "../../harness/hooks/notes.ts"
import { AGENT_SESSIONS } from "../../project/agent-sessions.ts"

const KEPT_MS = 30 * 86_400_000

const fromProc: Processes = (id) => {
  if (!existsSync(`/proc/${id}/stat`)) return undefined
  // The fields after the program's name, which may hold spaces.
  const fields = readFileSync(`/proc/${id}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ")
  const command = readFileSync(`/proc/${id}/cmdline`, "utf8").replaceAll("\0", " ")
  return { parent: Number(fields[1]), started: fields[19] ?? "", command }
}

/** The launcher has no Effect, and so no `Shell`. */
const processes = (): Processes =>
  process.platform === "linux"
    ? fromProc
    : fromListing(
        process
          .getBuiltinModule("node:child_process")
          .execFileSync("/bin/ps", ["-A", "-o", "pid=,ppid=,lstart=,command="], {
            encoding: "utf8",
            env: { LC_ALL: "C", TZ: "UTC" },
            maxBuffer: 64_000_000,
          }),
      )

const folderKeys = (folder: string): ReadonlyArray<string> => [
  encodeURIComponent(folder.toLowerCase()),
  ...(dirname(folder) === folder ? [] : folderKeys(dirname(folder))),
]

/** Windows has no quick way to list processes, so there a folder has the session that last started in it. */
const keysFrom = (cwd: string): ReadonlyArray<string> =>
  process.platform === "win32" ? folderKeys(resolve(cwd)) : ancestorKeys(process.ppid, processes())

export const noteSession = (home: string, agent: string, session: string, cwd: string): void => {
  if (!AGENT_SESSIONS[agent]?.marker) return
  const folder = join(home, NOTES_FOLDER, agent)
  if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 })
  for (const key of keysFrom(cwd).slice(0, 1)) writeFileSync(join(folder, key), session, { mode: 0o600 })
  for (const name of readdirSync(folder))
    if (statSync(join(folder, name)).mtimeMs < Date.now() - KEPT_MS) rmSync(join(folder, name), { force: true })
}

/** Throws if the agent's hooks have noted none for that process. */
export const sessionOfProcess = (home: string, agent: string, key: string): string =>
  readFileSync(join(home, NOTES_FOLDER, agent, key), "utf8")

/** The session variable that this process would have, if the agent that started it set one. */
export const notedSession = (
  home: string,
  env: Readonly<Record<string, string | undefined>>,
  cwd: string,
): Readonly<Record<string, string>> => {
  for (const [name, { variable, marker }] of Object.entries(AGENT_SESSIONS)) {
    if (!marker || !env[marker] || env[variable]) continue
    const note = keysFrom(cwd)
      .map((key) => join(home, NOTES_FOLDER, name, key))
      .find(existsSync)
    const session = note && readFileSync(note, "utf8")
    if (session) return { [variable]: session }
  }
  return {}
}
