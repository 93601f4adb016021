// Each failure of a thread, with what came of it.
import * as Schema from "effect/Schema"
import { oneLine, REDACTED, type Redact, Strings, sumOf, truncate, unique } from "../../../platform/mod.ts"
import { isRefusal } from "../../../trace/mod.ts"
import { isToolCall } from "../../commands.ts"
import { type Failure, failureIn } from "../../nudges/failure.ts"
import type { Failed } from "../matching.ts"
import { isAboutPlace } from "../remedies/folders.ts"
import { rejectedIn } from "../remedies/rejection.ts"
import { Remedy } from "../remedies/remedy.ts"
import { sequelOf } from "../remedies/sequel.ts"
import { isFlag, isName, spoken, stagesOf, textOf } from "../remedies/stages.ts"
import type { Ran, Thread } from "../thread.ts"

export const Trial = Schema.Struct({
  /** The call's id, which is the same in every copy of the transcript. */
  id: Schema.String,
  steps: Schema.Tuple(Schema.Int, Schema.Int),
  /** When it failed, and when what came of it was known. */
  at: Schema.Number,
  until: Schema.Number,
  command: Schema.String,
  /** The first is the one that a lesson is learned for. */
  signatures: Schema.NonEmptyArray(Schema.String),
  line: Schema.String,
  /** The words that the error says do not exist. */
  rejected: Schema.optional(Strings),
  tried: Schema.Array(Remedy),
  worked: Schema.Array(Remedy),
  /** The command that got past it, by whatever means. */
  past: Schema.optional(Schema.String),
  /** Whether the first of `worked` is worth a lesson now, or once it is seen again. */
  proof: Schema.optional(Schema.Literal("sure", "likely")),
  /** The harness turned the call down before it ran, so no hook heard of it. */
  is_unheard: Schema.Boolean,
  /** The responses from the failed call up to the one that got past it, and their cost. */
  turns: Schema.Int,
  usd: Schema.Number,
})
export type Trial = typeof Trial.Type

export const failedIn = ({ signatures, command }: Trial): Failed => ({ causes: signatures, stages: stagesOf(command) })

