// Which of the agents' tools run a command, read a file or change one. The launcher bundles this, so it imports nothing.
// A tool that does several of these, by its `command`, is named with it: `text_editor:view`.

const EDITS = [
  "(?:multi|notebook)?edit|edit_file(?:_v2)?|editor|editor:(?:create|write|str_replace|insert)",
  "write(?:_?file|_to_file)?|create(?:_file)?|insert_(?:content|edit_into_file)",
  "(?:apply_?)?patch|apply_diff|(?:str_?)?replace(?:file|_in_file)?|(?:multi_)?replace_string_in_file|search_(?:and_)?replace",
]

/** For a name in lower case, in JavaScript or in SQL. Goose puts `developer__` before its own tools. */
export const EDIT_TOOL = `^(?:developer__)?(?:text_|str_replace_)?(?:${EDITS.join("|")})$`

const EDIT = new RegExp(EDIT_TOOL, "i")
const READ = /^(?:read(?:_?file|_file_v2|_files|_many_files)?|view|\w*editor:view)$/i
const SHELL =
  /^(?:bash|powershell|(?:developer__)?shell|exec(?:ute)?_command|execute|(?:run_)?shell_command|run_commands|run_in_terminal|run_terminal_(?:cmd|command_v2))$/i

export const isEditTool = (tool: string): boolean => EDIT.test(tool)
export const isReadTool = (tool: string): boolean => READ.test(tool)
export const isShellTool = (tool: string): boolean => SHELL.test(tool)
