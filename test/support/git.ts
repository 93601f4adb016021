import { execFileSync } from "node:child_process"
import { mkdirSync } from "node:fs"

export const git = (cwd: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  }).trim()

/** A real repository with one commit. */
export const makeRepository = (folder: string, remote?: string) => {
  mkdirSync(folder, { recursive: true })
  git(folder, "init", "-b", "main")
  git(folder, "commit", "--allow-empty", "-m", "start")
  if (remote) git(folder, "remote", "add", "origin", remote)
  return folder
}
