import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, operation, optional, repeated, required, toggle } from "../../contract/mod.ts"
import { counted, oneLine, type Style, truncate } from "../../platform/mod.ts"
import {
  AlreadyBound,
  Cycle,
  GitHubDenied,
  GitHubRejected,
  GitHubUnavailable,
  HoldsSecret,
  IssueNotFound,
  lookupErrors,
  NotBound,
} from "../errors.ts"
import { Line, Name } from "../rules/fields.ts"
import { taskBoundTo } from "../storage/tasks.ts"
import { TaskView } from "../storage/views.ts"
import { bindingOf, isRepo, parseBinding } from "../sync/github.ts"
import { SyncEntry } from "../sync/report.ts"
import { asFlag, briefly, headline } from "../text/task.ts"
import { as, changeTask, id, message, short } from "./shared.ts"

export const bind = operation({
  path: "task bind",
  description: "pair a task with a GitHub issue, for sync to keep in step; nothing is sent yet",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({ id, issue: required(Line, "github:OWNER/REPO#N"), as }),
  cli: { positionals: ["id", "issue"] },
  output: TaskView,
  errors: [...lookupErrors, BadUsage, AlreadyBound],
  run: (input) =>
    changeTask(input, function* (task, by) {
      const ref = parseBinding(input.issue)
      if (!ref)
        return yield* new BadUsage({ message: `"${input.issue}" is not an issue; write it as github:OWNER/REPO#12` })
      const binding = bindingOf(ref)
      const holder = yield* taskBoundTo(binding)
      if (holder?.id === task.id) return []
      const taken = task.binding === null ? holder : task
      if (!taken) return [{ type: "attached", set: { binding } }]
      return yield* new AlreadyBound({
        message: `${taken.id} is already bound to ${taken.binding}`,
        missing: [`binding: ${taken.id} and ${taken.binding}`],
        hint: command`task unbind ${taken.id} ${by.as}`,
      })
    }),
  render: (task, style) => [
    `bound to ${task.binding}: ${headline(style, task)}`,
    style.next(command`task sync --dry-run`),
  ],
})

export const unbind = operation({
  path: "task unbind",
  description: "stop syncing a task with its GitHub issue, leaving both as they are",
  effect: "writes",
  access: { reach: "project" },
  input: Schema.Struct({ id, as }),
  cli: { positionals: ["id"] },
  output: TaskView,
  errors: lookupErrors,
  run: (input) =>
    changeTask(input, () =>
      Effect.succeed([{ type: "detached", set: { binding: null, synced: null, divergence: [] } }]),
    ),
  render: briefly("unbound"),
})

const syncErrors = [
  GitHubUnavailable,
  ...lookupErrors,
  GitHubDenied,
  GitHubRejected,
  HoldsSecret,
  IssueNotFound,
  BadUsage,
  AlreadyBound,
  NotBound,
  Cycle,
] as const
const loadSync = Effect.promise(() => import("../sync/run.ts"))

const entryLines = (
  style: Style,
  { id, issue, outcome, pulled, pushed, divergence, error }: SyncEntry,
): ReadonlyArray<string> => {
  const moved = [
    pulled.length > 0 && `pulled ${pulled.join(", ")}`,
    pushed.length > 0 && `pushed ${pushed.join(", ")}`,
    error,
  ]
  const shown = (text: string) => truncate(oneLine(text), 100)
  return [
    [outcome.padEnd(9), style.cyan(id ?? "a new task"), issue ?? "a new issue", moved.filter(Boolean).join("; ")]
      .join("  ")
      .trimEnd(),
    ...divergence.flatMap(({ field, local, remote }) => [
      `    ${field} here:      ${shown(local)}`,
      `    ${field} on GitHub: ${shown(remote)}`,
    ]),
  ]
}

export const sync = operation({
  path: "task sync",
  description: "exchange titles, bodies, labels and states of bound tasks with GitHub, and fetch comments",
  effect: "writes",
  access: { reach: "project" },
  localOnly: true,
  input: Schema.Struct({
    pull: optional(Name, "also adopt the open issues that have this label"),
    push: repeated(Name, "also create an issue for this task"),
    repo: optional(
      Name.pipe(Schema.filter((text) => isRepo(text) || "must be OWNER/NAME")),
      "where to pull from and push to (default: this repository's remote)",
    ),
    dry_run: toggle("show what would change on each side, and change nothing"),
    as,
  }),
  output: Schema.Struct({ tasks: Schema.Array(SyncEntry), dry_run: Schema.Boolean }),
  errors: syncErrors,
  run: Effect.fnUntraced(function* (input) {
    if (input.repo !== undefined && input.pull === undefined && input.push.length === 0) {
      return yield* new BadUsage({ message: "--repo goes with --pull or --push" })
    }
    return { tasks: yield* (yield* loadSync).syncAll(input), dry_run: input.dry_run }
  }),
  isPartial: ({ tasks }) => tasks.some(({ outcome }) => outcome === "diverged" || outcome === "failed"),
  render: ({ tasks, dry_run }, style, { as }) => {
    const news = tasks.filter(({ outcome, error }) => outcome !== "unchanged" || error !== null)
    const diverged = tasks.find(({ outcome }) => outcome === "diverged")?.id ?? undefined
    return [
      ...news.flatMap((entry) => entryLines(style, entry)),
      tasks.length === 0
        ? "no task is bound to an issue"
        : news.length < tasks.length && `${counted(tasks.length - news.length, "task")} already in step`,
      dry_run && "a dry run: nothing was changed",
      diverged !== undefined && "accept takes GitHub's side; with --local it keeps yours",
      diverged !== undefined && style.next(command`task sync accept ${diverged} ${asFlag(as)}`),
    ]
  },
})

export const syncAccept = operation({
  path: "task sync accept",
  description: "resolve one task's divergence by taking GitHub's side, which is logged as forced",
  effect: "writes",
  access: { reach: "project" },
  localOnly: true,
  input: Schema.Struct({ id, local: toggle("keep this side instead, and send it to GitHub"), as, message }),
  cli: { positionals: ["id"], short },
  output: SyncEntry,
  errors: syncErrors,
  run: ({ id, local, ...request }) =>
    Effect.flatMap(loadSync, ({ acceptSide }) => acceptSide(id, local ? "local" : "remote", request)),
  render: (entry, style) => entryLines(style, entry),
})
