import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { counted, labelled, Strings, type Style, wrap } from "../../platform/mod.ts"
import { BackendName } from "../../project/mod.ts"
import { Change } from "../install/draft.ts"
import { ProjectStep } from "../install/project.ts"
import { Scan } from "../scan/propose.ts"
import { SkillOutcome } from "../skills/install.ts"
import { Agent, titleOf } from "../targets.ts"
import { keptLines } from "./shared.ts"

export const SetupReport = Schema.Struct({
  dry_run: Schema.Boolean,
  /** A person has just read all this as a plan, and agreed. */
  confirmed: Schema.optional(Schema.Boolean),
  removed: Schema.Boolean,
  agents: Schema.Array(Agent),
  project: Schema.optional(ProjectStep),
  /** Where `--backend` changes it. */
  backend: Schema.optional(BackendName),
  /** Every file that is written or deleted. */
  changes: Schema.Array(Change),
  skills: Schema.Array(SkillOutcome),
  daemon: Schema.optional(Schema.Literal("start", "stop", "keep")),
  scan: Schema.optional(Scan),
  /** What is left for a person to do. */
  notes: Strings,
})
export type SetupReport = typeof SetupReport.Type

const projectText = ({ name, action, replaces }: ProjectStep): string =>
  `${name}${action === "create" ? " (new)" : ""}${replaces ? `, in place of ${replaces}, which keeps its data` : ""}`

const scanText = ({ operations, manifests, codeowners, commits, skipped }: Scan): string => {
  const sources = [counted(manifests.length, "manifest"), codeowners ?? "no CODEOWNERS", counted(commits, "commit")]
  return [
    `${counted(operations.length, "fact")} from ${sources.join(", ")}`,
    ...skipped.map((why) => `skipped ${why}`),
  ].join("\n")
}

const agentLines = ({ changes, skills, removed, dry_run }: SetupReport, agent: Agent, style: Style) => {
  const done = (verb: string, past: string) => (dry_run ? verb : past)
  const files = changes
    .filter((change) => change.agent === agent && change.part !== "skills")
    .map(({ parts, path, action }) => {
      const verb = removed
        ? action === "delete"
          ? done("delete", "deleted")
          : done("take out of", "taken out of")
        : action === "create"
          ? done("create", "created")
          : done("merge into", "merged into")
      return [parts.join(", "), `${verb} ${path}`] as const
    })
  const touched = skills.filter((each) => each.agent === agent && !["unchanged", "kept"].includes(each.outcome))
  const deeds = touched.map(({ path, id, outcome, replaced_by }) => ({
    verb: outcome === "removed" ? done("remove", "removed") : done("install", "installed"),
    where: `${replaced_by ? "retired " : ""}${outcome === "removed" ? "from" : "in"} ${path.slice(0, -id.length - 1)}`,
  }))
  const folders = Object.values(Arr.groupBy(deeds, ({ where }) => where)).map(
    (some) => ["skills", `${some[0].verb} ${some.length} ${some[0].where}`] as const,
  )
  const title = style.bold(titleOf(agent))
  if (files.length + folders.length > 0) return [title, ...labelled(style, [...files, ...folders], 2)]
  return removed ? [] : [`${title} is up to date.`]
}

/** What is done, or in a dry run what would be. */
export const reportLines = (report: SetupReport, style: Style): ReadonlyArray<string> => {
  const { project, backend, daemon, scan, dry_run } = report
  const [start, stop] = dry_run ? ["start", "stop"] : ["started", "stopped"]
  return [
    ...labelled(style, [
      ["backend", backend],
      ["project", project && projectText(project)],
      ["daemon", daemon && { start, stop, keep: "already running" }[daemon]],
      ["scan", scan && scanText(scan)],
    ]),
    ...report.agents.flatMap((agent) => agentLines(report, agent, style)),
    ...keptLines(report.skills, report.removed ? "remove" : "install", style),
  ]
}

const PURPOSES = [
  ["hooks", "Hooks brief each session, and tell it a known fix when a command fails."],
  ["skills", "Skills teach an agent to use tasks, memory and past sessions."],
  ["sandbox", "The sandbox gets one more writable folder and a relay, to reach Orlop by."],
] as const

/** What the changes are for, to someone who has yet to agree to them. */
export const purposeLines = ({ changes, removed }: SetupReport): ReadonlyArray<string> => {
  if (removed || changes.length === 0) return []
  const purposes = PURPOSES.filter(([part]) => changes.some(({ parts }) => parts.includes(part)))
  return ["", ...purposes.map(([, purpose]) => purpose), `To undo it all: ${command`setup --remove`}`]
}

const closingLines = ({ dry_run, removed, changes, daemon, scan, project }: SetupReport, style: Style) => {
  if (removed && changes.length === 0 && !daemon) return ["Nothing to remove."]
  if (dry_run) return ["A dry run: nothing was changed."]
  if (removed) return ["Your projects, tasks and memory are kept."]
  if (!scan?.plan_id) return [style.next(command`doctor`)]
  return [
    ...scan.outdated.map((fact) => `No longer true, so the plan ends it: ${fact}`),
    `The scan is a plan, not yet memory. To read its facts: ${command`setup --scan --dry-run --json`}`,
    style.next(
      command`graph commit ${scan.plan_id} ${scan.outdated.length > 0 ? ["--approved-by", "me"] : []} --project ${project?.name}`,
    ),
  ]
}

export const renderReport = (report: SetupReport, style: Style): ReadonlyArray<string> => [
  ...(report.confirmed ? ["Done."] : reportLines(report, style)),
  ...(report.dry_run ? purposeLines(report) : report.notes).flatMap((note) => wrap(note, style.width)),
  ...closingLines(report, style),
]
