import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { diskFaultIn, diskFull, Refused } from "../contract/mod.ts"
import { type Environment, Machine } from "./machine.ts"
import { inRealTime } from "./real-time.ts"
import { Shell } from "./shell.ts"

export class GitRefused extends Refused("git_refused") {}

/** Enough to clone or check out a large repository. A remote or a hook that says nothing could take for ever. */
const LONGEST_MINUTES = 10

/** A listing without its start would be a wrong answer, so git's output is read whole, or refused. */
const LONGEST_OUTPUT = 64_000_000
/** The end of a failure's output says why it failed. */
const OUTPUT_QUOTED = 10_000

/** `answersNo` takes exit code 1 for an answer, if something was printed with it. */
const runGit = (variables: Environment, cwd: string, args: ReadonlyArray<string>, { answersNo = false } = {}) =>
  Effect.gen(function* () {
    // Inside a git hook these point at the hook's repository, whatever the folder.
    const env = Struct.omit((yield* Machine).env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    const { exitCode, stdout, output } = yield* (yield* Shell).run({
      command: ["git", ...args],
      cwd,
      env: { ...env, ...variables },
      limit: `${LONGEST_MINUTES} minutes`,
      keptCharacters: LONGEST_OUTPUT + 1,
    })
    const name = `git ${args.slice(0, 2).join(" ")}`
    if (exitCode === null)
      return yield* new GitRefused({ message: `${name} was stopped after ${LONGEST_MINUTES} minutes` })
    if (stdout.length > LONGEST_OUTPUT)
      return yield* new GitRefused({ message: "git printed more than the limit of 64 MB" })
    if (exitCode === 0 || (answersNo && exitCode === 1 && stdout !== ""))
      return { isYes: exitCode === 0, printed: stdout.trimEnd() }
    const message = `${name} failed: ${output.slice(-OUTPUT_QUOTED).trim()}`
    // git gives no cause when it has made a ref's file and cannot fill it, which is what a full disk does.
    if (/couldn't write '.*\.lock'$/m.test(output)) return yield* diskFull(`${name} failed`)
    return yield* diskFaultIn(message) ?? new GitRefused({ message })
  }).pipe(inRealTime)

/** Runs git in a folder, with some more variables, and gives what it printed. */
export const gitWith = (variables: Environment, cwd: string, ...args: ReadonlyArray<string>) =>
  Effect.map(runGit(variables, cwd, args), ({ printed }) => printed)

export const git = (cwd: string, ...args: ReadonlyArray<string>) => gitWith({}, cwd, ...args)

/** As `git`, for a question whose answer may be "none". */
export const askGit = (cwd: string, ...args: ReadonlyArray<string>) =>
  Effect.orElseSucceed(git(cwd, ...args), () => null)

export const commitOf = (cwd: string, revision: string) =>
  askGit(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`)

export const currentBranch = (cwd: string) => askGit(cwd, "symbolic-ref", "--quiet", "--short", "HEAD")

/** As `git`, for a command that answers by exiting 0 or 1, and has something to print in both cases. */
export const gitVerdict = (cwd: string, ...args: ReadonlyArray<string>) => runGit({}, cwd, args, { answersNo: true })

/** How many files or refs to name on one command line, whose length the system limits. */
export const NAMES_AT_ONCE = 200

/** Options for a command that only reads: names come unquoted, and no file monitor or signature checker is started. */
export const PLAIN_READING: ReadonlyArray<string> = [
  "-c",
  "core.quotePath=false",
  "-c",
  "core.fsmonitor=",
  "-c",
  "log.showSignature=false",
]

/** The entries that git prints with `-z`, which it never quotes. */
export const pathsIn = (printed: string): ReadonlyArray<string> => printed.split("\0").filter(Boolean)

export const printedLines = (printed: string | null): ReadonlyArray<string> =>
  printed?.split("\n").filter(Boolean) ?? []

/** The worktrees that git has on record, the main one first. Their folders may be gone. */
export const worktreesOf = (root: string) =>
  Effect.map(git(root, "worktree", "list", "--porcelain"), (listing) =>
    listing.split("\n\n").map((entry) => ({
      path: /^worktree (.*)$/m.exec(entry)?.[1] ?? "",
      branch: /^branch refs\/heads\/(.*)$/m.exec(entry)?.[1],
    })),
  )

/** The variables that make Orlop the author of a commit. */
export const ORLOP_IDENTITY: Environment = {
  GIT_AUTHOR_NAME: "Orlop",
  GIT_AUTHOR_EMAIL: "orlop@localhost",
  GIT_COMMITTER_NAME: "Orlop",
  GIT_COMMITTER_EMAIL: "orlop@localhost",
}

/** The variables that let git commit in a folder: none, unless it does not know who the user is. */
export const gitIdentityIn = (cwd: string) =>
  Effect.map(
    Effect.forEach(["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"], (name) => askGit(cwd, "var", name)),
    (identities) => (identities.includes(null) ? ORLOP_IDENTITY : {}),
  )
