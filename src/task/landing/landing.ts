// Merges, checks, and only then moves the branch. Until that moment, nothing that the user has is changed.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command, Feedback, ioFailed } from "../../contract/mod.ts"
import {
  type Environment,
  type GitProgram,
  gitFiltersIn,
  Machine,
  MINUTE_MS,
  same,
  sha256,
  unique,
  withGuardedGit,
  withoutHooks,
} from "../../platform/mod.ts"
import { awaitLock } from "../../store/mod.ts"
import { BranchMoved } from "../errors.ts"
import { clearScratch, scratchWorktree } from "../local/scratch-worktree.ts"
import { repositoryHere } from "../local/worktrees.ts"
import { byId, idsOf } from "../storage/tasks.ts"
import { actingFor } from "../storage/transaction.ts"
import { asFlag } from "../text/task.ts"
import { checksOf, requirePassing } from "./checks.ts"
import { requireConsent } from "./consent.ts"
import { type Choice, choose, mergeAll, requireCommitted } from "./plan.ts"
import { checkoutBeside, taskHeads } from "./repository.ts"
import { record, survey } from "./steps.ts"
import { fastForward, requireClearWay, type Target, targetIn } from "./target.ts"
import { removeWorkspace } from "./workspaces.ts"

interface Request {
  /** With none, every task that is done and has a workspace. */
  readonly id: ReadonlyArray<string>
  readonly prepare?: string
  readonly trust: boolean
  readonly discard_ignored: boolean
  readonly as?: string
}

const ATTEMPTS = 3
const PATIENCE_MS = 30 * MINUTE_MS

const commandFor = (ids: ReadonlyArray<string>, { prepare, trust, discard_ignored, as }: Request): string => {
  const flags = [
    ...(prepare === undefined ? [] : ["--prepare", prepare]),
    ...(trust ? ["--trust"] : []),
    ...(discard_ignored ? ["--discard-ignored"] : []),
  ]
  return command`task land ${ids.length === 0 ? ["--all"] : ids} ${flags} ${asFlag(as)}`
}

/** Waits for any other landing in this repository. Gives the folder for this one's own worktree. */
const takeTurn = Effect.gen(function* () {
  const [{ home }, { join }, { root, git_dir }] = [yield* Machine, yield* Path, yield* repositoryHere]
  const [folder, name] = [join(home, "landing"), sha256(git_dir, 16)]
  const make = (yield* FileSystem).makeDirectory(folder, { recursive: true, mode: 0o700 })
  yield* Effect.mapError(make, ioFailed(`create ${folder}`))
  const waiting = (yield* Feedback).progress("waiting for another landing to end")
  yield* awaitLock(join(folder, `${name}.lock`), PATIENCE_MS, waiting)
  yield* clearScratch(root, join(folder, name))
  return join(folder, name)
})

/** What stays the same when a landing has to start again. */
interface Turn {
  /** Where its own worktree goes. */
  readonly folder: string
  /** The untrusted commands that the person has agreed to. */
  readonly agreed: Set<string>
  /** The caller's own variables, for the checks: a project's tests may need git's hooks. */
  readonly env: Environment
}

/** Whether what was checked is still what would land. */
const isUnchanged = Effect.fnUntraced(function* (target: Target, { chosen }: Choice) {
  const now = yield* targetIn(target.root)
  if (now.branch !== target.branch)
    return yield* new BranchMoved({
      message: `nothing landed: ${target.root} went from ${target.branch} to ${now.branch} during the checks`,
    })
  const tasks = byId((yield* survey.serve({ ids: idsOf(chosen), deep: false })).tasks)
  const heads = yield* taskHeads(target.root, chosen)
  const isAsItWas = chosen.every(({ id, head, commands }) => {
    const task = tasks.get(id)
    return heads.get(id) === head && task?.status === "done" && same(task.commands, commands)
  })
  return isAsItWas && now.tip === target.tip
})

