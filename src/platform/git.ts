import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { diskFaultIn, diskFull, Refused } from "../contract/mod.ts"
import { type Environment, Machine } from "./machine.ts"
import { inRealTime } from "./real-time.ts"
import { Shell } from "./shell.ts"

export class GitRefused extends Refused("git_refused") {}

/** Enough to clone or check out a large repository. A remote or a hook that says nothing could take for ever. */
const LONGEST_MINUTES = 10

const runGit = (variables: Environment, cwd: string, args: ReadonlyArray<string>, keptCharacters?: number) =>
  Effect.gen(function* () {
    // Inside a git hook these point at the hook's repository, whatever the folder.
    const env = Struct.omit((yield* Machine).env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    const { exitCode, stdout, output } = yield* (yield* Shell).run({
      command: ["git", ...args],
      cwd,
      env: { ...env, ...variables },
      limit: `${LONGEST_MINUTES} minutes`,
      keptCharacters,
    })
    const name = `git ${args.slice(0, 2).join(" ")}`
    if (exitCode === null)
      return yield* new GitRefused({ message: `${name} was stopped after ${LONGEST_MINUTES} minutes` })
    if (exitCode === 0) return stdout.trimEnd()
    const message = `${name} failed: ${output.trim()}`
    // git gives no cause when it has made a ref's file and cannot fill it, which is what a full disk does.
    if (/couldn't write '.*\.lock'$/m.test(output)) return yield* diskFull(`${name} failed`)
    return yield* diskFaultIn(message) ?? new GitRefused({ message })
  }).pipe(inRealTime)

/** Runs git in a folder, with some more variables, and gives what it printed. */
export const gitWith = (variables: Environment, cwd: string, ...args: ReadonlyArray<string>) =>
  runGit(variables, cwd, args)

const LONGEST_OUTPUT = 64_000_000

/** As `git`, for a patch or a listing, whose start is needed however long it is. */
export const wholeGitOutput = (cwd: string, ...args: ReadonlyArray<string>) =>
  Effect.filterOrFail(
    runGit({}, cwd, args, 2 * LONGEST_OUTPUT),
    ({ length }) => length <= LONGEST_OUTPUT,
    () => new GitRefused({ message: "git printed more than the limit of 64 MB" }),
  )

export const git = (cwd: string, ...args: ReadonlyArray<string>) => gitWith({}, cwd, ...args)

/** As `git`, for a question whose answer may be "none". */
export const askGit = (cwd: string, ...args: ReadonlyArray<string>) =>
  Effect.orElseSucceed(git(cwd, ...args), () => null)

export const commitOf = (cwd: string, revision: string) =>
  askGit(cwd, "rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`)

export const currentBranch = (cwd: string) => askGit(cwd, "symbolic-ref", "--quiet", "--short", "HEAD")

/** As `git`, for a command that answers by exiting 0 or 1, and has something to print in both cases. */
export const gitVerdict = Effect.fnUntraced(function* (cwd: string, ...args: ReadonlyArray<string>) {
  const env = Struct.omit((yield* Machine).env, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
  const limit = `${LONGEST_MINUTES} minutes` as const
  const { exitCode, stdout, output } = yield* (yield* Shell).run({ command: ["git", ...args], cwd, env, limit })
  if (exitCode === 0 || (exitCode === 1 && stdout !== "")) return { isYes: exitCode === 0, printed: stdout }
  const message = `git ${args[0]} failed: ${output.trim()}`
  return yield* diskFaultIn(message) ?? new GitRefused({ message })
}, inRealTime)
