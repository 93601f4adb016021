// An agent in a worktree can write the repository's hooks and settings, and some settings name a program for git to run.

import * as Effect from "effect/Effect"
import { git, pathsIn } from "./git.ts"
import { type Environment, Machine, withVariables } from "./machine.ts"

type Setting = readonly [key: string, value: string]

const ALWAYS: ReadonlyArray<Setting> = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["log.showSignature", "false"],
  ["submodule.recurse", "false"],
  ["maintenance.auto", "false"],
  ["gc.auto", "0"],
]

const NAMES_A_PROGRAM = /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|hook\..+\.command)$/s
const GIT_LFS = /^git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)$/

export interface GitProgram {
  readonly key: string
  readonly command: string
  /** What the user's own settings have in its place. */
  readonly usual: string | undefined
}

/** The programs that a repository's or a worktree's own settings name. */
const gitProgramsIn = Effect.fnUntraced(function* (folder: string) {
  const printed = pathsIn(yield* git(folder, "config", "--list", "--show-scope", "-z"))
  const [users, own] = [new Map<string, string>(), new Map<string, string>()]
  for (let at = 0; at < printed.length; at += 2) {
    const [scope, [key = "", ...lines]] = [printed[at], (printed[at + 1] ?? "").split("\n")]
    if (scope === "command" || !NAMES_A_PROGRAM.test(key)) continue
    const settings = scope === "local" || scope === "worktree" ? own : users
    settings.set(key, lines.join("\n"))
  }
  return Array.from(own, ([key, command]): GitProgram => ({ key, command, usual: users.get(key) })).filter(
    ({ command, usual }) => command !== "" && command !== usual && !GIT_LFS.test(command),
  )
})

/** Those that convert a file on its way into or out of a worktree. Without them, git would write it wrongly. */
export const gitFiltersIn = (folder: string) =>
  Effect.map(gitProgramsIn(folder), (programs) => programs.filter(({ key }) => key.startsWith("filter.")))

const switchedOff = ({ key, usual }: GitProgram): ReadonlyArray<Setting> => {
  if (usual !== undefined) return [[key, usual]]
  // A file that needs its own merge driver is then a conflict, and is never merged in some other way.
  if (key.startsWith("merge.")) return [[key, "false"]]
  if (key.startsWith("hook.")) return [[key, "true"]]
  return [
    [key, ""],
    [key.replace(/\w+$/, "required"), "false"],
  ]
}

/** The variables that give git these settings, after any that `env` already gives it. */
export const gitSettingVariables = (env: Environment, settings: ReadonlyArray<Setting>): Environment => {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0)
  const numbered = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${first + at}`, key],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ])
  return { ...Object.fromEntries(numbered), GIT_CONFIG_COUNT: String(first + settings.length) }
}

const withSettings = Effect.fnUntraced(function* <A, E, R>(
  settings: ReadonlyArray<Setting>,
  work: Effect.Effect<A, E, R>,
) {
  return yield* withVariables({
    ...gitSettingVariables((yield* Machine).env, settings),
    // A replacement would show one commit in place of another.
    GIT_NO_REPLACE_OBJECTS: "1",
  })(work)
})

/** Runs work in which git starts no hook. That is enough where it neither merges, nor reads or writes a worktree's files. */
export const withoutHooks = <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Machine> =>
  withSettings(ALWAYS, work)

/** Runs work in which git, in this folder, starts no hook and none of the repository's own programs but those `allowed`. */
export const withGuardedGit = Effect.fnUntraced(function* <A, E, R>(
  folder: string,
  allowed: ReadonlyArray<GitProgram>,
  work: Effect.Effect<A, E, R>,
) {
  const barred = (yield* gitProgramsIn(folder)).filter(
    ({ key, command }) => !allowed.some((each) => each.key === key && each.command === command),
  )
  return yield* withSettings([...ALWAYS, ...barred.flatMap(switchedOff)], work)
})
