// What a harness's hook event means to Orlop. The launcher bundles this, to leave at once on the many that mean
// nothing, so it imports no Effect and reads its JSON by hand.
import { callOf, isCheck, isDeploy, isTaskClaim, isToolCall, NAME_FIELDS, outcomeOf } from "../../loop/commands.ts"
import { filesEditedBy, isEditTool } from "../../loop/edits.ts"
import { filesReadBy, filesReadByTool, isReadTool, pathFrom } from "../../loop/reads.ts"
import { field, textField, unpacked } from "../../platform/plain-json.ts"
import { type AgentName, protocols } from "../agents/mod.ts"
import type { CommandResult, HookProtocol, Moment } from "./protocol.ts"

export interface Received {
  /** The sender's, which may not be the agent that the hook was set up for. */
  readonly protocol: HookProtocol
  readonly event: string
  readonly moment: Moment | undefined
  readonly session: string | undefined
  /** A subagent shares its session's id, and none of what that was told. */
  readonly subagent: string | undefined
  readonly cwd: string | undefined
  readonly payload: unknown
}

export type Occasion =
  | { readonly kind: "start"; readonly isFresh: boolean }
  | { readonly kind: "read"; readonly paths: ReadonlyArray<string> }
  | { readonly kind: "edit"; readonly paths: ReadonlyArray<string> }
  | { readonly kind: "deploy" | "passed"; readonly command: string }
  | { readonly kind: "failed" | "claimed"; readonly command: string; readonly output: string }
  | { readonly kind: "compact" }

/** An exit code that the event lacks, and where to find it. */
export interface ExitCodeSearch {
  readonly transcript: string
  /** How much of the file's end to try, in turn. A command's record holds its output, so it may be long. */
  readonly lengths: ReadonlyArray<number>
  readonly findIn: (transcriptEnd: string) => number | undefined
}

const SHELL_TOOL = /^(?:bash|shell|powershell|exec_command|(?:run_)?shell_command)$/i
const EXIT_CODE = /^(?:Exit code:?|Process exited with code) (-?\d+)\s*$/m

/** Editors built on VS Code spell `c:\shop` as the path of its URL, `/c:/shop`. */
const nativePath = (path: string): string => path.replace(/^\/([a-z])(?::|%3A)(?=[/\\]|$)/i, "$1:")

/** It throws on what is not a hook's JSON. */
export const receive = (registered: AgentName, json: string): Received => {
  const payload: unknown = JSON.parse(json.trimStart())
  const event = textField(payload, "hook_event_name")
  if (event === undefined) throw new Error("it has no hook_event_name")
  const protocol =
    Object.values(protocols).find(({ ownField }) => ownField && field(payload, ownField) !== undefined) ??
    protocols[registered]
  const cwd = textField(payload, "cwd") || textField(field(payload, "workspace_roots"), "0")
  return {
    protocol,
    event,
    moment: protocol.events.find((each) => each.event.toLowerCase() === event.toLowerCase())?.moment,
    session: textField(payload, "session_id", "conversation_id") || undefined,
    subagent: textField(payload, "agent_id") || undefined,
    cwd: cwd && nativePath(cwd),
    payload,
  }
}

const inputOf = ({ payload }: Received): unknown => unpacked(field(payload, "tool_input"))

const commandOf = (received: Received): string | undefined => {
  const input = inputOf(received)
  const words = field(input, "command")
  const command = Array.isArray(words) ? words.at(-1) : textField(input, "command", "cmd")
  const isShell = SHELL_TOOL.test(textField(received.payload, "tool_name") ?? "")
  return isShell && typeof command === "string" ? command : undefined
}

const toolCallOf = (received: Received): string | undefined => {
  const call = callOf(textField(received.payload, "tool_name") ?? "", textField(inputOf(received), ...NAME_FIELDS))
  return isToolCall(call) ? call : undefined
}

const responseOf = ({ payload }: Received): unknown => field(payload, "tool_response") ?? field(payload, "tool_output")

