import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  NonBlank,
  operation,
  optional,
  requirePerson,
  toggle,
} from "../../contract/mod.ts"
import { commitErrors } from "../../graph/mod.ts"
import { ProjectService } from "../../loop/mod.ts"
import { fileErrors, GitRefused, isoNow, Machine, makeStyle, ProgramMissing } from "../../platform/mod.ts"
import {
  BackendName,
  chosenBackend,
  InvalidSetting,
  NoProject,
  NotARepository,
  ProjectExists,
  projectErrors,
  type Repository,
  SettingNotFound,
} from "../../project/mod.ts"
import { DaemonUnusable, Declined, editErrors, InvalidSkill } from "../errors.ts"
import { type Change, Draft, drafting } from "../install/draft.ts"
import { obstaclesOf } from "../install/obstacles.ts"
import { asCalledFrom, planProject, settleProject } from "../install/project.ts"
import { type Receipt, readReceipt } from "../install/receipt.ts"
import { connect, disconnect, isHooked } from "../install/wiring.ts"
import { Installation, onPath } from "../installation.ts"
import { makeRelayFolders } from "../sandbox/folders.ts"
import { proposeScan, scanRepository } from "../scan/propose.ts"
import { shippedSkills } from "../skills/folders.ts"
import { draftInstall, draftRemoval, releaseInstructions } from "../skills/install.ts"
import type { Skill } from "../skills/skill.ts"
import { agents, chooseAgents, InstallScope, isSameTarget, sharersOf, type Target } from "../targets.ts"
import { purposeLines, renderReport, reportLines, SetupReport } from "./setup-report.ts"
import { agentField, folderAt } from "./shared.ts"

const Input = Schema.Struct({
  repo: optional(NonBlank, "a folder in the repository to set up (default: the current one)"),
  agent: agentField,
  scope: optional(InstallScope, "edit your own agent settings, or the repository's, to commit (default: global)"),
  mcp: toggle("also register the MCP server, for agents that cannot run commands"),
  scan: toggle("propose a baseline for memory from manifests, CODEOWNERS and git history"),
  backend: optional(BackendName, "choose where projects, tasks and memory are stored"),
  daemon: toggle("also start the background server and transcript watcher"),
  in_process: toggle("run with no daemon, as is the default, and stop one that setup started"),
  remove: toggle("undo what setup did to the agents' files; no data is deleted"),
  dry_run: toggle("show what would change, and change nothing"),
  yes: toggle("do not ask first on a terminal"),
})
type Input = typeof Input.Type

const CONFLICTS: ReadonlyArray<readonly [keyof Input, keyof Input]> = [
  ["daemon", "in_process"],
  ["remove", "scan"],
  ["remove", "daemon"],
  ["remove", "in_process"],
  ["remove", "backend"],
  ["remove", "mcp"],
]

const requireConsistent = (input: Input) => {
  const flags = CONFLICTS.find(([one, other]) => input[one] && input[other])?.map(
    (name) => `--${name.replace("_", "-")}`,
  )
  return flags ? new BadUsage({ message: `give ${flags.join(" or ")}, not both` }) : Effect.void
}

/** Whether a person was shown the plan, and agreed. */
const requireConsent = Effect.fnUntraced(function* (input: Input, plan: SetupReport) {
  if (input.yes || plan.changes.length === 0 || !(yield* Machine).interactive) return undefined
  const lines = reportLines(plan, makeStyle({ width: Number.POSITIVE_INFINITY, colour: false }))
  if (yield* (yield* Feedback).confirm([...lines, ...purposeLines(plan), "Go ahead?"].join("\n"))) return true
  return yield* new Declined({ message: "nothing was changed", missing: ["a yes, or --yes"] })
})

const hookedBy = (changes: ReadonlyArray<Change>) =>
  changes.filter(({ parts }) => parts.includes("hooks")).map(({ agent }) => agent)

const OUTSIDE_REPOSITORY =
  "This folder is not in a git repository. Agents are briefed only in those that have a project, so run `orlop setup` in each of yours."

const notesOn = Effect.fnUntraced(function* (
  changes: ReadonlyArray<Change>,
  targets: ReadonlyArray<Target>,
  here: string,
) {
  const isShared = targets.some(({ root }) => root !== null)
  const obstacles = yield* Effect.forEach(targets, (target) => obstaclesOf(target, here))
  return [
    Option.isNone(yield* onPath("orlop")) &&
      `orlop is not on your PATH, and the ${isShared ? "hooks and skills" : "skills"} call it by that name. Install it globally, then run setup again.`,
    ...obstacles.flat().map((obstacle) => `${obstacle}.`),
    hookedBy(changes).length > 0 && "Sessions that are already open need a restart.",
    isShared && changes.length > 0 && "Commit these files to share them with your team.",
  ].filter((note) => note !== false)
})

/** Each keeps the time at which its hooks were last written, for `doctor` to count the sessions since. */
const recorded = (
  setups: Receipt["setups"],
  targets: ReadonlyArray<Target>,
  changes: ReadonlyArray<Change>,
  now: string,
) => [
  ...Arr.differenceWith(isSameTarget)(setups, targets),
  ...targets.map((target) => {
    const before = hookedBy(changes).includes(target.agent)
      ? undefined
      : setups.find((each) => isSameTarget(each, target))
    return { ...target, at: before?.at ?? now }
  }),
]

const daemonStep = Effect.fnUntraced(function* (input: Input, startedBySetup: boolean) {
  if (!input.daemon && !startedBySetup) return undefined
  const { running } = yield* (yield* Installation).daemon.status
  if (input.daemon) return running ? "keep" : "start"
  return running ? "stop" : undefined
})

const draftTarget = (target: Target, skills: ReadonlyArray<Skill>, withMcp: boolean) =>
  Effect.zipRight(connect(target, withMcp), draftInstall(target, skills, { bySetup: true }))