const BLOCKED = /requires? approval|was blocked\b|requested permissions|hook error|^Hook \S+ denied|timed out after/
/** How compilers and linters report on code that they did get to read. */
const IN_THE_CODE = /^(?:error\[\w+\]|\S+\.\w+[:(]\d+[:,]\d+)/
const LONGEST_COMMAND = 1000
const LONGEST_LINE = 200
/** Past this many calls, it is a piece of work, and there is no telling which part of it was the remedy. */
const MOST_CALLS = 12
const MOST_HAPPENINGS = 80

const hasFailed = ({ outcome, output }: Ran): boolean =>
  outcome === "failed" && !isRefusal(output) && !BLOCKED.test(output.slice(0, 300))

/** A command that the error spelled out needs no remembering. */
const isSpelledOut = (remedy: Remedy, output: string): boolean =>
  remedy.kind === "rewrite" && remedy.to.length > remedy.from.length && output.includes(textOf(remedy.to))

/** Told as it was redacted, it would overwrite a credential with the mark of one. */
const setsASecret = (remedy: Remedy): boolean =>
  remedy.kind === "rewrite"
    ? textOf(remedy.to).includes(REDACTED)
    : remedy.kind === "first" && remedy.commands.some((command) => /=\S*\[redacted/.test(command))

const trialOf = (raw: Ran, around: Thread, root: string, redact: Redact): Trial | undefined => {
  const ran = { ...raw, command: redact(raw.command), output: redact(raw.output) }
  const { causes, text, isOfOneTest } = failureIn(ran.output, ran.command)
  const [line = ""] = text.split("\n")
  const [signature, ...others] = causes
  if (signature === undefined) return undefined
  const stages = stagesOf(ran.command)
  // A tool of an MCP server has no arguments to get wrong that a lesson could mend.
  const rejected = ran.command.startsWith("mcp__") ? [ran.command] : rejectedIn(stages, line)
  const isAlike = (failure: Failure, { command }: Ran) =>
    failure.causes.includes(signature) ||
    (rejected !== undefined && textOf(rejectedIn(stagesOf(command), failure.text) ?? []) === textOf(rejected))
  const failsAlike = (later: Ran) =>
    later.outcome === "failed"
      ? isAlike(failureIn(redact(later.output), later.command), later)
      : later.output.includes(line)
  const isMended = (later: Ran) => {
    if (later.outcome !== "failed") return true
    const now = failureIn(later.output, later.command)
    return isAboutPlace(line) && !isAboutPlace(now.text) && (now.isOfOneTest === true || IN_THE_CODE.test(now.text))
  }
  // Calls that were made together with the failed one are no answer to it.
  const calls = around
    .filter(({ kind, step }) => (kind === "ran" || kind === "edited") && step > ran.step)
    .slice(0, MOST_CALLS)
    .map((each) => (each.kind === "ran" ? { ...each, command: redact(each.command) } : each))
  const { tried, worked, pastAt, proof } = isToolCall(ran.command)
    ? { tried: [], worked: [], pastAt: undefined, proof: undefined }
    : sequelOf({ stages, folder: ran.folder, line, rejected, root }, calls, { failsAlike, isMended })
  const end = pastAt?.step ?? ran.step + 1
  const spent = around.flatMap((each) =>
    each.kind === "responded" && each.step >= ran.step && each.step < end ? each : [],
  )
  const [remedy] = worked
  const isWorthLearning = remedy && !isSpelledOut(remedy, ran.output) && !setsASecret(remedy)
  const short = (command: string) => truncate(spoken(stagesOf(command)).replaceAll(`${root}/`, ""), LONGEST_COMMAND)
  return {
    id: ran.id,
    steps: [ran.step, pastAt?.step ?? ran.step],
    at: ran.at,
    until: (pastAt ?? calls.findLast((each): each is Ran => each.kind === "ran"))?.at ?? ran.at,
    command: short(ran.command),
    signatures: [signature, ...others],
    line: truncate(oneLine(line).replaceAll(`${root}/`, ""), LONGEST_LINE),
    rejected,
    tried,
    worked,
    past: pastAt && short(pastAt.command),
    // One test that fails and then passes may do so by chance.
    proof: proof && isWorthLearning ? (isOfOneTest ? "likely" : proof) : undefined,
    is_unheard: ran.output.startsWith("<tool_use_error>"),
    turns: Math.max(1, spent.length),
    usd: sumOf(spent, ({ usd }) => usd),
  }
}

/** Nothing in them is taken from a text that was not redacted first. */
export const trialsIn = (thread: Thread, root: string, redact: Redact): ReadonlyArray<Trial> =>
  thread.flatMap((ran, at) => {
    if (ran.kind !== "ran" || !hasFailed(ran)) return []
    const around = thread.slice(Math.max(0, at - MOST_CALLS), at + MOST_HAPPENINGS)
    return trialOf(ran, around, root, redact) ?? []
  })

const MOST_WORDS = 6

/** When each command first passed, by its program, subcommands and flags. */
export const passesIn = (thread: Thread, redact: Redact): ReadonlyArray<readonly [string, number]> =>
  thread.flatMap((ran) => {
    if (ran.kind !== "ran" || ran.outcome === "failed" || (ran.outcome === "unknown" && ran.exitCode !== 0)) return []
    const stages = stagesOf(redact(ran.command))
    const shapes = stages.flatMap(({ words: [program = "", ...words] }, at) =>
      // A stage before `||` is expected to fail at times.
      stages[at + 1]?.after === "||"
        ? []
        : textOf(
            [
              program,
              ...words.filter((word) => isName(word) || isFlag(word)).map((word) => word.replace(/=.*/s, "")),
            ].slice(0, MOST_WORDS),
          ),
    )
    return unique(shapes).map((shape) => [shape, ran.at] as const)
  })
