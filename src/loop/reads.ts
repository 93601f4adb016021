// Which files a tool or a shell command shows to an agent. The launcher bundles this, so it imports files directly.
import { field, textField } from "../platform/plain-json.ts"

export { isReadTool } from "../platform/tool-kinds.ts"

const LONGEST_COMMAND = 4000

/** The files in the input of a read tool. */
export const filesReadByTool = (input: unknown): ReadonlyArray<string> =>
  [textField(input, "file_path", "filePath", "absolute_path", "path") ?? field(input, "include")]
    .flat()
    .filter((path) => typeof path === "string")

/** Programs that print files, each with those of its options that take the next word. */
const READERS: ReadonlyMap<string, RegExp | undefined> = new Map([
  ["cat", undefined],
  ["tac", undefined],
  ["less", undefined],
  ["more", undefined],
  ["type", undefined],
  ["head", /^(?:-[nc]|--lines|--bytes)$/],
  ["tail", /^(?:-[nc]|--lines|--bytes)$/],
  ["nl", /^-[bfhinsvw]$/],
  ["bat", /^(?:-[rlH]|--line-range|--language|--style)$/],
  ["sed", /^-f$/],
  ["awk", /^-[Fv]$/],
  ["get-content", /^-(?:TotalCount|Head|First|Tail|Last|Encoding)$/i],
  ["gc", /^-(?:TotalCount|Head|First|Tail|Last|Encoding)$/i],
])

const TAKES_SCRIPT = /^(?:sed|awk)$/
const BEFORE_PROGRAM = /^(?:\w+=.*|sudo|env|time|command|then|do|else|\{)$/s
const HERE_DOCUMENT = /(?<!<)<<-?\s*['"]?(\w+)['"]?([^\n]*).*?(?:\n\s*\1\b|$)/gs
/** A comment, a redirection's sign, what ends a stage, or a word. */
const TOKEN = /#[^\n]*|\d?>>?&?|<<<|<|[;&|()\n]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()<>"'\\])+/gs

/** Any other backslash stays, since it parts the folders of a Windows path. */
const unquoted = (word: string): string =>
  word.replace(
    /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\([ ()[\]$&'"])/gs,
    (_, double, single, escaped) => double ?? single ?? escaped,
  )

/** The words of each simple command, without where its output goes. */
const stagesOf = (command: string): ReadonlyArray<ReadonlyArray<string>> => {
  const stages: Array<Array<string>> = [[]]
  const tokens =
    command
      .replace(HERE_DOCUMENT, "$2")
      .replace(/\\\r?\n/g, " ")
      .match(TOKEN) ?? []
  const isOutput = (token = "") => /^\d?>|^<<</.test(token)
  for (const [at, token] of tokens.entries()) {
    if (/^[;&|()\n]$/.test(token)) stages.push([])
    else if (!/^[#<]/.test(token) && !isOutput(token) && !isOutput(tokens[at - 1])) stages.at(-1)?.push(unquoted(token))
  }
  return stages
}

const operandsOf = (program: string, words: ReadonlyArray<string>): ReadonlyArray<string> => {
  const isScript = (word = "") => program === "sed" && /^-\w*e$/.test(word)
  const takesNext = (word = "") => isScript(word) || READERS.get(program)?.test(word)
  const operands = words.filter((word, at) => !word.startsWith("-") && !takesNext(words[at - 1]))
  const startsWithScript =
    TAKES_SCRIPT.test(program) && !words.some((word) => isScript(word) || (program === "sed" && word === "-f"))
  return operands.slice(startsWithScript ? 1 : 0)
}

export const pathFrom = (folder: string | undefined, path: string): string =>
  !folder || /^(?:[/\\~]|[a-z]:)/i.test(path) ? path : `${folder}/${path}`

/** The files that `cat`, `sed -n`, `head` and the like print, by their paths from where the command starts. */
export const filesReadBy = (command: string): ReadonlyArray<string> => {
  // Most commands name no such program, and are not worth parsing.
  const lowered = command.slice(0, LONGEST_COMMAND).toLowerCase()
  if (![...READERS.keys()].some((name) => lowered.includes(name))) return []
  let folder: string | undefined
  return stagesOf(command.slice(0, LONGEST_COMMAND)).flatMap((stage) => {
    const [name = "", ...words] = stage.slice(
      Math.max(
        0,
        stage.findIndex((word) => !BEFORE_PROGRAM.test(word)),
      ),
    )
    const program = name.replace(/.*\//s, "").toLowerCase()
    if (program === "cd") folder = pathFrom(folder, words[0] ?? "~")
    const isShell = /^(?:ba|z|da)?sh$/.test(program) && /^-l?c$/.test(words[0] ?? "")
    const files = isShell ? filesReadBy(words[1] ?? "") : READERS.has(program) ? operandsOf(program, words) : []
    return files.filter((file) => file !== "" && !/^[$`]/.test(file)).map((file) => pathFrom(folder, file))
  })
}
