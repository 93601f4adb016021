import * as Schema from "effect/Schema"
import { isEditTool, isReadTool, isShellTool, MINUTE_MS } from "../../platform/mod.ts"
import type { CallRow } from "../convert/rows.ts"
import type { Process } from "../live/processes.ts"
import type { Doing } from "./doing.ts"
import type { Presence } from "./presence.ts"

/** In the order in which they need a person. */
export const State = Schema.Literal("waiting", "stuck", "working", "ended")
export type State = typeof State.Type

export interface Verdict {
  readonly state: State
  readonly reason: string
}

/** Longer than agents let a command run by default. */
const SILENCE_MS = 15 * MINUTE_MS
/** A call that takes no time, or a command that has not started, is by now being held for permission. */
const HELD_MS = 10_000

/** A process's start is known only to about a second. */
const START_SLACK_MS = 2000

const QUESTION =
  /^(?:AskUserQuestion|ExitPlanMode|request_user_input|question|ask_user|exit_plan_mode|ask_(?:user_|followup_)?question|Ask(?:User|Question)|plan_mode_respond)$/

/** Codex calls its tools from a script. */
const isCommand = ({ tool_name, input }: CallRow): boolean =>
  isShellTool(tool_name) || (tool_name === "exec" && input.includes("tools.exec_command("))

const hasStartedSince = (ancestor: number, since: number, all: ReadonlyArray<Process>): boolean =>
  all.some(
    ({ pid, parent, startedAt }) =>
      parent === ancestor &&
      pid !== parent &&
      (startedAt >= since - START_SLACK_MS || hasStartedSince(pid, since, all)),
  )

/** No transcript records a request for permission, so it shows only as a call that nothing comes of. */
const isHeld = (pending: ReadonlyArray<CallRow>, presence: Presence, processes: ReadonlyArray<Process>): boolean =>
  pending.length > 0 &&
  pending.every(
    (call) =>
      isEditTool(call.tool_name) ||
      isReadTool(call.tool_name) ||
      (presence.is === "open" && isCommand(call) && !hasStartedSince(presence.pid, call.ts ?? 0, processes)),
  )

const waitingFor = (
  { isTurnOver, pending }: Doing,
  presence: Presence,
  idleMs: number,
  processes: ReadonlyArray<Process>,
): string | undefined => {
  const word = presence.is === "open" ? presence.word : undefined
  if (word) return word.asks ?? (word.isBusy ? undefined : "turn finished")
  if (isTurnOver) return "turn finished"
  if (pending.some(({ tool_name }) => QUESTION.test(tool_name))) return "asked a question"
  return idleMs >= HELD_MS && isHeld(pending, presence, processes) ? "probably a permission prompt" : undefined
}

export const stateOf = (
  doing: Doing,
  presence: Presence,
  idleMs: number,
  processes: ReadonlyArray<Process>,
): Verdict => {
  if (presence.is === "ended") return { state: "ended", reason: doing.isTurnOver ? "closed" : "closed in mid-turn" }
  const awaited = waitingFor(doing, presence, idleMs, processes)
  if (awaited !== undefined) return { state: "waiting", reason: awaited }
  const { repeated, pending } = doing
  if (repeated) return { state: "stuck", reason: `failed ${repeated.times} times: ${repeated.signature}` }
  const busyWith = pending[0]?.tool_name ?? "the model"
  return idleMs >= SILENCE_MS
    ? { state: "stuck", reason: `no answer from ${busyWith}` }
    : { state: "working", reason: pending[0] ? `running ${busyWith}` : "thinking" }
}