const resultOf = (received: Received): CommandResult => {
  const raw = responseOf(received)
  // A response that comes with no exit code is the bare output, which may itself be JSON.
  const response = received.protocol.exitCodeIn && typeof raw === "string" ? undefined : unpacked(raw)
  const streams = ["stdout", "stderr", "output", "aggregated_output"].flatMap((name) => textField(response, name) ?? [])
  const usual = {
    output: streams.length > 0 || typeof raw !== "string" ? streams.join("\n") : raw,
    exitCode: [response, field(response, "metadata")]
      .flatMap((holder) => ["exit_code", "exitCode", "exit"].map((name) => field(holder, name)))
      .find((each) => typeof each === "number"),
  }
  return received.protocol.resultOf?.(response, usual) ?? usual
}

export const exitCodeSearch = (received: Received): ExitCodeSearch | undefined => {
  const {
    protocol: { exitCodeIn },
    moment,
    payload,
  } = received
  const [transcript, call] = [textField(payload, "transcript_path"), textField(payload, "tool_use_id")]
  if (!exitCodeIn || !transcript || !call || moment !== "after_tool" || commandOf(received) === undefined)
    return undefined
  return { transcript, lengths: [65_536, 8_000_000], findIn: (end) => exitCodeIn(end, call) }
}

const afterCommand = (received: Received, command: string, foundExitCode: number | undefined): Occasion | undefined => {
  if (field(unpacked(responseOf(received)), "interrupted") === true) return undefined
  const { output, exitCode } = resultOf(received)
  const printed = EXIT_CODE.exec(output.slice(0, 1000))?.[1]
  const outcome = outcomeOf(command, exitCode ?? foundExitCode ?? (printed ? Number(printed) : undefined), output)
  if (outcome === "failed") return { kind: "failed", command, output }
  if (isTaskClaim(command)) return { kind: "claimed", command, output }
  return outcome === "passed" && isCheck(command) ? { kind: "passed", command } : undefined
}

const commandOccasion = (
  received: Received,
  command: string,
  foundExitCode: number | undefined,
): Occasion | undefined => {
  const { protocol, moment, payload } = received
  if (moment === "tool_failed") {
    const output = textField(payload, "error", "error_message") ?? ""
    return field(payload, "is_interrupt") === true ? undefined : { kind: "failed", command, output }
  }
  const after = moment === "after_tool" ? afterCommand(received, command, foundExitCode) : undefined
  return after ?? (moment === protocol.tellsAt && isDeploy(command) ? { kind: "deploy", command } : undefined)
}

const fileOccasion = (received: Received, command: string | undefined): Occasion | undefined => {
  const [tool, input] = [textField(received.payload, "tool_name") ?? "", inputOf(received)]
  const of = (kind: "read" | "edit", paths: ReadonlyArray<string>) =>
    paths.length > 0 ? { kind, paths: [...new Set(paths.map(nativePath))] } : undefined
  if (isEditTool(tool)) return of("edit", filesEditedBy(input))
  if (isReadTool(tool)) return of("read", filesReadByTool(input))
  const folder = textField(input, "workdir", "dir_path", "working_directory")
  const read = filesReadBy(command ?? "").map((path) => pathFrom(folder, path))
  return of("read", read)
}

/** The transcript of a turn that has just ended, where its person can be told what that cost. */
export const endedTranscript = ({ protocol, moment, payload }: Received): string | undefined =>
  moment === "turn_end" && protocol.notice ? textField(payload, "transcript_path") || undefined : undefined

/** None, for an event that needs no look-up. `foundExitCode` is what its `exitCodeSearch` found. */
export const occasionsOf = (received: Received, foundExitCode?: number): ReadonlyArray<Occasion> => {
  const { protocol, moment, payload } = received
  if (moment === "start") {
    const isEmptied = /^(?:clear|compact)$/.test(textField(payload, "source") ?? "")
    return [{ kind: "start", isFresh: protocol.forgetsBriefing || isEmptied }]
  }
  if (moment === "compact") return [{ kind: "compact" }]
  const command = commandOf(received)
  const call = command ?? (moment === "tool_failed" ? toolCallOf(received) : undefined)
  return [
    call === undefined ? undefined : commandOccasion(received, call, foundExitCode),
    moment === protocol.tellsAt ? fileOccasion(received, command) : undefined,
  ].filter((occasion) => occasion !== undefined)
}
