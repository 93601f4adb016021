// Which files a tool changes, in any harness's spelling. The launcher bundles this, so it imports files directly.

import { textField } from "../platform/plain-json.ts"

export { EDIT_TOOL, isEditTool } from "../platform/tool-kinds.ts"

/** The fields in which a file tool's input names its file, or else holds a patch. */
export const PATH_FIELDS: ReadonlyArray<string> = ["file_path", "filePath", "notebook_path", "path", "target_file"]
const PATCH_FIELDS: ReadonlyArray<string> = ["input", "command", "patch", "patchText"]

/** The files that the input of a file tool changes. */
export const filesEditedBy = (input: unknown): ReadonlyArray<string> => {
  const path = textField(input, ...PATH_FIELDS)
  const patch = textField(input, ...PATCH_FIELDS) ?? ""
  return path === undefined
    ? Array.from(patch.matchAll(/^\*\*\* \w+ File: *(.+)/gm), ([, file = ""]) => file.trim())
    : [path]
}