/** Removes the worktrees and tells the store. A landing that is killed before the end of this is finished by the next. */
const tidyUp = Effect.fnUntraced(function* (
  { root, branch }: Target,
  { chosen }: Choice,
  filters: ReadonlyArray<GitProgram>,
  { discard_ignored: discardsIgnored, as }: Request,
) {
  const tidied = yield* Effect.forEach(chosen, (task) =>
    Effect.gen(function* () {
      const { workspace, head } = task
      if (workspace === null) return { ...task, kept: null }
      yield* (yield* Feedback).progress(`removing the worktree of ${task.id}`)
      const reason = yield* removeWorkspace(root, { workspace, head }, { filters, discardsIgnored })
      return { ...task, kept: reason === null ? null : { path: workspace, reason } }
    }),
  )
  const tasks = tidied.map(({ id, head, kept }) => ({ id, commit: head, is_removed: kept === null }))
  if (tasks.length > 0) yield* record.serve({ on: branch, tasks, as })
  return tidied
})

/** Gives nothing if a branch moved while the checks ran. */
const attempt = Effect.fnUntraced(function* (request: Request, { folder, agreed, env }: Turn) {
  const surveyed = yield* survey.serve({ ids: request.id, deep: true })
  const root = yield* checkoutBeside(surveyed.workspaces)
  const target = yield* targetIn(root)
  const choice = yield* withGuardedGit(root, [], choose(surveyed, target, request.id.length > 0))
  const { result, merges } = yield* withGuardedGit(root, [], mergeAll(target, choice))

  // Git needs its filters, so the person is asked about them, where other programs are just switched off.
  const filters = merges.size === 0 ? [] : yield* gitFiltersIn(root)
  // A task with no merge of its own may still arrive now, within the branch of another.
  const arriving = byId(
    merges.size === 0 ? [] : choice.chosen.filter(({ id, branch }) => merges.has(id) || choice.unmerged.has(branch)),
  )
  const checks = yield* checksOf([...arriving.values()])
  yield* requireConsent(checks, filters, {
    project: surveyed.project_id,
    actor: (yield* actingFor(request)).actor,
    trustsAll: request.trust,
    agreed,
    trusting: commandFor(idsOf(choice.chosen), { ...request, trust: true }),
  })
  const workspaces = yield* requireCommitted(choice, filters)

  if (merges.size > 0) {
    const again = commandFor(request.id, request)
    const { ignored } = yield* withGuardedGit(root, filters, requireClearWay(target, result, again))
    const setting = { sources: [...workspaces, { folder: root, ignored }], prepare: request.prepare, choice, env }
    if (checks.length > 0 || request.prepare !== undefined)
      yield* Effect.scoped(
        Effect.flatMap(scratchWorktree(root, folder, result, filters), (at) => requirePassing(at, checks, setting)),
      )
    if (!(yield* isUnchanged(target, choice))) return undefined
    yield* withGuardedGit(root, filters, fastForward(target, result, again))
  }
  const tidied = yield* tidyUp(target, choice, filters, request)
  return {
    branch: target.branch,
    checkout: root,
    before: target.tip,
    after: result,
    tasks: tidied.map(({ id, title, branch, commands, kept }) => ({
      id,
      title,
      branch,
      outcome: merges.has(id) ? ("landed" as const) : ("already_merged" as const),
      commit: merges.get(id) ?? null,
      checks: arriving.has(id) ? unique(commands.map((each) => each.command)) : [],
      kept,
    })),
    left_out: choice.leftOut,
  }
})

export const landTasks = Effect.fnUntraced(function* (request: Request) {
  const turn = { folder: yield* withoutHooks(takeTurn), agreed: new Set<string>(), env: (yield* Machine).env }
  for (let tried = 0; tried < ATTEMPTS; tried++) {
    const landed = yield* withoutHooks(attempt(request, turn))
    if (landed) return landed
  }
  return yield* new BranchMoved({
    message: `nothing landed: a branch moved during the checks, ${ATTEMPTS} times in a row; try again when it is quiet`,
    hint: commandFor(request.id, request),
  })
}, Effect.scoped)
