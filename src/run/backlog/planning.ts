// From what a person asked for to the plan that they are asked to approve.
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { exists, Machine, MINUTE_MS, unique } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { TaskService } from "../../task/mod.ts"
import { type Headless, HeadlessAgents } from "../agents/headless.ts"
import { taskWithId } from "../as-engine.ts"
import type { ShownTask } from "../briefing.ts"
import { agentsSetting, slotsOf } from "../settings.ts"
import { AgentMissing, AgentNotFound, CannotRun } from "./errors.ts"
import type { Plan, PlannedTask } from "./records.ts"
import { versionOf } from "./rules.ts"

export interface ChosenAgent extends Pick<Headless, "command" | "settings" | "mayRun"> {
  readonly terms: Plan["agent"]
}

/** An agent that prints only its answer may be silent through a long command. */
const USUAL = { timeout_ms: 60 * MINUTE_MS, stall_ms: 15 * MINUTE_MS }

/** An entry of `engine.agents` comes before a harness of the same name. */
export const agentNamed = Effect.fnUntraced(function* (name: string) {
  const [entries, known] = [yield* (yield* Settings).get(agentsSetting), yield* HeadlessAgents]
  const entry = slotsOf(entries).find(({ agent }) => agent === name)
  const headless = known.find(name.trim().toLowerCase())
  if (entry) {
    const allows = "whatever its command allows: Orlop adds no sandbox"
    const terms = { name, allows, passes: entry.env, timeout_ms: entry.timeoutMs, stall_ms: entry.stallMs }
    return { terms, command: () => entry.command } satisfies ChosenAgent
  }
  if (headless)
    return {
      ...headless,
      terms: { name, allows: headless.allows, passes: headless.passes, ...USUAL },
    } satisfies ChosenAgent
  const names = unique([...known.names, ...Object.keys(entries)])
  const near = nearMatches(name, names)
  if (near.length > 0) return yield* new AgentNotFound({ message: `there is no agent ${name}${didYouMean(near)}` })
  return yield* new AgentNotFound({
    message: `there is no agent ${name}; choose from ${names.join(", ")}, or add your own`,
    hint: command`config set engine.agents ${JSON.stringify({ ...entries, [name]: { command: [name] } })}`,
  })
})

/** Found out now, and not by every task in the night. A relative path is of the worktree, which is yet to be made. */
export const requireProgram = Effect.fnUntraced(function* (program: string) {
  const [{ join, isAbsolute }, { env }] = yield* Effect.all([Path, Machine])
  if (program.includes("/") && !isAbsolute(program)) return
  const places = isAbsolute(program) ? [program] : (env.PATH ?? "").split(":").map((folder) => join(folder, program))
  if (!(yield* Effect.exists(places, (place) => exists(place))))
    return yield* new AgentMissing({
      message: `${program} is not installed${isAbsolute(program) ? "" : ", or is not on PATH"}`,
    })
})

/** Those that are ready, and those that wait only for others of them. The most urgent first. */
const reachable = Effect.fnUntraced(function* (label: ReadonlyArray<string>, now: number) {
  const ready = (yield* TaskService.ready({ label })).tasks
  const waiting = (yield* TaskService.list({ label, status: ["open"] })).tasks.filter(
    ({ blocked_by, defer_until }) => blocked_by?.length && !(defer_until && Date.parse(defer_until) > now),
  )
  const shown = yield* Effect.forEach([...ready, ...waiting], ({ id }) => taskWithId(id))
  const [chosen, isReady] = [new Set<string>(), new Set(ready.map(({ id }) => id))]
  const parents = new Set(shown.map(({ parent }) => parent))
  // A parent with no criteria of its own only groups its children, and is for a person to close.
  const isWork = ({ id, criteria, assignee, needs }: ShownTask) =>
    (isReady.has(id) || (assignee === null && needs.length === 0)) && (criteria.length > 0 || !parents.has(id))
  for (let size = -1; size < chosen.size; ) {
    size = chosen.size
    for (const task of shown) if (isWork(task) && task.blocked_by.every((id) => chosen.has(id))) chosen.add(task.id)
  }
  return shown.filter(({ id }) => chosen.has(id)).sort((a, b) => a.priority - b.priority)
})

const objectionTo = (
  { status, claim, stale, ready, blocked_by }: ShownTask,
  ids: ReadonlyArray<string>,
): string | undefined => {
  if (claim && !stale) return `is claimed by ${claim.actor}`
  if (status !== "open" && !stale) return `is ${status.replace("_", " ")}`
  const outside = blocked_by.filter((id) => !ids.includes(id))
  if (outside.length > 0) return `waits for ${outside.join(", ")}, which you did not name`
  return ready || stale || blocked_by.length > 0 ? undefined : "is deferred, or is for another actor"
}

export const tasksFor = Effect.fnUntraced(function* (
  named: ReadonlyArray<string>,
  label: ReadonlyArray<string>,
  now: number,
) {
  if (named.length === 0) return yield* reachable(label, now)
  const tasks = [...new Map((yield* Effect.forEach(named, taskWithId)).map((task) => [task.id, task])).values()]
  const ids = tasks.map(({ id }) => id)
  const objections = tasks.flatMap((task) => {
    const objection = objectionTo(task, ids)
    return objection ? `${task.id} ${objection}` : []
  })
  if (objections.length === 0) return tasks
  return yield* new CannotRun({
    message: `nothing was started: ${objections.join("; ")}`,
    hint: command`task ready --explain`,
  })
})

export const plannedTask = (task: ShownTask, agent: ChosenAgent): PlannedTask => {
  const checks = unique(task.criteria.flatMap(({ verify }) => verify ?? []))
  return {
    id: task.id,
    version: versionOf(task),
    after: unique([...task.after, ...task.blocked_by]),
    checks,
    beyond_agent: checks.filter((check) => agent.mayRun?.(check) === false),
    ticked: task.criteria.flatMap(({ index, checked }) => (checked ? index : [])),
    command: agent.command({ checks }),
    settings: agent.settings?.({ checks }) ?? {},
  }
}
