// What a tool's output is of: a file, a command without its arguments, or else just the tool.
import { isReadTool, type JsonObject, textOf } from "../../platform/mod.ts"

const names = (list: string): ReadonlySet<string> => new Set(list.split(" "))

/** A command that begins so prints little, so the next one in the line names it. */
const QUIET = names("cd pushd export source . set unset echo printf sleep mkdir for while if done fi true pwd")
const WRAPPERS = names("sudo env time nice timeout rtk npx bunx uvx command exec do then")
const PRINTERS = names("cat head tail sed nl bat less")
const INTERPRETERS = names("node python python3 bash sh zsh ruby tsx")
/** Only these programs' next words are kept, since any other's may be a password. */
const WITH_VERBS = names(
  "git gh glab npm pnpm yarn bun deno cargo go make just docker kubectl uv pip poetry mvn gradle dotnet terraform orlop",
)
const WITH_TWO_VERBS = /^(?:gh|glab|orlop) |^(?:npm|pnpm|yarn|bun|uv|poetry) (?:run|exec)$|^docker compose$/
const TAKES_A_VALUE = names("-C -c --filter --prefix --cwd --dir -R --repo")

const WORD = /&&|\|\||[;|\n]|(?:"[^"]*"?|'[^']*'?|\\.|[^\s;|&"'\\])+/gs
const VERB = /^[a-z][a-z:_-]{0,29}$/
const PATH = /^(?=.*[./])[\w~./@+[\]()-]{1,300}$/
const PROGRAM = /^[\w.+-]{1,60}$/
const MOST_READ = 2000

/** The words of the first command in a line that does any work. */
const firstCommand = (line: string): ReadonlyArray<string> => {
  let words: Array<string> = []
  const isWork = () => words[0] !== undefined && !QUIET.has(words[0]) && !words[0].startsWith("#")
  const isStaging = () => words[0] === "git" && words[1] === "add"
  for (const [word] of line.slice(0, MOST_READ).matchAll(WORD)) {
    if (/^(?:&&|\|\|?|[;\n])$/.test(word)) {
      if (isWork() && !isStaging()) return words
      words = []
    } else if (words.length > 0 || !(WRAPPERS.has(word) || /^(?:\w+=|-|\d+s?$)/.test(word))) {
      words.push(word.replace(/^["']|["']$/g, ""))
    }
  }
  // The last word of a line that was cut may be half of a secret.
  if (line.length > MOST_READ) words.pop()
  return isWork() ? words : []
}

const commandSubject = (line: string): string | undefined => {
  const [path = "", ...rest] = firstCommand(line)
  const program = path.slice(path.lastIndexOf("/") + 1)
  if (!PROGRAM.test(program)) return undefined
  const operands = rest.filter((word, at) => !word.startsWith("-") && !TAKES_A_VALUE.has(rest[at - 1] ?? ""))
  const files = operands.slice(program === "sed" ? 1 : 0).filter((word) => PATH.test(word))
  if (PRINTERS.has(program) && files.length === 1 && !rest.some((word) => /^(?:>|<<|-i)/.test(word)))
    return `file: ${files[0]}`
  const [first = "", second = ""] = operands
  if (INTERPRETERS.has(program) && PATH.test(first)) return `command: ${program} ${first}`
  if (!WITH_VERBS.has(program) || !VERB.test(first)) return `command: ${program}`
  const start = `${program} ${first}`
  return `command: ${WITH_TWO_VERBS.test(start) && VERB.test(second) ? `${start} ${second}` : start}`
}

export const subjectOf = (tool: string, input: JsonObject, command: string | null): string => {
  const file = isReadTool(tool)
    ? textOf(input.file_path ?? input.filePath ?? input.absolute_path ?? input.path ?? input.target_file)
    : null
  if (file !== null && file.length <= MOST_READ) return `file: ${file}`
  return (command !== null && !tool.startsWith("mcp__") && commandSubject(command)) || `tool: ${tool}`
}
