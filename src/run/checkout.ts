import * as Effect from "effect/Effect"
import { askGit, PLAIN_READING } from "../platform/mod.ts"

/**
 * Null if git cannot tell. It takes no lock, so it never gets in the way of the user's own git. It does not look inside
 * submodules: a sandboxed agent can rewrite their settings, which name programs for git to run.
 */
export const hasUncommittedWork = (root: string) =>
  Effect.map(
    askGit(root, ...PLAIN_READING, "--no-optional-locks", "status", "--porcelain", "--ignore-submodules=dirty"),
    (changes) => (changes === null ? null : changes !== ""),
  )
