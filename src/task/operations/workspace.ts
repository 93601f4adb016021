import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import {
  command,
  NoArguments,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  toggle,
} from "../../contract/mod.ts"
import {
  askGit,
  columns,
  commitOf,
  counted,
  exists,
  GitRefused,
  git,
  labelled,
  Machine,
  ProgramMissing,
  resolvePath,
  StringOrNull,
  Strings,
  worktreesOf,
} from "../../platform/mod.ts"
import { NotARepository, noteCheckout, projectErrors } from "../../project/mod.ts"
import { DirtyWorkspace, guardErrors, lookupErrors, WorkspaceNotFound } from "../errors.ts"
import { ignoredIn } from "../local/changes.ts"
import { createWorktree, locateWorkspace, repositoryHere, unsavedIn } from "../local/worktrees.ts"
import { heldByAnother, unless } from "../rules/acting.ts"
import { Line } from "../rules/fields.ts"
import { branchOf, Status, type Task } from "../rules/task.ts"
import { getTask, tasksWith } from "../storage/tasks.ts"
import { reading } from "../storage/transaction.ts"
import { TaskView } from "../storage/views.ts"
import { asFlag, few, headline, nextStep } from "../text/task.ts"
import { as, changeTask, id, overridable, requestFor, short } from "./shared.ts"

export const workspaceAdd = operationWithLocalStep({
  path: "task workspace add",
  description: "make a git worktree on a task's branch, where its verify commands then run",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({
    id,
    as,
    workspace: optional(Line, "the worktree; without it, only checks that the caller may add one"),
  }),
  cli: { positionals: ["id"] },
  output: TaskView,
  errors: [...guardErrors, NotARepository, GitRefused, ProgramMissing],
  local: {
    args: Schema.Struct({
      id,
      path: optional(NonBlank, "where to put it (default: under ORLOP_HOME/workspaces)"),
      base: optional(NonBlank, "the commit that a new branch starts from (default: HEAD)"),
      as,
    }),
    run: Effect.fnUntraced(function* ({ path, base, ...input }, send) {
      const { root } = yield* repositoryHere
      const task = yield* send(input)
      const branch = branchOf(task)
      const [main, ...linked] = yield* worktreesOf(root)
      const known = linked.find((each) => each.branch === branch)?.path
      for (const place of [task.workspace ?? [], known ?? []].flat()) {
        const workspace = yield* locateWorkspace(place)
        if (workspace !== undefined) return workspace === task.workspace ? task : yield* send({ ...input, workspace })
      }
      if (main?.branch === branch)
        return yield* new GitRefused({
          message: `${branch} is checked out in ${main.path}; work there, or switch it to another branch`,
        })
      if (known !== undefined && (yield* exists(known)))
        return yield* new GitRefused({
          message: `${branch} is checked out in ${known}, which no longer belongs to this repository; move that folder, then try again`,
        })
      // Git keeps a branch checked out in a folder that was deleted, until it is told to forget that.
      if (known !== undefined) yield* git(root, "worktree", "remove", "--", known)
      const folder =
        path === undefined
          ? (yield* Path).join((yield* Machine).home, "workspaces", task.project_id, branch)
          : yield* resolvePath(path)
      const workspace = yield* createWorktree(root, folder, branch, base)
      yield* noteCheckout(workspace)
      return yield* send({ ...input, workspace })
    }),
  },
  run: ({ workspace, ...input }) =>
    changeTask(input, (task, by) =>
      unless(
        [heldByAnother(task, by)],
        by,
        workspace === undefined ? [] : [{ type: "attached", set: { workspace, branch: branchOf(task) } }],
      ),
    ),
  render: ({ workspace }) => workspace ?? "",
})

const Workspace = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  status: Status,
  branch: Schema.String,
  path: Schema.String,
})

const workspaceOf = (task: Task) =>
  task.workspace === null
    ? []
    : [{ id: task.id, title: task.title, status: task.status, branch: branchOf(task), path: task.workspace }]

export const workspaceList = operation({
  path: "task workspace list",
  description: "list the tasks that have a worktree",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: NoArguments,
  output: Schema.Struct({ workspaces: Schema.Array(Workspace) }),
  errors: projectErrors,
  run: () =>
    reading({}, () => Effect.map(tasksWith("workspace"), (tasks) => ({ workspaces: tasks.flatMap(workspaceOf) }))),
  render: ({ workspaces }, style) =>
    workspaces.length === 0
      ? "no workspaces"
      : columns(
          style,
          workspaces.map(({ id, status, path }) => [style.cyan(id), status, path]),
        ),
})

