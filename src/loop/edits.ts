// What a file tool changes, in any harness's spelling. The launcher bundles this, so it imports files directly.

import { field, textField } from "../platform/plain-json.ts"

export interface Edit {
  readonly path: string
  /** Both are empty where the whole file was written or removed. */
  readonly before: string
  readonly after: string
}

export const EDIT_TOOL = "^(?:(?:multi|notebook)?edit|write(?:_file)?|(?:apply_)?patch|(?:str_?)?replace)$"

/** The fields in which a file tool's input names its file, or else holds a patch. */
export const PATH_FIELDS: ReadonlyArray<string> = ["file_path", "filePath", "notebook_path", "path"]
export const PATCH_FIELDS: ReadonlyArray<string> = ["input", "command", "patch", "patchText"]

export const isEditTool = (tool: string): boolean => new RegExp(EDIT_TOOL).test(tool.toLowerCase())

const patchEdits = (patch: string) =>
  patch.split(/^(?=\*\*\* \w+ File:)/m).flatMap((part) => {
    const [, verb, path] = /^\*\*\* (Update|Add|Delete) File: *(.+)/.exec(part) ?? []
    const lines = verb === "Update" ? part.split(/\r?\n/) : []
    const marked = (mark: string) => lines.flatMap((line) => (line.startsWith(mark) ? line.slice(1) : [])).join("\n")
    return path === undefined ? [] : { path: path.trim(), before: marked("-"), after: marked("+") }
  })

/** The edits in the input of a file tool. */
export const editsIn = (input: unknown): ReadonlyArray<Edit> => {
  const path = textField(input, ...PATH_FIELDS)
  if (path === undefined) return patchEdits(textField(input, ...PATCH_FIELDS) ?? "")
  const several = field(input, "edits")
  return (Array.isArray(several) ? several : [input]).map((edit) => ({
    path,
    before: textField(edit, "old_string", "oldString") ?? "",
    after: textField(edit, "new_string", "newString") ?? "",
  }))
}
