// What `doctor` looks at. A check that cannot be made is a failed check, never a failed command.

import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, type Problem } from "../contract/mod.ts"
import { Graph } from "../graph/mod.ts"
import { ProjectService } from "../loop/mod.ts"
import { binFile, counted, DAY_MS, grouped, isoTime, Machine, statOf, version } from "../platform/mod.ts"
import { currentProject } from "../project/mod.ts"
import { isOnServer } from "../store/mod.ts"
import { tasksAtOddsWithLog } from "../task/mod.ts"
import { inCorpus, Trace, verifyCorpus } from "../trace/mod.ts"
import { hookFaultLog, readHookFaults } from "./hooks/fault-log.ts"
import { destinationOf } from "./install/disk.ts"
import { type Check, Installation, onPath } from "./installation.ts"
import { isWindows } from "./platform.ts"

type Finding = Omit<Check, "name">

export const ok = (detail: string): Finding => ({ status: "ok", detail })
export const warning = (detail: string, hint?: string): Finding => ({ status: "warning", detail, hint })
export const failed = (detail: string, hint?: string): Finding => ({ status: "failed", detail, hint })

export const check = <R>(
  name: string,
  looking: Effect.Effect<Finding | ReadonlyArray<Finding>, Problem, R>,
): Effect.Effect<ReadonlyArray<Check>, never, R> =>
  looking.pipe(
    Effect.catchAll(({ message, hint }) => Effect.succeed(failed(message, hint))),
    Effect.map((found) => [found].flat().map((finding) => ({ name, ...finding }))),
  )

export const installCheck = Effect.gen(function* () {
  const script = yield* binFile
  const found = yield* onPath("orlop")
  if (Option.isNone(found)) return warning(`Orlop ${version} is not on your PATH, where skills tell agents to find it`)
  const real = yield* destinationOf(found.value)
  // Any other name is a package manager's wrapper, which cannot be seen through.
  return real.endsWith("orlop.cjs") && real !== (yield* destinationOf(script))
    ? warning(`this is ${script}, but agents run the one on your PATH, ${real}`)
    : ok(`Orlop ${version} at ${found.value}`)
})

export const homeCheck = Effect.gen(function* () {
  const { home, env } = yield* Machine
  const info = yield* statOf(home)
  if (!info) return ok(`${home}, made on first use`)
  if (info.type !== "Directory") return failed(`${home} is not a folder`)
  const isShared = (info.mode & 0o022) !== 0 && !isWindows(env)
  return isShared ? warning(`other users can write to ${home}; give it mode 700`) : ok(home)
})

export const configCheck = Effect.map(ProjectService.configShow(), ({ path, unknown_keys }) =>
  unknown_keys.length === 0
    ? ok("every setting is valid")
    : warning(`${path} has keys that are not settings: ${unknown_keys.join(", ")}`, command`config show`),
)

export const backendCheck = Effect.map(ProjectService.backendDoctor(), ({ backend, durable, checks }) => {
  const fault = checks.find((each) => !each.ok)
  if (fault) return failed(`${backend}: ${fault.detail}`, command`backend doctor`)
  return durable
    ? ok(`${backend} ${checks.map(({ name }) => name).join(", ")}`)
    : warning(`${backend} keeps nothing between commands`, command`backend use sqlite`)
})

const FAULT_DAYS = 7

export const hookFaultCheck = Effect.gen(function* () {
  const since = isoTime((yield* Clock.currentTimeMillis) - FAULT_DAYS * DAY_MS)
  const faults = (yield* readHookFaults).filter(({ at }) => at >= since)
  const last = faults.at(-1)
  if (!last) return ok(`none in ${FAULT_DAYS} days`)
  const summary = `${counted(faults.length, "fault")} in ${FAULT_DAYS} days, in ${yield* hookFaultLog}`
  return warning(`${summary}\nthe last, from ${last.harness} at ${last.at}: ${last.message}`)
})

const MOST_TYPES_NAMED = 10
const MOST_FILES_NAMED = 5

const unknownRecords = (records: ReadonlyArray<{ agent: string; type: string; count: number }>) =>
  Object.entries(Arr.groupBy(records, ({ agent }) => agent)).map(([agent, types]) => {
    const named = types.slice(0, MOST_TYPES_NAMED).map(({ type, count }) => `${type} (${grouped(count)})`)
    const more = types.length > MOST_TYPES_NAMED ? ` and ${types.length - MOST_TYPES_NAMED} more` : ""
    return warning(
      `${agent} wrote records that this Orlop does not know, and a newer one may: ${named.join(", ")}${more}`,
      command`trace status`,
    )
  })

export const transcriptCheck = Effect.map(
  Trace.status(),
  ({ sessions, agents, pending_sessions, unknown_records, unreadable }) => {
    const named = unreadable.slice(0, MOST_FILES_NAMED).map(({ path, reason }) => `${path}: ${reason}`)
    const unread = `${counted(unreadable.length, "file")} cannot be read, such as ${named.join("\n")}`
    const whose = agents.length > 0 ? ` (${agents.map(({ agent }) => agent).join(", ")})` : ""
    const warnings = [
      ...(unreadable[0] ? [warning(unread, command`trace status`)] : []),
      ...unknownRecords(unknown_records),
    ]
    return warnings.length > 0
      ? warnings
      : ok(`${counted(sessions, "session")} read${whose}, ${pending_sessions} waiting`)
  },
)

export const corpusCheck = Effect.map(inCorpus(undefined)(verifyCorpus), (files) =>
  ok(
    files === 0
      ? "empty"
      : `the catalog agrees with its spare copy, and ${counted(files, "file")} with their checksums`,
  ),
)

const hasProject = Effect.match(currentProject, { onFailure: () => false, onSuccess: Boolean })

const MOST_TASKS_NAMED = 10

/** Of the project that is in use here, unless it is on a server. */
export const taskLogCheck = Effect.gen(function* () {
  if ((yield* isOnServer) || !(yield* hasProject)) return []
  const ids = yield* tasksAtOddsWithLog
  if (ids[0] === undefined) return ok("each agrees with its log")
  const named = ids.slice(0, MOST_TASKS_NAMED).join(", ")
  return failed(
    `the store is damaged: the log disagrees with ${counted(ids.length, "task")}, such as ${named}; restore a backup, or edit what is wrong`,
    command`task log ${ids[0]}`,
  )
})

/** Of the project that is in use here, if there is one. */
export const memoryIndexCheck = Effect.gen(function* () {
  if (!(yield* hasProject)) return []
  const [drift] = (yield* Graph.qualityProjectionDrift()).findings
  return drift ? failed(drift.message, drift.suggested_action) : ok("its indexes agree with its claims")
})

export const daemonCheck = Effect.gen(function* () {
  const { running, url } = yield* (yield* Installation).daemon.status
  return ok(running ? `running on ${url}` : "not running, and not needed")
})
