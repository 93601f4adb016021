// What `doctor` says of each agent: whether it is connected, whether its hooks will run, and whether they have.

import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command } from "../contract/mod.ts"
import { counted, isoTime, Machine, minuteIn } from "../platform/mod.ts"
import type { Repository } from "../project/mod.ts"
import { homePath } from "../project/mod.ts"
import { inCorpus, listSessions, placeOfRepository } from "../trace/mod.ts"
import { harnesses } from "./agents/mod.ts"
import { check, failed, ok, warning } from "./checks.ts"
import { firedNote, NOTES_FOLDER } from "./hooks/notes.ts"
import { drafting } from "./install/draft.ts"
import { obstaclesOf } from "./install/obstacles.ts"
import { readReceipt } from "./install/receipt.ts"
import {
  isSetUp,
  mendingCommand,
  needsSetup,
  type SetupState,
  setupStatesOf,
  setupText,
} from "./install/setup-state.ts"
import { shippedSkills } from "./skills/folders.ts"
import { type Agent, agents, agentsFound, isSameTarget, type Target, titleOf } from "./targets.ts"

/** A session's first record can be later than its first hook, so after one has fired it takes several to be sure. */
const SESSIONS_AFTER_LAST_HOOK = 3

const lastFired = Effect.fnUntraced(function* (agent: Agent) {
  const note = yield* homePath(NOTES_FOLDER, firedNote(agent))
  const time = yield* Effect.option(Effect.flatMap((yield* FileSystem).stat(note), ({ mtime }) => mtime))
  return Option.getOrUndefined(time)?.getTime()
})

/** Says so if the agent has had sessions in which no hook reached this home. */
const silenceOf = (target: Target, repository: Repository | undefined, fired: number | undefined) =>
  Effect.gen(function* () {
    const agent = harnesses[target.agent].transcripts
    const setUp = Date.parse((yield* readReceipt).setups.find((each) => isSameTarget(each, target))?.at ?? "")
    const hasFired = fired !== undefined && !(fired < setUp)
    const since = hasFired ? fired : setUp
    if (agent === undefined || Number.isNaN(since)) return []
    const places = target.root !== null && repository ? [yield* placeOfRepository(repository)] : undefined
    const sessions = yield* inCorpus(undefined)(listSessions({ agent, places }))
    const { length } = sessions.filter(({ started_at }) => started_at !== null && started_at > since)
    if (length < (hasFired ? SESSIONS_AFTER_LAST_HOOK : 1)) return []
    return [
      `no hook has fired in ${counted(length, "session")} since ${hasFired ? "the last one" : "setup"}: either none ran, or the agent was started with another PATH or ORLOP_HOME`,
    ]
    // The check of the transcripts says what is wrong with them.
  }).pipe(Effect.orElseSucceed(() => []))

const judge = Effect.fnUntraced(function* (setup: SetupState, repository: Repository | undefined) {
  const { agent, scope, connections } = setup
  const problem = connections.find(({ part, problem }) => problem && part !== "mcp")?.problem
  if (problem !== undefined) return failed(problem)
  const here = repository?.root ?? (yield* Machine).cwd
  const target = { agent, root: scope === "project" ? here : null }
  const fired = yield* lastFired(agent)
  const isInUse = yield* isSetUp(setup, repository?.root)
  const faults = [
    ...connections.flatMap(({ problem }) => problem ?? []),
    ...(isInUse ? [...(yield* obstaclesOf(target, here)), ...(yield* silenceOf(target, repository, fired))] : []),
  ]
  const firing = fired === undefined ? "no hook has fired yet" : `a hook last fired at ${minuteIn(fired, undefined)}`
  const state = setupText(setup)
  const detail = [...faults, isInUse ? `${state}; ${firing}` : state].join("\n")

  const finding = needsSetup(setup)
    ? warning(detail, mendingCommand(setup))
    : faults.length > 0
      ? warning(detail)
      : ok(detail)
  return { ...finding, hook_fired_at: fired === undefined ? null : isoTime(fired) }
})

/** One check for each agent that is on this machine or has been set up. */
export const agentChecks = (repository: Repository | undefined) =>
  Effect.gen(function* () {
    const [found, skills] = yield* Effect.all([agentsFound, shippedSkills])
    const findingsOf = (agent: Agent) =>
      setupStatesOf(agent, repository?.root, skills).pipe(
        Effect.flatMap(
          Effect.filter((each) => (found.includes(agent) ? Effect.succeed(true) : isSetUp(each, repository?.root))),
        ),
        Effect.flatMap((setups) => Effect.forEach(setups, (setup) => judge(setup, repository))),
        drafting,
      )
    const checks = (yield* Effect.forEach(agents, (agent) => check(titleOf(agent), findingsOf(agent)))).flat()
    return checks.length > 0 ? checks : [{ name: "agents", ...warning("none is set up", command`setup`) }]
  }).pipe(Effect.catchAll((problem) => check("skills", problem)))
