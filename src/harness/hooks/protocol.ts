// How an agent's hooks speak. The launcher bundles this, so it imports only a type.
import type { Loading } from "../../loop/mod.ts"

export type Moment = "start" | "before_tool" | "after_tool" | "tool_failed" | "compact" | "turn_end"

interface HookEvent {
  /** As the agent's settings spell it. */
  readonly event: string
  readonly moment: Moment
  /** The tools that it is wanted for. Default: every occurrence. */
  readonly matcher?: string
}

export interface CommandResult {
  readonly output: string
  readonly exitCode: number | undefined
}

export interface HookProtocol {
  /** The word after `orlop hook`. */
  readonly name: string
  /** Those that setup registers. */
  readonly events: ReadonlyArray<HookEvent>
  /** The first moment of a tool's call at which the agent takes context. */
  readonly tellsAt: "before_tool" | "after_tool"
  /** Context in the form that the agent takes it. */
  readonly reply: (context: string, event: string) => object
  /** How to show the person a message that the model never sees, and the reader of the transcripts that it is about. */
  readonly notice?: { readonly reply: (message: string) => object; readonly transcripts: string }
  /** Hooks do not repeat what these files say. */
  readonly loads: Loading
  /** A field that only its events have, if it also runs the hooks that were set up for another agent. */
  readonly ownField?: string
  /** How a command ended, from its `after_tool` event. Default: whichever usual fields the response has. */
  readonly resultOf?: (response: unknown, usual: CommandResult) => CommandResult
  /** Finds a call's exit code in the end of the session's transcript, where the event has none. */
  readonly exitCodeIn?: (transcriptEnd: string, callId: string) => number | undefined
  /** It keeps its briefing outside the conversation, so it has lost it whenever it asks. */
  readonly forgetsBriefing?: boolean
}

/** The reply of Claude Code, which others have taken up. */
export const additionalContext: HookProtocol["reply"] = (context, event) => ({
  hookSpecificOutput: { hookEventName: event, additionalContext: context },
})

/** What to allow a hook. It gives up by itself before that. */
export const HOOK_TIMEOUT_SECONDS = 10

export const LARGEST_EVENT_BYTES = 32_000_000
