import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, NonBlank, operation, optional, repeated, toggle } from "../../contract/mod.ts"
import {
  columns,
  counted,
  GitRefused,
  oneLine,
  ProgramMissing,
  StringOrNull,
  Strings,
  unique,
} from "../../platform/mod.ts"
import { NotARepository } from "../../project/mod.ts"
import {
  BranchMoved,
  BranchNotFound,
  DirtyCheckout,
  DirtyWorkspace,
  lookupErrors,
  MergeConflict,
  NoTarget,
  UnmergedDependency,
  VerifyFailed,
  VerifyRedacted,
  VerifyUntrusted,
  WrongState,
} from "../errors.ts"
import { landTasks } from "../landing/landing.ts"
import { Name } from "../rules/fields.ts"
import { as } from "./shared.ts"

const Landed = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  branch: Schema.String,
  outcome: Schema.Literal("landed", "already_merged"),
  /** Its merge commit, if one was made. */
  commit: StringOrNull,
  /** Its commands, which passed on the merged result. */
  checks: Strings,
  /** Its worktree, if that was not removed. */
  kept: Schema.NullOr(Schema.Struct({ path: Schema.String, reason: Schema.String })),
})

const remarkOn = ({ outcome, checks }: typeof Landed.Type): string =>
  outcome === "already_merged"
    ? "nothing to merge"
    : checks.length === 0
      ? "landed; it has no verify command"
      : "landed"

export const land = operation({
  path: "task land",
  description: "merge done tasks into your checkout's branch, if the merged result passes their verify commands",
  effect: "writes",
  access: { reach: "project" },
  localOnly: true,
  grants: true,
  input: Schema.Struct({
    id: repeated(Name, "the tasks' ids; leave them out with --all"),
    all: toggle("every task that is done and has a workspace"),
    prepare: optional(NonBlank, "a command to run in the merged files before the checks, such as npm ci"),
    trust: toggle("run the commands that this machine does not trust, this once; without it they are listed"),
    discard_ignored: toggle("also remove a worktree that holds files which git ignores, such as .env"),
    as,
  }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({
    branch: Schema.String,
    checkout: Schema.String,
    /** The branch's last commit, before and after. */
    before: Schema.String,
    after: Schema.String,
    tasks: Schema.Array(Landed),
    left_out: Schema.Array(Schema.Struct({ id: Schema.String, reason: Schema.String })),
  }),
  errors: [
    ...lookupErrors,
    BadUsage,
    NotARepository,
    GitRefused,
    ProgramMissing,
    NoTarget,
    BranchNotFound,
    WrongState,
    UnmergedDependency,
    MergeConflict,
    DirtyWorkspace,
    DirtyCheckout,
    VerifyRedacted,
    VerifyUntrusted,
    VerifyFailed,
    BranchMoved,
  ],
  run: Effect.fnUntraced(function* ({ all, ...request }) {
    if (all === request.id.length > 0)
      return yield* new BadUsage({ message: "give either the ids of some tasks or --all", hint: command`task board` })
    return yield* landTasks(request)
  }),
  isPartial: ({ left_out }) => left_out.length > 0,
  render: ({ branch, before, after, tasks, left_out }, style) => {
    const landed = tasks.filter(({ outcome }) => outcome === "landed")
    const checks = unique(landed.flatMap((task) => task.checks))
    const kept = tasks.find((task) => task.kept)
    return [
      landed.length === 0
        ? `nothing to land on ${branch}${tasks.length + left_out.length === 0 ? ": no task that is done has work to merge" : ""}`
        : `${style.green("landed")} ${counted(landed.length, "task")} on ${branch} (${before.slice(0, 10)}..${after.slice(0, 10)}); nothing was pushed`,
      ...columns(
        style,
        tasks.map((task) => [style.cyan(task.id), oneLine(task.title), style.dim(remarkOn(task))]),
        { indent: 2 },
      ),
      ...checks.map((check) => `passed: ${oneLine(check)}`),
      ...tasks.flatMap(({ id, kept }) => (kept ? style.yellow(`kept the worktree of ${id}: ${kept.reason}`) : [])),
      ...left_out.map(({ id, reason }) => style.yellow(`left out ${id}: ${reason}`)),
      style.next(kept ? command`task workspace release ${kept.id}` : command`task board`),
    ]
  },
})