/** Skills stay in a folder that an agent which is still set up also reads. */
const draftSkillRemoval = Effect.fnUntraced(function* (target: Target) {
  if (yield* Effect.exists(yield* sharersOf(target), isHooked))
    return yield* Effect.as(releaseInstructions(target, target.agent), [])
  return yield* draftRemoval(target, (_, { by_setup }) => by_setup)
})

const install = Effect.fnUntraced(function* (input: Input, root: string, repository: Repository | undefined) {
  const [draft, installation, receipt] = yield* Effect.all([Draft, Installation, readReceipt])
  const chosen = yield* chooseAgents(input.agent)
  const targets = chosen.map((agent): Target => ({ agent, root: input.scope === "project" ? root : null }))
  const shipped = yield* shippedSkills
  const skills = yield* Effect.forEach(targets, (target) => draftTarget(target, shipped, input.mcp))
  const changes = yield* draft.changes
  const backend = input.backend === (yield* chosenBackend).value ? undefined : input.backend
  const inStore = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    backend ? installation.onBackend(backend)(effect) : effect
  const project = yield* inStore(planProject(repository))
  const plan: SetupReport = {
    dry_run: true,
    removed: false,
    agents: chosen,
    project,
    backend,
    changes,
    skills: skills.flat(),
    daemon: yield* daemonStep(input, input.in_process && receipt.started_daemon),
    scan: input.scan && repository ? yield* scanRepository(repository) : undefined,
    notes: [...(yield* notesOn(changes, targets, root)), ...(repository ? [] : [OUTSIDE_REPOSITORY])],
  }
  if (input.dry_run) return plan
  const confirmed = yield* requireConsent(input, plan)

  const scan = yield* inStore(
    Effect.gen(function* () {
      yield* asCalledFrom(repository)(settleProject(project, repository))
      return (
        plan.scan && repository && (yield* asCalledFrom(repository, project.name)(proposeScan(plan.scan, repository)))
      )
    }),
  )
  const now = yield* isoNow
  if (backend) yield* ProjectService.backendUse({ profile: backend })
  if (changes.some(({ parts }) => parts.includes("sandbox"))) yield* makeRelayFolders
  yield* draft.commit((old) => ({
    ...old,
    setups: recorded(old.setups, targets, changes, now),
    started_daemon: plan.daemon === "start" || (old.started_daemon && !input.in_process),
  }))
  if (plan.daemon === "start" || plan.daemon === "stop") yield* installation.daemon[plan.daemon]
  return { ...plan, scan, confirmed, dry_run: false }
})

const uninstall = Effect.fnUntraced(function* (input: Input, root: string) {
  const [draft, installation, receipt] = yield* Effect.all([Draft, Installation, readReceipt])
  const chosen = input.agent.length > 0 ? yield* chooseAgents(input.agent) : agents
  const isRecorded = (target: Target) => receipt.setups.some((each) => isSameTarget(each, target))
  // A repository's files may be a teammate's doing, so they go only if that is asked for or was done from here.
  const targets = chosen.flatMap(
    (agent): ReadonlyArray<Target> => [
      ...(input.scope === "project" ? [] : [{ agent, root: null }]),
      ...(input.scope === "project" || (!input.scope && isRecorded({ agent, root })) ? [{ agent, root }] : []),
    ],
  )
  yield* Effect.forEach(targets, disconnect)
  const skills = yield* Effect.forEach(targets, draftSkillRemoval)
  const others = Arr.differenceWith(isSameTarget)(receipt.setups, targets)
  const elsewhere = Arr.dedupe(
    others.flatMap((other) => (other.root !== null && other.root !== root ? other.root : [])),
  )
  const plan: SetupReport = {
    dry_run: true,
    removed: true,
    agents: chosen,
    changes: yield* draft.changes,
    skills: skills.flat(),
    daemon: yield* daemonStep(input, others.length === 0 && receipt.started_daemon),
    notes: elsewhere.map(
      (folder) => `Another repository is still set up: ${command`setup --remove --repo ${folder} --scope project`}`,
    ),
  }
  if (input.dry_run) return plan
  const confirmed = yield* requireConsent(input, plan)

  if (plan.daemon === "stop") yield* installation.daemon.stop
  if (plan.changes.length > 0 || targets.some(isRecorded)) {
    yield* draft.commit((old) => ({
      ...old,
      setups: Arr.differenceWith(isSameTarget)(old.setups, targets),
      started_daemon: old.started_daemon && others.length > 0,
    }))
  }
  return { ...plan, confirmed, dry_run: false }
})

export const setup = operation({
  path: "setup",
  description: "connect your coding agents to Orlop: a project for this repository, hooks and skills",
  effect: "writes",
  localOnly: true,
  grants: "sometimes",
  input: Input,
  cli: { short: { yes: "y" } },
  output: SetupReport,
  errors: [
    ...editErrors,
    ...fileErrors,
    ...projectErrors,
    ...commitErrors,
    BadUsage,
    DaemonUnusable,
    Declined,
    GitRefused,
    InvalidSetting,
    InvalidSkill,
    NoProject,
    NotARepository,
    ProgramMissing,
    ProjectExists,
    SettingNotFound,
  ],
  run: Effect.fnUntraced(function* (input) {
    if (!input.dry_run) yield* requirePerson("setup")
    yield* requireConsistent(input)
    const { root, repository } = yield* folderAt(input.repo ?? ".")
    if (input.remove) return yield* uninstall(input, root)
    if (!repository && (input.scan || input.repo !== undefined))
      return yield* new NotARepository({ message: `${root} is not in a git repository` })
    return yield* install(input, root, repository)
  }, drafting),
  render: renderReport,
})
