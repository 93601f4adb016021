import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { parse as splitShellWords } from "shell-quote"
import { assert } from "vitest"
import { parseCommandLine } from "../../src/hosts/cli/request.ts"
import { type CliOptions, runCli } from "../../src/hosts/testing/mod.ts"
import { withCommands } from "./commands.ts"

/** The arguments of an `orlop …` command line, up to any pipe, redirection or comment. */
export const argvOf = (line: string): Array<string> => {
  const words = splitShellWords(line, (name) => `$${name}`).map((word) => (word.op === "glob" ? word.pattern : word))
  const end = words.findIndex((word) => typeof word !== "string")
  assert.strictEqual(words[0], "orlop", `not an orlop command: ${line}`)
  return words.slice(1, end < 0 ? undefined : end)
}

/** Why a command line does not parse, if it does not. */
export const mistakeIn = (line: string) =>
  Effect.match(withCommands(parseCommandLine(argvOf(line))), {
    onFailure: ({ message }) => message,
    onSuccess: () => undefined,
  })

/**
 * Runs a command in process with `--json`. Every call also checks the contract: one JSON value on one stream,
 * an answer that fits the operation's output Schema, and a hint that parses.
 */
export const orlop = (argv: Array<string>, options?: CliOptions) =>
  Effect.gen(function* () {
    const { exitCode, stdout, stderr } = yield* runCli(["--json", ...argv], options)
    const answered = exitCode === 0 || exitCode === 5
    assert.strictEqual(answered ? stderr : stdout, "")
    const json = JSON.parse(answered ? stdout : stderr)
    const call = answered && (yield* withCommands(parseCommandLine(argv)))
    if (call && !call.command.json) {
      Schema.decodeUnknownSync(call.command.output, { onExcessProperty: "error" })(json)
    }
    if (!answered && json.hint) assert.isUndefined(yield* mistakeIn(json.hint), json.hint)
    return { exitCode, json }
  })

/** The answer of a command that must succeed. */
export const answer = (argv: Array<string>, options?: CliOptions) =>
  Effect.map(orlop(argv, options), ({ exitCode, json }) => {
    assert.strictEqual(exitCode, 0, `orlop ${argv.join(" ")}: ${JSON.stringify(json)}`)
    return json
  })
