// What a harness's hook event means to Orlop. The launcher bundles this, to leave at once on the many that mean
// nothing, so it imports no Effect and reads its JSON by hand.
// biome-ignore-start lint/style/noRestrictedImports: the folder's mod.ts would bring Effect along
import { isCheck, isDeploy, isTaskClaim, outcomeOf } from "../../loop/commands.ts"
import { editsIn, field, isEditTool, textField } from "../../loop/edits.ts"
// biome-ignore-end lint/style/noRestrictedImports: see above
import type { HookHarness } from "./registration.ts"

export type Occasion =
  | { readonly kind: "start"; readonly isFresh: boolean }
  | { readonly kind: "edit"; readonly paths: ReadonlyArray<string> }
  | { readonly kind: "deploy" | "passed"; readonly command: string }
  | { readonly kind: "failed" | "claimed"; readonly command: string; readonly output: string }
  | { readonly kind: "compact" | "stop" }

export interface HookCall {
  /** Whose protocol to answer in. Cursor also runs the hooks that were set up for Claude Code. */
  readonly harness: HookHarness
  readonly event: string
  readonly session: string | undefined
  /** A subagent shares its session's id, and none of what that was told. */
  readonly subagent: string | undefined
  readonly cwd: string | undefined
  readonly occasion: Occasion
}

const SHELL_TOOL = /^(?:bash|shell|powershell|exec_command|shell_command)$/i
const EXIT_CODE = /^(?:Exit code:?|Process exited with code) (-?\d+)\s*$/m

/** Cursor and Codex send some objects as JSON text. */
const parsed = (value: unknown): unknown => {
  try {
    return typeof value === "string" && value.startsWith("{") ? JSON.parse(value) : value
  } catch {
    return value
  }
}

const resultIn = (payload: unknown) => {
  const raw = field(payload, "tool_response") ?? field(payload, "tool_output")
  const response = parsed(raw)
  const streams = ["stdout", "stderr", "output", "aggregated_output"].flatMap((name) => textField(response, name) ?? [])
  const output = streams.length > 0 || typeof raw !== "string" ? streams.join("\n") : raw
  const code = [response, field(response, "metadata")]
    .flatMap((holder) => ["exit_code", "exitCode", "exit"].map((name) => field(holder, name)))
    .find((each) => typeof each === "number")
  const printed = EXIT_CODE.exec(output.slice(0, 1000))?.[1]
  return { output, code: code ?? (printed === undefined ? undefined : Number(printed)), response }
}

const afterCommand = (harness: HookHarness, payload: unknown, command: string): Occasion | undefined => {
  const { output, code, response } = resultIn(payload)
  if (field(response, "interrupted") === true) return undefined
  // Claude Code reports here only the commands that exited 0.
  const outcome = outcomeOf(command, code ?? (harness === "claude" ? 0 : undefined), output)
  if (outcome === "failed") return { kind: "failed", command, output }
  if (isTaskClaim(command)) return { kind: "claimed", command, output }
  return outcome === "passed" && isCheck(command) ? { kind: "passed", command } : undefined
}

const toolOccasion = (harness: HookHarness, event: string, payload: unknown): Occasion | undefined => {
  const tool = textField(payload, "tool_name") ?? ""
  const input = parsed(field(payload, "tool_input"))
  // These two take context only once a tool has run.
  const canTell = harness === "cursor" || harness === "opencode" ? "posttooluse" : "pretooluse"
  if (isEditTool(tool)) {
    const paths = event === canTell ? [...new Set(editsIn(input).map(({ path }) => path))] : []
    return paths.length > 0 ? { kind: "edit", paths } : undefined
  }
  const words = field(input, "command")
  const command = Array.isArray(words) ? words.at(-1) : textField(input, "command", "cmd")
  if (!SHELL_TOOL.test(tool) || typeof command !== "string") return undefined
  if (event === "posttoolusefailure") {
    const output = textField(payload, "error", "error_message") ?? ""
    return field(payload, "is_interrupt") === true ? undefined : { kind: "failed", command, output }
  }
  const after = event === "posttooluse" ? afterCommand(harness, payload, command) : undefined
  return after ?? (event === canTell && isDeploy(command) ? { kind: "deploy", command } : undefined)
}

const occasionOf = (harness: HookHarness, event: string, payload: unknown): Occasion | undefined => {
  // OpenCode keeps its briefing outside the conversation, so it has lost it whenever it asks.
  if (event === "sessionstart")
    return {
      kind: "start",
      isFresh: harness === "opencode" || /^(?:clear|compact)$/.test(textField(payload, "source") ?? ""),
    }
  if (event === "precompact") return { kind: "compact" }
  if (event === "stop")
    return harness === "claude" && field(payload, "stop_hook_active") !== true ? { kind: "stop" } : undefined
  return event.includes("tooluse") ? toolOccasion(harness, event, payload) : undefined
}

/** Nothing, for an event that needs no look-up. It throws on what is not a hook's JSON. */
export const readHookCall = (registered: HookHarness, json: string): HookCall | undefined => {
  const payload: unknown = JSON.parse(json.trimStart())
  const event = textField(payload, "hook_event_name")
  if (event === undefined) throw new Error("it has no hook_event_name")
  const harness = field(payload, "cursor_version") === undefined ? registered : "cursor"
  const occasion = occasionOf(harness, event.toLowerCase(), payload)
  return (
    occasion && {
      harness,
      event,
      session: textField(payload, "session_id", "conversation_id") || undefined,
      subagent: textField(payload, "agent_id") || undefined,
      cwd: textField(payload, "cwd") || textField(field(payload, "workspace_roots"), "0"),
      occasion,
    }
  )
}

/** Context in the form that the harness takes it. */
export const replyTo = ({ harness, event }: HookCall, context: string): object =>
  harness === "cursor"
    ? { additional_context: context }
    : harness === "opencode"
      ? { context }
      : { hookSpecificOutput: { hookEventName: event, additionalContext: context } }
