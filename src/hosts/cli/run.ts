import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Predicate from "effect/Predicate"
import {
  BadUsage,
  command,
  errorClasses,
  Feedback,
  type NotRead,
  type Problem,
  partialOutcome,
  problemIn,
  problemJson,
  shellQuote,
  Unexpected,
  withTextDefaults,
} from "../../contract/mod.ts"
import { Machine, makeStyle, redactByOwnRules, version, withoutSecrets } from "../../platform/mod.ts"
import { Caller, Settings } from "../../project/mod.ts"
import type { Core } from "../node/core.ts"
import { fitForCaller } from "./agent-hints.ts"
import { type Command, Commands, commandsUnder } from "./commands.ts"
import { terminalFeedback } from "./feedback.ts"
import { commandParameters, helpCommand, nameOf } from "./flags.ts"
import { helpText, rootHelp, summaryOf } from "./help.ts"
import { answerText, csvText, jsonText, linesText, problemText } from "./output.ts"
import { renameNotice } from "./renames.ts"
import { keepAnswering } from "./repeating.ts"
import { readCommandLine } from "./request.ts"
import { type Stream, Terminal, WantsJson } from "./terminal.ts"

/** An operation names a bad argument by its field; here the caller knows it as a flag. */
const inCommandLineTerms = (failed: Command, problem: Problem): Problem => {
  if (!(problem instanceof BadUsage)) return problem
  const message = commandParameters(failed).reduce(
    (text, parameter) => text.replace(new RegExp(`(^|; )${parameter.field}: `, "g"), `$1${nameOf(parameter)}: `),
    problem.message,
  )
  return new BadUsage({ ...problem, message, hint: problem.hint ?? helpCommand(failed.path) })
}

/** A hint must work when run as it stands, so it keeps the caller's `--project`. */
const hintIn = (project: string | undefined, { hint, _tag }: Problem): string | undefined =>
  hint === undefined ||
  project === undefined ||
  /^(project_not_found|forbidden)$/.test(_tag) ||
  / --(project |help$)/.test(hint)
    ? hint
    : hint.replace(/( -- .*)?$/s, (tail) => ` --project ${shellQuote(project)}${tail}`)

const hasNotRead = (output: unknown): output is NotRead => Predicate.hasProperty(output, "not_read")

/** Reports a problem that keeps any command from starting, and gives its exit code. */
export const reportEarly = (argv: ReadonlyArray<string>, problem: Problem): Effect.Effect<number, never, Terminal> =>
  Effect.flatMap(Terminal, ({ stderr }) => {
    const shown = problemJson(problem)
    const style = makeStyle({ width: stderr.width, colour: false })
    const text = argv.includes("--json") ? jsonText(shown) : problemText(shown, style)
    return Effect.as(stderr.write(text), errorClasses[problem.errorClass].exit)
  })

/** Runs one command line and gives its exit code. Whatever happens, stdout gets the answer or nothing. */
export const runCommandLine = Effect.fnUntraced(function* (
  argv: ReadonlyArray<string>,
): Effect.fn.Return<number, never, Terminal | Commands | Exclude<Core, Caller | Settings | Feedback>> {
  const terminal = yield* Terminal
  const { stdout, stderr } = terminal
  const { env, interactive } = yield* Machine
  const { globals, renamed, dispatch } = yield* readCommandLine(argv)
  // Only an answer turns to JSON in a pipe. Help is for reading, by a person or an agent.
  const isPiped = globals.format === "auto" && !stdout.isTerminal && !globals.help
  const json = globals.json || globals.format === "json" || isPiped
  const styleOf = ({ isTerminal, width }: Stream) =>
    makeStyle({ width, colour: isTerminal && !env.NO_COLOR && env.TERM !== "dumb" })
  const feedback = terminalFeedback(terminal, styleOf(stderr), { json, interactive })

  const answerOf = (called: Command, given: Readonly<Record<string, unknown>>) =>
    Effect.gen(function* () {
      const args = json ? given : withTextDefaults(called.cli, given)
      const caller = yield* Caller.here({ via: "cli", project: globals.project })
      return yield* called.execute(args).pipe(
        Effect.catchAll((problem) => Effect.flatMap(fitForCaller(problem), Effect.fail)),
        Effect.provide(caller),
        Effect.provideServiceEffect(Settings, Settings.fromFile),
        Effect.provideService(Feedback, feedback),
        Effect.provideService(WantsJson, json),
        Effect.mapError((problem) => inCommandLineTerms(called, problem)),
        Effect.ensuring(feedback.clear),
      )
    })

  const execute = (called: Command, given: Readonly<Record<string, unknown>>) =>
    Effect.gen(function* () {
      const answer = yield* answerOf(called, given)
      const pause = called.repeatsAfter?.(answer.args)
      if (pause !== undefined) {
        const again = Effect.scoped(answerOf(called, given))
        return yield* keepAnswering(called, answer, again, { pause, json, stdout, style: styleOf(stdout) })
      }
      const { output } = answer
      if (json) yield* stdout.write(jsonText(called.json ? called.json(output) : output))
      else if (globals.format === "csv" && called.table) yield* stdout.write(csvText(called.table(output)))
      else yield* stdout.write(answerText(called, answer, styleOf(stdout), stdout.isTerminal))
      // Rows and documents have no room to say what they lack, and warnings are off under `--json`.
      if (json && called.json && hasNotRead(output)) yield* stderr.write(jsonText({ not_read: output.not_read }))
      if (called.staysUp) return yield* Effect.never
      return called.isPartial?.(output) ? partialOutcome.exit : 0
    }).pipe(Effect.scoped)

  const print = (text: string) => Effect.as(stdout.write(text), 0)
  const help = (path: string) =>
    Effect.gen(function* () {
      if (json) return jsonText({ commands: (yield* commandsUnder(path)).map(summaryOf) })
      if (path === "") return linesText(rootHelp(Object.keys(yield* Commands), styleOf(stdout)))
      return linesText(helpText(path, yield* commandsUnder(path), styleOf(stdout)))
    }).pipe(Effect.flatMap(print))

  const respond = Effect.zipRight(
    Effect.forEach(renamed, (rename) => feedback.warn(renameNotice(rename))),
    dispatch({ run: execute, help, version: print(json ? jsonText({ version }) : `${version}\n`) }),
  )

  const report = (cause: Cause.Cause<Problem>) =>
    Effect.gen(function* () {
      if (globals.verbose) yield* Effect.logDebug(yield* withoutSecrets(Cause.pretty(cause)))
      const problem = problemIn(cause)
      const hint = problem instanceof Unexpected ? command`--verbose ${argv}` : hintIn(globals.project, problem)
      const shown = yield* withoutSecrets({ ...problemJson(problem), hint })
      yield* stderr.write(json ? jsonText(shown) : problemText(shown, styleOf(stderr)))
      return errorClasses[problem.errorClass].exit
    })

  const logToStderr = Logger.map(Logger.logfmtLogger, (line) =>
    Effect.runSync(stderr.write(`${redactByOwnRules(line)}\n`)),
  )
  return yield* respond.pipe(
    Effect.catchAllCause(report),
    Logger.withMinimumLogLevel(globals.verbose ? LogLevel.Debug : LogLevel.None),
    globals.verbose ? Effect.provide(Logger.replace(Logger.defaultLogger, logToStderr)) : (effect) => effect,
  )
})
