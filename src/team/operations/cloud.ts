import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Forbidden,
  marked,
  NonBlank,
  NotLoggedIn,
  operation,
  operationWithLocalStep,
  optional,
  required,
  toggle,
  Unauthenticated,
} from "../../contract/mod.ts"
import { exportGraph, FileExists, InvalidSnapshot, redactBatch, Snapshots, Sync } from "../../graph/mod.ts"
import {
  counted,
  fileErrors,
  labelled,
  oneLine,
  StringOrNull,
  type Style,
  truncate,
  warningLines,
} from "../../platform/mod.ts"
import { type Caller, currentProject, NoProject, ProjectNotFound, Projects, projectErrors } from "../../project/mod.ts"
import { onOwnStore, Store } from "../../store/mod.ts"
import { Cycle, copyTasks, ImportReport, InvalidImport, PlanNotFound } from "../../task/mod.ts"
import { ownSnapshot, pairing } from "../cloud.ts"
import { ProjectsDiffer } from "../errors.ts"
import { checkAndSave, Identity, identityLines, loggingIn, whoami } from "./login.ts"

const errors = [
  ...projectErrors,
  ...[NotLoggedIn, Unauthenticated, Forbidden, NoProject, ProjectsDiffer, InvalidSnapshot, FileExists, BadUsage],
  ...[...fileErrors, InvalidImport, Cycle, PlanNotFound],
] as const

export const login = operation({
  ...loggingIn,
  path: "cloud login",
  description: "check a key with a server and save it, and go on working on this machine's store",
  run: checkAndSave,
  render: (identity, style) => ["Logged in.", ...identityLines(identity, style), style.next(command`cloud status`)],
})

const remote_project = optional(
  NonBlank,
  "the project on the server (default: this repository's, else the one of the same name)",
)
const dry_run = toggle("report what would change, and change nothing")
const syncFields = Schema.Struct({ remote_project, dry_run })

const Synced = Schema.Struct({
  project: StringOrNull,
  dry_run: Schema.Boolean,
  ...Sync.SyncReport.fields,
  /** Absent if the sender has none. */
  tasks: Schema.optional(ImportReport),
})
type Synced = typeof Synced.Type

/** Merges a snapshot into the caller's project, in whichever store this runs on. */
const receive = Effect.fnUntraced(function* (input: { readonly snapshot: unknown; readonly dry_run: boolean }) {
  const { dry_run } = input
  const projects = yield* Projects
  const snapshot = yield* Snapshots.decode(yield* redactBatch(input.snapshot))
  if (!dry_run)
    return yield* projects.write(({ id, name }) =>
      Effect.map(Sync.merge(id, snapshot), (report): Synced => ({ project: name, dry_run, ...report })),
    )
  const project = yield* currentProject
  const report = yield* (yield* Store).read(Sync.preview(project?.id ?? "", snapshot))
  return { project: project?.name ?? null, dry_run, ...report }
})

type Place = <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R | Caller | Store | Projects>

/** Adds the merge of one store's tasks into another's to the report on their memory. */
const withTasks = (from: Place, to: Place) => (report: Synced) =>
  Effect.gen(function* () {
    const shipment = yield* from(copyTasks.take)
    if (shipment.histories.length === 0) return report
    return { ...report, tasks: yield* to(copyTasks.merge({ shipment, dry_run: report.dry_run })) }
  })

const changedIn = (tasks: ImportReport | undefined): number => (tasks ? tasks.created + tasks.updated : 0)

const changesIn = ({ claims, entities, endings, tasks }: Synced): string =>
  [
    changedIn(tasks) > 0 && counted(changedIn(tasks), "task"),
    claims > 0 && `${counted(claims, "claim")}${endings > 0 ? ` (${counted(endings, "ending")})` : ""}`,
    entities > 0 && counted(entities, "entity", "entities"),
  ]
    .filter(Boolean)
    .join(", ")
    .replace(/, (?=[^,]*$)/, " and ") || "nothing"

const naming = (project: string | undefined) => (project === undefined ? [] : ["--remote-project", project])

const MOST_SHOWN = 10

const reportLines =
  (direction: "push" | "pull") =>
  (report: Synced, style: Style, { remote_project }: typeof syncFields.Type) => {
    const { project, dry_run, behind, forgotten, contradictions } = report
    const conflicts = Sync.conflictsIn(report)
    const sides = direction === "push" ? { sender: "here", receiver: "server" } : { sender: "server", receiver: "here" }
    const verb = dry_run ? `Would ${direction}` : direction === "push" ? "Pushed" : "Pulled"
    const target = project === null ? "a new project" : style.bold(project)

    return [
      `${verb} ${changesIn(report)} ${direction === "push" ? `to ${target} on the server` : `into ${target}`}.`,
      behind > 0 &&
        `${direction === "push" ? "The server" : "This machine"} has a later version of ${counted(behind, "claim")}.`,
      forgotten > 0 &&
        `Left out ${counted(forgotten, "claim")} that ${direction === "push" ? "the server" : "you"} erased.`,
      conflicts.length > 0 &&
        style.yellow(`${counted(conflicts.length, "conflict")}, where both sides made a change and the later wins:`),
      ...conflicts.slice(0, MOST_SHOWN).flatMap((conflict) => [
        `  ${conflict.about}`,
        ...labelled(
          style,
          (["sender", "receiver"] as const).map((side) => [
            `${sides[side]}${conflict.kept === side ? ", kept" : ""}`,
            truncate(oneLine(conflict[side]), 200),
          ]),
          4,
        ),
      ]),
      conflicts.length > MOST_SHOWN && "  --json lists the rest.",
      ...warningLines(style, report.tasks?.warnings ?? []),
      ...contradictions.slice(0, MOST_SHOWN).map((each) => style.yellow(`Only one can hold: ${each}`)),
      style.next(command`cloud ${dry_run ? direction : "status"} ${naming(remote_project)}`),
    ]
  }

