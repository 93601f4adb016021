// Which files a tool changes, in any harness's spelling. The launcher bundles this, so it imports files directly.

import { textField } from "../platform/plain-json.ts"

export { EDIT_TOOL, isEditTool } from "../platform/tool-kinds.ts"

/** The fields in which a file tool's input names its file, or else holds a patch. */
export const PATH_FIELDS: ReadonlyArray<string> = ["file_path", "filePath", "notebook_path", "path", "target_file"]
const PATCH_FIELDS: ReadonlyArray<string> = ["input", "command", "patch", "patchText"]

/** One file's part of a patch in the format of Codex's `apply_patch`. */
interface PatchedFile {
  /** `Add`, `Update` or `Delete`. */
  readonly verb: string
  readonly path: string
  readonly movedTo: string | undefined
  readonly text: string
}

export const patchedFilesIn = (patch: string): ReadonlyArray<PatchedFile> =>
  patch.split(/^(?=\*\*\* \w+ File:)/m).flatMap((text) => {
    const [, verb = "", path] = /^\*\*\* (\w+) File: *(.+)/.exec(text) ?? []
    if (path === undefined) return []
    return { verb, path: path.trim(), movedTo: /^\*\*\* Move to: *(.+)/m.exec(text)?.[1]?.trim(), text }
  })

/** The files that the input of a file tool changes. One that is moved is there under both of its names. */
export const filesEditedBy = (input: unknown): ReadonlyArray<string> => {
  const named = textField(input, ...PATH_FIELDS)
  if (named !== undefined) return [named]
  const patched = patchedFilesIn(textField(input, ...PATCH_FIELDS) ?? "")
  return patched.flatMap(({ path, movedTo }) => (movedTo ? [path, movedTo] : [path]))
}
