import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  didYouMean,
  Feedback,
  NonBlank,
  nearMatches,
  operation,
  optional,
  toggle,
} from "../../contract/mod.ts"
import { countMemory, SharedMemory } from "../../graph/mod.ts"
import { counted, deletePath, isoNow, textOfFile } from "../../platform/mod.ts"
import {
  callerRepository,
  changesText,
  currentProject,
  NotARepository,
  type Project,
  Projects,
  projectErrors,
  RemoteUnusable,
  remoteErrors,
  Settings,
  sharedFacts,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { NotShared, RemoteNotFound, WriteRequired } from "../errors.ts"
import { syncBranch } from "../settings.ts"
import { erasuresBut } from "../sync/erasures.ts"
import { holdTurn } from "../sync/exchange.ts"
import { Introduction } from "../sync/facts.ts"
import { countUnsent } from "../sync/push.ts"
import { folderOf, remotesAt } from "../sync/remote.ts"
import {
  allStates,
  deleteState,
  loadState,
  NO_CHANGES,
  NO_PROGRESS,
  type State,
  saveState,
  syncFile,
  type Terms,
} from "../sync/state.ts"
import { onTasks, writeTo } from "../sync/transactions.ts"
import { BY_HAND, hasUnread, Synced, syncedLines, syncNow } from "./sync.ts"

const OWN_REF = "refs/orlop/sync"

const Input = Schema.Struct({
  remote: optional(NonBlank, "the git remote (default: origin, else the only one)"),
  usage: toggle("also share this project's tokens and cost on this machine, by day and model"),
  yes: toggle("agree without being asked"),
  undo: toggle("stop sharing from this clone; its tasks and memory stay, and so does what the remote has"),
})

type Choice = Omit<Terms, "own_erasures">

const choiceFor = Effect.fnUntraced(function* ({ remote: named, usage }: typeof Input.Type, before: State | undefined) {
  const repository = yield* callerRepository
  if (!repository)
    return yield* new NotARepository({ message: "run this in the git repository whose remote is to hold the project" })
  const remotes = yield* remotesAt(yield* folderOf(repository))
  const called = (wanted: string | undefined) => remotes.find(({ name }) => name === wanted)
  const usual = called(before?.terms.remote) ?? called("origin") ?? (remotes.length === 1 ? remotes[0] : undefined)
  const remote = named === undefined ? usual : called(named)
  const names = remotes.map(({ name }) => name)
  if (!remote)
    return yield* new RemoteNotFound({
      message:
        names.length === 0
          ? "this repository has no remote; add one with `git remote add origin URL`"
          : named === undefined
            ? `name one of this repository's remotes: ${names.join(", ")}`
            : `this repository has no remote named ${named}${didYouMean(nearMatches(named, names))}`,
      ...(names[0] && { hint: command`sync init --remote ${names[0]}` }),
    })
  const branch = yield* (yield* Settings).get(syncBranch)
  const ref = branch === null ? OWN_REF : `refs/heads/${branch}`
  return {
    remote: remote.name,
    folder: remote.folder,
    url: remote.url,
    route: remote.route,
    ref,
    usage,
  } satisfies Choice
})

/** A ref holds one project, so a second one would be merged into the first, in every clone and for good. */
const requireFreeRef = Effect.fnUntraced(function* (project: Project | undefined, { folder, url, ref }: Choice) {
  const other = (yield* (yield* Store).read(allStates)).find(
    ({ project_id, terms }) =>
      project_id !== project?.id && terms.folder === folder && terms.url === url && terms.ref === ref,
  )
  if (!other) return
  const name = (yield* (yield* Projects).registry).projects.find(({ id }) => id === other.project_id)?.name
  return yield* new RemoteUnusable({
    message: `nothing was sent, since ${ref} on ${url} holds the project ${name}, and the two would become one; name another place with --remote or sync.branch`,
  })
})

const preview = Effect.fnUntraced(function* (project: Project | undefined, { remote, url, ref, usage }: Choice) {
  const { read } = yield* Store
  const tasks = project ? (yield* read(onTasks(project, SharedTasks.taskUids))).size : 0
  const claims = project ? (yield* read(countMemory(project.id, yield* isoNow))).claims : 0
  return [
    `This shares ${project?.name ?? "this repository's project"} through ${ref} on ${remote} (${url}), now and from now on:`,
    `  tasks, with their history, notes, verify output and total cost (${counted(tasks, "task")} here)`,
    `  memory, with its history (${counted(claims, "claim")} here)`,
    usage ? "  this machine's tokens and cost in the project, by day and model" : undefined,
    "Transcripts, settings, keys and trust stay on this machine. What other clones have shared arrives here.",
    "All who can read that remote can read it, and all who can push to it can change it.",
  ].filter((line) => line !== undefined)
})

const stopSharing = Effect.fnUntraced(function* (project: Project | undefined, state: State | undefined, yes: boolean) {
  if (!project || !state) return yield* new NotShared({ message: "this project is not shared through git" })
  const [{ confirm, warn }, { read }] = [yield* Feedback, yield* Store]
  const unsent = yield* read(onTasks(project, countUnsent(state)))
  // Other changes go when the clone joins again. An erasure would by then count as this clone's alone.
  const risk = "what you forgot since the last sync would stay on the remote and in the other clones for good"
  if (unsent.erasures > 0 && !yes && !(yield* confirm(`If you stop now, ${risk}.\nStop all the same?`)))
    return yield* new WriteRequired({
      message: `it is still shared, since ${risk}; sync first, or add --yes`,
      hint: command`sync`,
    })
  if (Object.values(unsent).some(Boolean)) yield* warn(`not sent to the other clones: ${changesText(unsent)}`)
  yield* holdTurn(project, BY_HAND)
  yield* writeTo(project, deleteState(project.id))
  yield* deletePath(yield* syncFile(project.id, "mirror.git"))
  const { url: remote, ref } = state.terms
  return { project: project.name, remote, ref, received: NO_CHANGES, sent: NO_CHANGES, findings: [], machine: null }
})

const join = Effect.fnUntraced(function* (choice: Choice) {
  const store = yield* Store
  const project = yield* (yield* Projects).write(Effect.succeed)
  yield* holdTurn(project, BY_HAND)
  const before = yield* store.read(loadState(project.id))
  const { tasks, memory } = yield* store.read(onTasks(project, erasuresBut(project.id)))
  const earlier = [...tasks.map(SharedTasks.tombstoneId), ...memory.map(SharedMemory.erasureId)]
  const terms = { ...choice, own_erasures: before?.terms.own_erasures ?? earlier }
  const isSamePlace = before?.terms.url === terms.url && before.terms.ref === terms.ref
  const blank = { head: null, progress: NO_PROGRESS, untold: [], tried_at: null, synced_at: null }
  const machine = before?.machine ?? (yield* textOfFile(yield* syncFile(project.id, "joined")))
  if (!isSamePlace) yield* deletePath(yield* syncFile(project.id, "mirror.git"))
  yield* writeTo(
    project,
    saveState({ ...(isSamePlace ? before : blank), project_id: project.id, machine, terms, totalled_at: null }),
  )
  // Half a join would leave every claim waiting for a remote that does not take it.
  const undo = writeTo(project, before ? saveState({ ...before, head: null }) : deleteState(project.id))
  const synced = yield* Effect.tapError(syncNow(project), () => Effect.ignore(undo))
  const own = (yield* store.read(loadState(project.id)))?.machine
  const clones = yield* store.read(sharedFacts(project.id, "machine", Introduction))
  return { ...synced, machine: clones.find((each) => each.machine === own)?.body ?? null }
})

export const init = operation({
  path: "sync init",
  description: "start to share the project's tasks and memory through the git remote, or join those who do",
  effect: "writes",
  localOnly: true,
  lengthy: true,
  grants: true,
  input: Input,
  cli: { short: { yes: "y" } },
  output: Schema.Struct({
    ...Synced.fields,
    /** How the others know this clone. Null after `--undo`. */
    machine: Schema.NullOr(Introduction),
  }),
  errors: [...projectErrors, ...remoteErrors, NotARepository, NotShared, RemoteNotFound, WriteRequired],
  run: Effect.fnUntraced(function* (input) {
    const project = yield* currentProject
    const state = yield* (yield* Store).read(loadState(project?.id ?? ""))
    if (input.undo) return yield* stopSharing(project, state, input.yes)
    const choice = yield* choiceFor(input, state)
    yield* requireFreeRef(project, choice)
    const shown = (yield* preview(project, choice)).join("\n")
    const { confirm, note } = yield* Feedback
    if (input.yes) yield* note(shown)
    else if (!(yield* confirm(`${shown}\nShare it?`))) {
      const flags = [...(input.remote ? ["--remote", input.remote] : []), ...(input.usage ? ["--usage"] : [])]
      return yield* new WriteRequired({
        message: `nothing was sent. ${shown}`,
        missing: ["--yes"],
        hint: command`sync init ${flags} --yes`,
      })
    }
    return yield* join(choice)
  }, Effect.scoped),
  isPartial: hasUnread,
  render: ({ machine, ...synced }, style) =>
    machine
      ? [
          ...syncedLines(synced, style),
          `This clone is ${style.bold(machine.name)}, and its new tasks have ids such as ${machine.prefix}-${machine.tag}1.`,
          `Others join with \`${command`sync init`}\` in their own clones.`,
          style.next(command`task ready`),
        ]
      : [`${style.bold(synced.project)} is no longer shared from this clone. ${synced.ref} stays on ${synced.remote}.`],
})
