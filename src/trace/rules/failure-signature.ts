/** What a failed tool call says went wrong. Hooks and the conversion worker bundle this, so it imports no Effect. */

import { clipped } from "../../platform/mod.ts"

const SOURCE_EXTENSION =
  /\.(?:[cm]?[jt]sx?|pyi?|rs|go|rb|java|kts?|swift|cs|[ch](?:pp)?|cc|exs?|php|sh|sql|md|txt|jsonl?|ya?ml|toml|html|s?css|vue|svelte|lock|log|csv|xml)$/

/** Scoped packages, Go modules and quoted imports have slashes too, but they name the thing that is wrong. */
const isPath = (word: string, isQuoted: boolean): boolean => {
  if (/^(?:(?:~|\.{1,2})?\/+|(?:\.{1,2}|[A-Za-z]:)\\+)[\w.@~-]/.test(word)) return true
  if (/^(?:@|[\w-]+\.(?:com|org|io|net|dev|in)\/)/.test(word)) return false
  if (/\w\/[\w.]/.test(word)) return !isQuoted || /\.\w+$/.test(word)
  return SOURCE_EXTENSION.test(word)
}

const withoutPaths = (line: string): string =>
  line.replace(/(?:\b[A-Za-z]:(?=\\))?[\p{L}\p{N}_.@~+\\/-]+/gu, (token, offset: number) => {
    const word = token.replace(/\.+$/, "")
    const rest = line.slice(offset + word.length)
    if (!word.includes("/") && /^(?:\(\)| is not a function)/.test(rest)) return token
    return isPath(word, /['"`]/.test(line.charAt(offset - 1))) ? `<path>${token.slice(word.length)}` : token
  })

const LOCATION = String.raw`<path>(?::\d+(?:[:-]\d+)*|\(\d+,\d+\)|:\[\d+,\d+\]|"?,? line \d+)`
const LEADING_LOCATION = new RegExp(String.raw`^\[?${LOCATION}\]?(?::| -)? *`)
const ANY_LOCATION = new RegExp(LOCATION, "g")

/** A line without what changes from one run, checkout or machine to the next. Error codes and HTTP statuses stay. */
export const normalise = (line: string): string =>
  withoutPaths(
    line
      .replace(/\bfile:\/\//g, "")
      .replace(/\b[a-z]+:\/\/(?:[^\s/@]*@)?([^\s/:'"`)]*)[^\s'"`)]*/g, "$1")
      .replace(/\b\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.,]+(?:Z|[+-][\d:]+)?)?/g, "<time>"),
  )
    .replace(LEADING_LOCATION, "")
    .replace(ANY_LOCATION, "<path>")
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+\b/gi, "<id>")
    .replace(/\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{6,}\b|\b(?=\w*\d\w*\d)(?=\w*[A-Z])(?=\w*[a-z])\w{20,}\b/g, "<id>")
    .replace(/ ?[([]\d[\d.]* ?m?s[)\]]/g, "")
    .replace(
      /((?:status(?: code)?|HTTP|returned error):? [1-5]\d\d\b)|(?<![\w]|[A-Z]-)v?\d+(?:[.,]\d+)*(?:[mµn]?s|m|[kKMG]i?B)?\b/g,
      (_, status: string | undefined) => status ?? "N",
    )
    .replace(/\s+/g, " ")
    .replace(/[\s:.]+$/, "")
    .trim()

interface FailedCall {
  readonly tool: string
  readonly text: string
  readonly command?: string
}

export interface Diagnosis {
  /** One short line, the same whenever the same thing goes wrong. */
  readonly signature: string
  /** The lines that say so, as written. Like the signature, they may hold secrets. */
  readonly lines: ReadonlyArray<string>
  /** What a failed assertion said. The signature starts with its test's name, where that is known. */
  readonly assertion?: string
  /** It names no cause, so failures that have nothing in common may read alike. */
  readonly isGuess?: true
}

/** Only this much of each end of an output, and of each line, is read. That bounds the time every pattern can take. */
const END_LENGTH = 48_000
const LINE_LENGTH = 400
const SIGNATURE_LENGTH = 200
const MAX_LINES = 5

const REFUSAL =
  /^(?:Error: |<tool_use_error>|Exit code \d+\s+)?(?:The user (?:doesn['’]t want to|(?:has )?(?:rejected|denied|declined))|User (?:rejected|denied|cancell?ed)|\[Request interrupted by user|Interrupted by user|Tool use (?:was )?rejected|Permission (?:for|to use) [^\n]* (?:was|has been) denied|Sibling tool call errored|Cancelled: parallel tool call|\[Operation Cancelled\]|(?:Wall time[^\n]*\n)?aborted(?: by user|$)|[\w ]{0,40}rejected by (?:the )?user|exec_command failed[^\n]*rejected by user)/i

/** Whether the call was refused or cut short by the user, or cancelled with its siblings, and so did not itself fail. */
export const isRefusal = (text: string): boolean => REFUSAL.test(text.slice(0, 2000).trim())

/** What harnesses put around a tool's own output. */
const ENVELOPE =
  /^(?:(?:Error: )?Exit [cC]ode:? -?\d+$|\[?(?:Process|Command) exited with code|<[^<>]*with exit code -?\d+>$|(?:Error: )?Command failed (?:with exit code:? -?\d+\.?|\(exit code: -?\d+\))$|Command execut(?:ed in terminal|ion was not successful)|The tool execution failed with|<\/?error>$|(?:Directory|Error|Signal|Background PIDs|Process Group PGID): \((?:root|none)\)$|Process Group PGID: |Command: |Chunk ID:|Wall time|Original token count:|Total output lines:|Output:$|Script (?:failed|error:)$|\[(?:stdout|stderr|exit_code|interrupted|is_image|metadata)\]|\[error\] tool reported failure)/

/** Lines that say nothing of the cause, whatever words they hold: banners, passes, warnings, frames and quoted source. */
const NOISE =
  /^(?:[^\p{L}]*$|[=_!*-]{3,} (?!FAIL)|(?:npm )?(?:warn(?:ing)?|hint|note|help|info|debug)\b|[✓✔✅]|ok |PASS|at \S|File "|>? ?\d[\d ]*[|│]|\(pass\) |>? ?\d+: |Traceback )|\bPASSED\b|\b\w*[wW]arning: |level=(?:info|debug)/iu

/** Tools print these after any failure. They are the signature only when nothing says more. */
const SUMMARY =
  /^(?:(?:Found|Total) (?:\d+ )?(?:errors?|problems?)|[✖×]? ?\d+ (?:errors?|problems?|failed|failing)|(?:Tests?|Test (?:Files|Suites)|test result):? |(?:\S*make(?:\[\d+\])?): \*\*\* \[|npm (?:ERR!|error) (?:404 Not Found|code|errno|syscall|path|A complete log|command|Lifecycle|workspace|location)|ELIFECYCLE|error:? (?:could not compile|aborting due|test failed|Command failed|Recipe|script "|failed to push)|Error: (?:Job|Command failed|Process completed)|FAIL(?:\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))?$|(?:FAILURE: |[✗x] )?BUILD FAIL|\[ERROR\] COMPILATION|Failed to compile|ERROR in \S+(?: [\d:-]+)?$|Failure\/Error: |error during build|tar: Exiting|Pre-commit|For (?:more|further) information)/i

/** What task runners and hook managers add to the output of a task that failed, whatever the cause was. */
const RUNNER_FOOTER =
  /^(?:ERROR:? +(?:task failed|run failed|command (?:finished|\(.*\) exited)|\S+ exited with)|ERR_PNPM_RECURSIVE_(?!.* not found)|husky - |mise ERROR (?:Run with|Version:|task failed)|task: Failed to run task|Failed: +\S+#|Exit(?:ed with code| status) \d|× Some errors were emitted)|\.{4}Failed$/i

/** What they put before each line: `[lint:go] `, `web:build: `, `packages/web build: `. */
const RUNNER_PREFIX =
  /^(?:\[(?!err|warn|info|debug|fatal|std|exit_code|interrupted|is_image|metadata)[a-z@\d][\w:@/-]*\] (?!\|)|(?:[@\w/.-]+:|[@\w.-]+\/[\w/.-]+ )(?:build|test|lint|typecheck|check)[\w:-]*: )/

/** The kinds of line that name a cause, surest first. */
const CAUSES: ReadonlyArray<RegExp> = [
  // pytest's explanation of a failure
  /^E {2,}(?:assert\b|fixture |Failed: |[\w.]*(?:Error|Exception|Exit|Exist)\b|(?:\w+\.)+[A-Z]\w+: )/,
  // Compilers, type checkers and linters
  /^(?:error(?:\[[\w-]+\]| TS\d+):|\S+(?::\d+|\(\d+,\d+\))(?::| -) ?(?:fatal )?error\b|\d+:\d+ +error |\S+:\d+:\d+:? (?:[A-Z]+\d+ |lint\/)|\S+\.go:\d+(?::\d+)?: |[A-Z]{1,5}\d{3,4} \S|\[ERROR\] \S+:\[\d|e: \S|\[\S+:[\d-]+\] - \w|\[[FRWDC]\] [→↗↘↑↓])|undefined reference to/,
  // Exceptions and panics
  /^(?:Uncaught |Caused by: |Exception in thread "[^"]*" )?(?:[\w.$:]*(?:Error|Exception)(?: \[\w+\])?: |(?:[a-z]\w*\.){2,}[A-Z]\w+: |Module not found: |Cannot find module |\S+\.rb:\d+:in .* \([A-Z][\w:]+\)$|\*\* \([\w.]+\) |panic: |thread '.*panicked at|expect\(.*\)\.\w)/,
  // Shells, git, package managers and other programs
  /^(?:(?:fatal|error)\b ?:|npm (?:ERR!|error) |ERR_PNPM_|E: |CONFLICT \(|! \[(?:remote )?rejected\]|×)|^(?:\S+: )?(?:unknown|unrecognized|illegal|invalid) (?:shorthand )?(?:flag|option|(?:sub)?command)\b|flag provided but not defined|no matches found: |command not found|: not found$|No such file or directory|permission denied|is not recognized as|: unbound variable$|: \*\*\* .* Stop\.$/i,
  /^(?:\S+:\d+:\d+: \S|\S+\.\w+:\d+:(?:\d+:)?[a-z_]+$|Would reformat: |\[warn\] Code style issues|Diff in \S+:|[\w:]+Error:$)/,
  /^(?:(?:FAILED|--- FAIL:|not ok|\(fail\)|●|[✗✘✕]) |FAIL (?! *\S+(?: \(.*\))?$))/,
  /^❌|\b(?:errors?|fail(?:ed|ure|s)?|fatal|cannot|can't|could not|couldn't|unable to|invalid|denied|refused|not found|no such|unknown|unrecognized|unexpected|missing|timed out|not formatted|needs? (?:re)?formatting|are ignored)\b/i,
  // Complaints that use none of those words
  /\b(?:not (?:permitted|allowed|supported|trusted|installed)|does not (?:match|exist)|no module named|constraints exclude|are pending|requires \w+ [>=]+ v?[\d.]+|(?:was|has been) (?:replaced|removed))\b/i,
]

/** How test runners name a failed test: pytest, Go, cargo, vitest, jest, unittest, TAP, mocha, Node and Bun. */
const FAILED_TEST =
  /^(?:_+ (?!ERROR|_)(\S+) _+$|FAILED \S+?::([^\s[]+)|--- FAIL: (\S+)|---- (\S+) stdout|FAIL +\S+ > (.+)|● (?!Console|Test suite failed)(.+)|(?:FAIL|ERROR): (\w+) \(|not ok \d+ - (.+)|\d+\) (.+)|✖ (.+) \([\d.]+ms\)$|\(fail\) (.+?)(?: \[[\d.]+m?s\])?$)/

/** How a run of tests is summed up when all of them passed, and when some did not. */
const ALL_PASSED = /^(?:0 fail$|Test (?:Files|Suites:) +\d+ passed|=+ \d+ passed[^=]* in \d|test result: ok)/
const SOME_FAILED = /^(?:[1-9]\d* fail$|Test(?:s:?| Files| Suites:) +[1-9]\d* failed)/

/** These read alike in every test, so the test's name is what tells two of them apart. */
const ASSERTION = /assert|\bexpect|panicked at|_test\.go:|DID NOT RAISE|^E +Failed: |Test timed out|^error: ['|]/i

/** Without a test's name, these could be any fault in any code. */
const NAMES_NO_CAUSE = /^(?:E +)?(?:[\w.]*Assertion\w*Error\b|assert\b|(?:error: )?expect\()/i
const MERGE_CONFLICT = /^CONFLICT \(|^error: could not apply |Automatic merge failed/

/** Lines whose point is on the line after them. */
const CONTINUED = /(?::|: \|-|:\d+:[a-z_]+)$|^● /

const QUOTED_SOURCE = /^>? ?\d[\d ]*[|│]/

/** What follows these is advice, or the source that a formatter would change. */
const ADVISES = /; to add(?: it)?:$|the following content:$|^Diff in /

const linesOf = (text: string): ReadonlyArray<string> => {
  const ends =
    text.length > 2 * END_LENGTH
      ? `${text.slice(0, END_LENGTH)}\n${text.slice(-END_LENGTH).replace(/^.*\n/, "")}`
      : text
  return ends
    .split(/[\r\n]+|\\n\\n/)
    .map((line) =>
      line
        .slice(0, LINE_LENGTH)
        // biome-ignore lint/suspicious/noControlCharactersInRegex: colours are what it removes
        .replace(/\x1b\[[\d;?]*[A-Za-z]|<\/?tool_use_error>/g, "")
        .replace(RUNNER_PREFIX, "")
        .replace(/^Output: (?:\(empty\)$)?/, "")
        .replace(/^(?:\[[^\]]+\] +\||[\s│┃├╰─▶])+/, "")
        .trim(),
    )
    .filter((line) => line !== "" && !ENVELOPE.test(line))
}

const WRAPPER = /^(?:\w+=.*|-.*|\d+[smh]?|sudo|env|time|timeout|exec|npx|bunx|uvx|(?:ba|z)?sh)$/
const PREPARATION = /^(?:cd|pushd|source|\.|export|set|echo|sleep)$/
const HAS_SUBCOMMANDS = /^(?:git|gh|npm|pnpm|yarn|bun|uv|poetry|pip3?|cargo|go|make|just|mix|docker|kubectl)$/

/** `git diff` for `cd app && git diff --quiet | head`. */
const commandName = (command: string): string | undefined => {
  const stages = command
    .slice(0, LINE_LENGTH)
    .replace(/\S*python3? -m /, "")
    .split(/&&|[;|\n]/)
    .map((stage) => stage.split(/[\s()'"]+/).map((word) => word.replace(/^[^=]*\//, "")))
    .map((words) => words.filter((word) => word !== "" && !WRAPPER.test(word)))
  const [program, ...rest] =
    stages.find(([first]) => first !== undefined && !PREPARATION.test(first)) ?? stages[0] ?? []
  if (program === undefined || !HAS_SUBCOMMANDS.test(program)) return program
  const subcommand = rest.slice(0, rest[0] === "run" ? 2 : 1).filter((word) => /^[a-z][\w:-]*$/.test(word))
  return [program, ...subcommand].join(" ")
}

/** Drops the shell's or pytest's prefix and any advice, so that the same error reads the same wherever it was caught. */
const gist = (line: string): string =>
  normalise(
    line
      .replace(/^E {2,}|^FAILED \S+ - /, "")
      .replace(/^(\S+\.rb:\d+):in [`'].*?':/, "$1:")
      .replace(/ \(imported by .*|; to add(?: it)?:$/, "")
      .replace(/^(?:\S*\/)?(?:(?:ba|z|da)?sh|\(eval\)):(?: ?(?:eval|-c):)?(?:(\w+:)?\d+:| ?(?:line )?\d+:)? ?/, "$1 ")
      .trim()
      .replace(/^command not found: (\S+)$|^(\S+): not found$/, "$1$2: command not found")
      .replace(/^\d+:\d+ +/, "")
      .replace(/(?<=^no matches found): .*/, "")
      .replace(/(?:Replace|Insert|Delete) `.*(?=prettier\/prettier)/, "")
      .replace(/(?<=Code style issues found) .*/, "")
      .replace(/\\n.*/, (rest) => (/[A-Za-z]:\\/.test(line) ? rest : ""))
      .replace(/(?<=[.?]) (?:Note:|Did you mean|Available|To|Use|Run|Try|Please|Read it|For security,) .*/, ""),
  )

const shorten = (text: string): string => clipped(text, SIGNATURE_LENGTH)

const headed = (owner: string | undefined, said: string): string =>
  shorten(owner === undefined || said.startsWith(`${owner}:`) ? said : `${owner}: ${said}`)

/** The failed test that a line belongs to: the nearest named above it, else the first named at all. */
const testAround = (lines: ReadonlyArray<string>, index: number): string | undefined => {
  const names = (line: string) => FAILED_TEST.test(line)
  const heading = lines.slice(0, index + 1).findLast(names) ?? lines.find(names)
  const name = FAILED_TEST.exec(heading ?? "")
    ?.slice(1)
    .find(Boolean)
  return name?.replaceAll("::", ".").replace(/\[.*\]$| \(?\d+ ?ms\)?$/, "")
}

/** In a chain of Python tracebacks, the last exception is the one that stopped the program. */
const afterLastTraceback = (lines: ReadonlyArray<string>): ReadonlyArray<string> => {
  const chained = lines.findLastIndex((line) => /^(?:During handling of|The above exception was)/.test(line))
  return lines.some((line) => FAILED_TEST.test(line)) ? lines : lines.slice(chained + 1)
}

/** `permission denied` could come from anything. */
const isVague = (said: string): boolean => said.split(" ").length < 4 && !/['"`\d]| --?\w|^no matches/.test(said)

const isTelling = (line: string): boolean => !NOISE.test(line) && !SUMMARY.test(line) && !RUNNER_FOOTER.test(line)

const fromCause = (lines: ReadonlyArray<string>, program: string): Diagnosis | undefined => {
  const candidates = lines.filter(isTelling)
  for (const cause of CAUSES) {
    const found = candidates.filter((line) => cause.test(line))
    const [first] = found
    if (first === undefined) continue
    const index = lines.indexOf(first)
    const isContinued = CONTINUED.test(first) && !ADVISES.test(first) && !QUOTED_SOURCE.test(lines[index + 1] ?? "")
    const statement = lines.slice(index, index + (isContinued ? 2 : 1))
    // Jest heads a message with its test's name, which is no part of the cause.
    const said = (first.startsWith("● ") ? statement.slice(-1) : statement).map(gist).join(": ")
    const test = ASSERTION.test(first) ? testAround(lines, index) : undefined
    const owner = (test?.includes("/") ? normalise(test) : test) ?? (isVague(said) ? program : undefined)
    const isNameless = test === undefined && NAMES_NO_CAUSE.test(first)
    return {
      signature: headed(owner, said),
      ...((test !== undefined || isNameless) && { assertion: shorten(said) }),
      ...((isNameless || MERGE_CONFLICT.test(first)) && { isGuess: true }),
      lines: [...new Set([...statement, ...found])].slice(0, MAX_LINES),
    }
  }
  return undefined
}

/** From the report of the first failed test. Bun names the test after its error; Vitest and Jest, before. */
const fromFailedTest = (lines: ReadonlyArray<string>): ReadonlyArray<string> | undefined => {
  const at = lines.findIndex((line) => /^(?:\(fail\) |FAIL +\S+ > |● (?!Console))/.test(line))
  if (!lines[at]?.startsWith("(fail)")) return at < 0 ? undefined : lines.slice(at)
  const error = lines.slice(0, at).findLastIndex((line) => /^(?:\w*error: |\(pass\) )/i.test(line))
  return lines.slice(error < 0 ? at : error, at + 1)
}

/** Tests that pass log errors too, so a run's failure is looked for in its failed tests, or after its end. */
const fromTestRun = (lines: ReadonlyArray<string>, program: string): Diagnosis | undefined => {
  const reported = fromFailedTest(lines)
  const diagnosis = fromCause(reported ?? lines, program)
  if (reported || !diagnosis || lines.some((line) => FAILED_TEST.test(line))) return diagnosis
  if (lines.some((line) => SOME_FAILED.test(line)))
    return new Set(diagnosis.lines.map(gist)).size > 1 ? { ...diagnosis, isGuess: true } : diagnosis
  const end = lines.findLastIndex((line) => ALL_PASSED.test(line))
  return end < 0 ? diagnosis : (fromCause(lines.slice(end + 1), program) ?? { ...diagnosis, isGuess: true })
}

/** Some harnesses give a person's reason for refusing a call as its error, with nothing to mark it. */
const FROM_A_PERSON = /\b(?:I|[Ww]e|[Ll]et's|[Ww]ait|[Dd]on't)\b|\?/

/** A program that fails with one sentence, and prints nothing else, has said why. */
const isLoneSentence = ([line = "", ...others]: ReadonlyArray<string>): boolean =>
  others.length === 0 &&
  isTelling(line) &&
  !FROM_A_PERSON.test(line) &&
  (line.match(/(?<!\S)\p{L}+(?!\S)/gu)?.length ?? 0) >= 5

const SHELL_TOOL = /bash|shell|exec|terminal|command|write_stdin/i

/** Names a failure by the first line that gives its cause. Where none does, the command's name keeps failures apart. */
export const diagnose = ({ tool, text, command }: FailedCall): Diagnosis => {
  const lines = linesOf(text)
  const [first] = lines
  // Other tools state the problem first, then quote the input, which may itself be about errors.
  if (first !== undefined && !command && !SHELL_TOOL.test(tool) && /\p{L}/u.test(first)) {
    return { signature: shorten(`${tool}: ${gist(first.replace(/^Error: /, ""))}`), lines: [first] }
  }
  const name = commandName(command ?? "") ?? tool
  const diagnosis = fromTestRun(afterLastTraceback(lines), name)
  if (diagnosis !== undefined) return diagnosis
  const last =
    lines.findLast((line) => isTelling(line) || /^=+ .* in \d/.test(line)) ??
    lines.findLast((line) => /\p{L}/u.test(line))
  if (last === undefined) return { signature: shorten(`${name} failed with no message`), lines: [], isGuess: true }
  const signature = headed(name, gist(last.replace(/^=+ | =+$/g, "")))
  return { signature, lines: [last], ...(!isLoneSentence(lines) && { isGuess: true }) }
}
