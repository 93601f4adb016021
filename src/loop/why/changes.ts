// What a tool call wrote to which file, in any agent's spelling.
import { field, textField, unique } from "../../platform/mod.ts"
import { isEditTool, PATH_FIELDS, patchedFilesIn } from "../edits.ts"

export interface Change {
  /** As the call gave it, so it may be relative. */
  readonly path: string
  /**
   * A `replacement` may begin and end inside a line, while `lines` are whole. A `file` is written anew, so it repeats
   * what it does not change. A `script` names the file and writes something: its text may be the old or the new.
   */
  readonly kind: "replacement" | "lines" | "file" | "script"
  readonly before: string
  readonly after: string
}

const patchChanges = (patch: string): ReadonlyArray<Change> =>
  patchedFilesIn(patch).flatMap(({ verb, path, movedTo = path, text }) =>
    text.split(/^@@.*/m).map((hunk) => {
      const lines = hunk.split("\n")
      const side = (mark: string) =>
        lines.flatMap((line) => (line.startsWith(mark) || line.startsWith(" ") ? line.slice(1) : [])).join("\n")
      return { path: movedTo, kind: verb === "Add" ? "file" : "lines", before: side("-"), after: side("+") }
    }),
  )

const HERE_DOCUMENT = /^([^\n]*)<<-? *["']?(\w+)["']?([^\n]*)\n(.*?)\n\s*\2$/gms
const WRITTEN_TO = /(?:(?<![\d&>])(>>?)|\btee( +-a)?) *("[^"]+"|'[^']+'|[^\s;&|<>]+)/
const WRITES = /\b(?:sed|perl) +(?:-\w+ +)*-\w*i|\.write(?:_text)?\(|writeFile/
const ECHOED = /\b(?:echo|printf) +((?:"[^"]*"|'[^']*'|[^"'\n;&|>])+?) >>? *["']?([\w./@-]+)/g
const FILE_NAME = /(?<![\w./@-])[\w./@-]+\.\w+/g

/** Each quoted text, and each side of an `s/old/new/`, also gets a line to itself. */
const script = (path: string, text: string): Change => ({
  path,
  kind: "script",
  before: "",
  after: `${text}\n${text.replace(/\\n|["'/|]/g, "\n")}`,
})

const shellChanges = (command: string): ReadonlyArray<Change> => {
  if (command.includes("*** Begin Patch")) return patchChanges(command)
  const documents = Array.from(command.matchAll(HERE_DOCUMENT)).flatMap(([, head = "", , tail, after = ""]) => {
    const [, arrow, appends, name] = (/\b(?:cat|tee)\b/.test(head) && WRITTEN_TO.exec(`${head} ${tail}`)) || []
    const kind = arrow === ">>" || appends ? "lines" : "file"
    return name === undefined ? [] : ({ path: name.replace(/^["']|["']$/g, ""), kind, before: "", after } as const)
  })
  const echoed = Array.from(command.matchAll(ECHOED), ([, text = "", path = ""]) => script(path, text))
  const named = documents.length === 0 && WRITES.test(command) ? unique(command.match(FILE_NAME) ?? []) : []
  return [...documents, ...echoed, ...named.map((path) => script(path, command))]
}

/** The command of a shell tool, or the patch of a patch tool. */
export const commandIn = (input: unknown): string => {
  const words = field(input, "command") ?? field(input, "commands")
  return Array.isArray(words)
    ? words.join(field(input, "commands") ? "\n" : " ")
    : (textField(input, "command", "cmd", "input", "patch", "patchText") ?? "")
}

/** Cline's and Roo Code's edits. */
const SEARCH_AND_REPLACE =
  /^[-<]{3,} SEARCH>?\n(?::\w+_line:.*\n)*(?:-{7}\n)?(?<old>[\s\S]*?)\n?^={3,}\n(?<new>[\s\S]*?)\n?^[+>]{3,} REPLACE/gm

const OLD_TEXT_FIELDS = "old_string oldString old_str oldText old_text old before search".split(" ")
const NEW_TEXT_FIELDS =
  "new_string newString new_str newText new_source new_text new after replace code code_edit".split(" ")

export const changesIn = (tool: string, input: unknown): ReadonlyArray<Change> => {
  const path = textField(input, ...PATH_FIELDS)
  const replacements = field(input, "replacements")
  if (Array.isArray(replacements)) return replacements.flatMap((each) => changesIn("edit", each))
  // An MCP server's tool has its own name last.
  if (path === undefined || !isEditTool(tool.replace(/^mcp__.*__/, ""))) return shellChanges(commandIn(input))
  const whole = textField(input, "content", "contents", "file_text")
  if (whole !== undefined) return [{ path, kind: "file", before: "", after: whole }]
  const blocks = Array.from(textField(input, "diff")?.matchAll(SEARCH_AND_REPLACE) ?? [], (block) => block.groups)
  const several = blocks.length > 0 ? blocks : (field(input, "edits") ?? field(input, "edit") ?? input)
  return [several].flat().map((edit) => ({
    path,
    kind: "replacement",
    before: textField(edit, ...OLD_TEXT_FIELDS) ?? "",
    after: textField(edit, ...NEW_TEXT_FIELDS) ?? "",
  }))
}