const countConflicts = (report: Synced): number =>
  Sync.conflictsIn(report).length + (report.tasks?.conflicts.length ?? 0)

const hasConflicts = (report: Synced): boolean => countConflicts(report) + report.contradictions.length > 0

const noCounterpart = (name: string | undefined) =>
  new ProjectNotFound({
    message: `none of your projects on the server goes with ${name ?? "this folder"}; name one with --remote-project`,
    hint: command`project list --managed`,
  })

export const push = operationWithLocalStep({
  path: "cloud push",
  description: "merge this machine's tasks and memory of a project into the server's",
  effect: "writes",
  access: { reach: "project" },
  bulk: true,
  lengthy: true,
  // Its snapshot says which rules are accepted, so no tool may hand one in.
  grants: "sometimes",
  input: marked("exact", Schema.Struct({ snapshot: required(Schema.Unknown, "what `graph export` wrote"), dry_run })),
  output: Synced,
  errors,
  local: {
    args: syncFields,
    run: Effect.fnUntraced(function* ({ remote_project, dry_run }, send) {
      const { own, theirs, isInRepository, onTheirs } = yield* pairing(remote_project)
      const hint = command`project list --local`
      if (!own) return yield* new NoProject({ message: "there is no project here to push", hint })
      if (!theirs && !isInRepository) return yield* noCounterpart(own.name)
      const memory = yield* onTheirs(send({ snapshot: yield* ownSnapshot(own), dry_run }))
      return yield* withTasks(onOwnStore, onTheirs)(memory)
    }),
  },
  run: receive,
  isPartial: hasConflicts,
  render: reportLines("push"),
})

const pullFrom = (onTheirs: Place, dry_run: boolean) =>
  onTheirs(exportGraph.serve({})).pipe(
    Effect.flatMap(({ snapshot }) => onOwnStore(receive({ snapshot, dry_run }))),
    Effect.flatMap(withTasks(onTheirs, onOwnStore)),
  )

export const pull = operation({
  path: "cloud pull",
  description: "merge the server's tasks and memory of a project into this machine's",
  effect: "writes",
  localOnly: true,
  input: syncFields,
  output: Synced,
  errors,
  run: Effect.fnUntraced(function* ({ remote_project, dry_run }) {
    const { own, theirs, onTheirs } = yield* pairing(remote_project)
    if (!theirs) return yield* noCounterpart(own?.name)
    return yield* pullFrom(onTheirs, dry_run)
  }),
  isPartial: hasConflicts,
  render: reportLines("pull"),
})

export const status = operation({
  path: "cloud status",
  description: "show the server that you are logged in to, and what a push or a pull would change",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ remote_project }),
  output: Schema.Struct({
    ...Identity.fields,
    project: StringOrNull,
    remote_project: StringOrNull,
    /** Null if there is no project to push to or from, or the key may only read. */
    push: Schema.NullOr(Synced),
    pull: Schema.NullOr(Synced),
  }),
  errors,
  run: Effect.fnUntraced(function* (input) {
    const { server, own, theirs, isInRepository, onTheirs } = yield* pairing(input.remote_project)
    const identity = yield* onTheirs(whoami.serve({}))
    const canPush = own && (theirs || isInRepository) && identity.key?.role !== "read"
    const preview = canPush && (yield* onTheirs(push.serve({ snapshot: yield* ownSnapshot(own), dry_run: true })))
    return {
      ...identity,
      server,
      project: own?.name ?? null,
      remote_project: theirs?.name ?? null,
      push: preview ? yield* withTasks(onOwnStore, onTheirs)(preview) : null,
      pull: theirs ? yield* pullFrom(onTheirs, true) : null,
    }
  }),
  render: ({ server, key, project, remote_project, push, pull }, style, args) => {
    const due = Object.entries({ pull, push }).find(
      ([, report]) => report && report.claims + report.entities + changedIn(report.tasks) > 0,
    )?.[0]
    const report = pull ?? push
    const conflicts = report ? countConflicts(report) : 0
    return [
      ...labelled(style, [
        ["server", server],
        ["key", key && `${key.name}, ${key.role}`],
        ["project", `${project ?? "none"} here, ${remote_project ?? "none"} there`],
        ["to push", push && changesIn(push)],
        ["to pull", pull && changesIn(pull)],
        ["conflicts", conflicts > 0 && style.yellow(`${conflicts}, where both sides made a change`)],
      ]),
      style.next(due ? command`cloud ${due} ${naming(args.remote_project)}` : command`project list --managed`),
    ]
  },
})