export const workspaceShow = operationWithLocalStep({
  path: "task workspace show",
  description: "show where a task's worktree is, and what in it is not committed",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({
    ...Workspace.fields,
    present: Schema.Boolean,
    head: StringOrNull,
    unsaved: Strings,
    ignored: Strings,
  }),
  errors: [...lookupErrors, WorkspaceNotFound, GitRefused, ProgramMissing],
  local: {
    args: Schema.Struct({ id }),
    run: Effect.fnUntraced(function* (args, send) {
      const found = yield* send(args)
      const path = yield* locateWorkspace(found.path)
      if (path === undefined) return found
      return {
        ...found,
        path,
        present: true,
        head: yield* commitOf(path, "HEAD"),
        unsaved: yield* unsavedIn(path),
        ignored: yield* ignoredIn(path),
      }
    }),
  },
  run: (input) =>
    reading({}, function* () {
      const task = yield* getTask(input.id)
      const [found] = workspaceOf(task)
      if (found) return { ...found, present: false, head: null, unsaved: [], ignored: [] }
      return yield* new WorkspaceNotFound({
        task: task.id,
        message: `${task.id} has no workspace`,
        hint: command`task workspace add ${task.id}`,
      })
    }),
  render: ({ path, branch, present, head, unsaved, ignored }, style) =>
    labelled(style, [
      ["path", present ? path : `${path} (no worktree of this repository is there)`],
      ["branch", branch],
      ["head", head],
      ["unsaved", present && (few(unsaved, 20) || "nothing")],
      ["ignored", few(ignored, 20)],
    ]),
})

const releaseArgs = {
  id,
  discard_ignored: toggle("also delete the files in it that git ignores, such as .env or node_modules"),
  ...overridable,
}

const Removal = Schema.Struct({
  /** The folder that was deleted, and what went with it that git does not have. */
  removed: StringOrNull,
  deleted: Strings,
  /** A folder that was left as it is, since it is no worktree of this repository. */
  left: StringOrNull,
})
type Removal = typeof Removal.Type

const NOTHING: Removal = { removed: null, deleted: [], left: null }

const removeWorktree = Effect.fnUntraced(function* (
  stored: string,
  { id, discard_ignored, force, as }: Schema.Struct.Type<typeof releaseArgs>,
) {
  const path = yield* locateWorkspace(stored)
  if (path === undefined) {
    if (yield* exists(stored)) return { lost: [], ...NOTHING, left: stored }
    // Else git would keep the branch checked out in a folder that is gone.
    yield* Effect.ignore(Effect.flatMap(repositoryHere, ({ root }) => askGit(root, "worktree", "remove", "--", stored)))
    return { lost: [], ...NOTHING }
  }
  const [unsaved, ignored] = [yield* unsavedIn(path), yield* ignoredIn(path)]
  const lost = [...unsaved, ...(discard_ignored ? [] : ignored.map((file) => `${file} (ignored by git)`))]
  if (lost.length > 0 && !force) {
    return yield* new DirtyWorkspace({
      message:
        unsaved.length > 0
          ? `removing ${path} would lose ${counted(unsaved.length, "change")}; commit first`
          : `removing ${path} would delete what git ignores: ${few(ignored, 5)}; move out what you need first`,
      missing: lost,
      hint:
        unsaved.length > 0
          ? command`task workspace show ${id}`
          : command`task workspace release ${id} --discard-ignored ${asFlag(as)}`,
    })
  }
  yield* git(path, "worktree", "remove", ...(force ? ["--force"] : []), "--", path)
  return { lost, ...NOTHING, removed: path, deleted: [...unsaved, ...ignored] }
})

export const workspaceRelease = operationWithLocalStep({
  path: "task workspace release",
  description: "remove a task's worktree, keeping its branch and claim; release gives up the claim",
  effect: "destroys",
  access: { reach: "project", role: "write" },
  input: Schema.Struct({
    id,
    ...overridable,
    removed: toggle("the worktree is gone; without it, only checks that the caller may remove it"),
    lost: Strings,
  }),
  cli: { positionals: ["id"], short },
  output: Schema.Struct({ ...TaskView.fields, ...Removal.fields }),
  errors: [...guardErrors, DirtyWorkspace, GitRefused, ProgramMissing],
  local: {
    args: Schema.Struct(releaseArgs),
    run: Effect.fnUntraced(function* (args, send) {
      const request = Struct.omit(args, "discard_ignored")
      const task = yield* send({ ...request, removed: false, lost: [] })
      if (task.workspace === null) return task
      const { lost, ...removal } = yield* removeWorktree(task.workspace, args)
      return { ...(yield* send({ ...request, removed: true, lost })), ...removal }
    }),
  },
  run: ({ removed, lost, ...input }) =>
    changeTask(requestFor("workspace release", input, "id"), (task, by) =>
      unless(
        [heldByAnother(task, by), lost.length > 0 && new DirtyWorkspace({ message: "unsaved work", missing: lost })],
        by,
        removed ? [{ type: "detached", set: { workspace: null } }] : [],
      ),
    ).pipe(Effect.map((task) => ({ ...task, ...NOTHING }))),
  render: ({ removed, deleted, left, ...task }, style, { as }) => [
    `${removed === null ? "no workspace is recorded now for" : "removed the workspace of"} ${headline(style, task)}`,
    deleted.length > 0 && `deleted with it: ${deleted.join(", ")}`,
    left !== null && style.yellow(`${left} is no worktree of this repository, so its files are still there`),
    removed === null && left === null && "there was nothing to delete on this machine",
    style.next(nextStep(task, as)),
  ],
})
