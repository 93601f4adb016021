// What a shell command is for, and how it ended. The launcher bundles this, so it imports nothing.

const LONGEST_COMMAND = 4000

/** A command with what is quoted blanked out, so that a commit message cannot pass for a command. */
const unquoted = (command: string): string =>
  command
    .slice(0, LONGEST_COMMAND)
    .replace(/^\S*sh -l?c (['"])(.*)\1$/s, "$2")
    .replace(/(?<!<)<<-?\s*['"]?(\w+)['"]?.*?(?:\n\s*\1\b|$)/gs, "<<")
    .replace(/"(?:[^"\\]|\\.)*"|'[^']*'/gs, '""')

/** Where a program's name stands: first in a stage, or after something that runs it. */
const PROGRAM = String.raw`(?:^|[;&|(\n])\s*(?:(?:\w+=\S*|sudo|env|time|timeout \S+|npx|bunx|uvx|(?:uv|poetry|pipenv) run|(?:bundle|pnpm|npm) exec|mise (?:exec|x) --|python3? -m) +)*(?:[\w.~/-]*/)?`

const running = (...programs: ReadonlyArray<string>): RegExp =>
  new RegExp(`${PROGRAM}(?:${programs.join("|")})(?![\\w.])`)

const CHECK = running(
  "pytest|unittest|tox|nox|vitest|jest|mocha|playwright test|rspec|rails test|phpunit|ctest|node --test",
  "tsc|mypy|pyright|eslint|biome|ruff check|ty check|rubocop|golangci-lint",
  "(?:npm|pnpm|yarn|bun|deno|make|just|rake|mise|task|turbo)(?: (?:--filter|-F|-C|--prefix) \\S+)?(?: run| task)? (?:test|check|lint|build|typecheck|vitest|jest|tsc)",
  "(?:cargo|go|mix|swift|dotnet|flutter|bazel) (?:test|nextest|build|check|clippy|vet|compile|credo|dialyzer)",
  "(?:mvnw?|gradlew?)(?: \\S+){0,4} (?:test|check|verify|build)",
)

const DEPLOY = running(
  "kubectl(?: \\S+){0,4} (?:apply|rollout restart|set image)|helm (?:upgrade|install)|docker push",
  "(?:terraform|tofu) apply|pulumi up|ansible-playbook|argocd app sync|gcloud (?:run|app|functions) deploy",
  "(?:cdk|sam|serverless|sls|fly|flyctl|wrangler|vercel|netlify|firebase|kamal|make|just) deploy",
  "(?:npm|pnpm|yarn|bun)(?: run)? deploy",
)

const CLAIM = running("orlop(?: --\\S+(?: [^\\s-]\\S*)??)* task claim")

/** It runs tests, a type checker, a linter or a build. */
export const isCheck = (command: string): boolean => CHECK.test(unquoted(command))

export const isDeploy = (command: string): boolean => DEPLOY.test(unquoted(command))

export const isTaskClaim = (command: string): boolean => CLAIM.test(unquoted(command))

/** Tools that fail for want of a skill, a subagent type or a server, and the fields that name what they wanted. */
export const NAMED_TOOL = "^(?:Skill|Task|Agent|mcp__\\S+)"
export const NAME_FIELDS: ReadonlyArray<string> = ["skill", "subagent_type"]

/** Such a call is spelled like a command, as `Skill commit`, so that one rule serves for both. */
export const callOf = (tool: string, name: string | null | undefined): string => (name ? `${tool} ${name}` : tool)

export const isToolCall = (command: string): boolean => new RegExp(`${NAMED_TOOL}(?: |$)`).test(command)

/** In `npm test | tail`, `npm test; echo done` and the same on two lines, the exit code is not that of the tests. */
const hidesExitCode = (command: string): boolean => {
  const bare = unquoted(command)
    .replace(/(?:\\|(?<=&&) *)\r?\n/g, " ")
    .replace(/pipefail.*/s, "")
    .trim()
  const aboveLastLine = bare.slice(0, bare.lastIndexOf("\n") + 1)
  return /[|;]\s*\S/.test(bare) || (CHECK.test(aboveLastLine) && !/\bset -\w*e/.test(bare))
}

const FAILED =
  /\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|^(?:FAIL(?:ED)?\b|--- FAIL|not ok |Traceback |npm (?:ERR!|error) )|\berror(?:\[[\w-]+\]| TS\d+):|: command not found|^[\w.]*Error: /m
/** How git, psql, compilers, task runners and most other programs begin the line that says why they gave up. */
const GAVE_UP =
  /^(?:(?:[\w./-]+: )?(?:error|fatal|ERROR|FATAL): |[a-z]+ ERROR |\S+: (?:No module named|\*\*\*) | ?ERR_PNPM_)/m
const PASSED = /\b[1-9]\d* (?:passed|passing)\b|\b0 (?:failed|failures|errors)\b|^ok |All checks passed|BUILD SUCCESS/m
const END_LENGTH = 20_000

/** How a shell, or a program that reads its options, turns a word down. */
const TURNED_DOWN =
  /^(?:[\w.()/-]+:\d*:? )*(?:line \d+: )?(?:(\S+): command not found|(?:command not found|no matches found|[Uu]nknown flag|unrecognized (?:subcommand|option)|unexpected argument|unknown (?:command|option)):? ['"`]?([^\s'"]+))/m

const turnsDown = (command: string, output: string): boolean => {
  const [, before, after] = TURNED_DOWN.exec(output.slice(0, 300)) ?? []
  return command.split(/[\s;|&]+/).includes(before ?? after ?? " ")
}

export type Outcome = "failed" | "passed" | "unknown"

/** By the exit code where that is the command's own, else by what the command printed. */
export const outcomeOf = (command: string, exitCode: number | undefined, output: string): Outcome => {
  if (exitCode !== undefined && exitCode !== 0) return "failed"
  if (exitCode === 0 && !hidesExitCode(command)) return "passed"
  if (turnsDown(command, output)) return "failed"
  // What any other command prints may be a log that it read, unless it was asked for its errors and opens with one.
  if (exitCode === 0 && !isCheck(command))
    return command.includes("2>&1") && output.slice(0, 300).search(GAVE_UP) === 0 ? "failed" : "unknown"
  const end = output.slice(-END_LENGTH)
  if (FAILED.test(end)) return "failed"
  return PASSED.test(end) ? "passed" : GAVE_UP.test(end) ? "failed" : "unknown"
}
