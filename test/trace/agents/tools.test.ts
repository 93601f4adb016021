// Each agent spells a command and an edit its own way. What Orlop makes of them must not depend on that.
import { expect, it } from "vitest"
import { changesIn } from "../../../src/loop/why/changes.ts"
import { isEditTool, isReadTool, isShellTool } from "../../../src/platform/mod.ts"
import { diagnose } from "../../../src/trace/mod.ts"

const [path, before, after] = ["a.ts", "old", "new"]

it.each([
  ["edit", { path, old_str: before, new_str: after }],
  ["edit", { path, edits: [{ oldText: before, newText: after }] }],
  ["edit", { path, before, after }],
  ["editor", { path, old_text: before, new_text: after }],
  ["edit_file", { path, old_str: before, new_str: after }],
  ["StrReplace", { path, old_string: before, new_string: after }],
  ["StrReplaceFile", { path, edit: { old: before, new: after } }],
  ["developer__text_editor:str_replace", { command: "str_replace", path, old_str: before, new_str: after }],
  ["replace_string_in_file", { filePath: path, oldString: before, newString: after }],
  ["multi_replace_string_in_file", { replacements: [{ filePath: path, oldString: before, newString: after }] }],
  ["replace_in_file", { path, diff: "------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE" }],
  ["apply_diff", { path, diff: "<<<<<<< SEARCH\n:start_line:3\n-------\nold\n=======\nnew\n>>>>>>> REPLACE" }],
])("%s replaces text", (tool, input) => {
  expect(isEditTool(tool)).toBe(true)
  expect(changesIn(tool, input)).toEqual([{ path, kind: "replacement", before, after }])
})

it.each([
  ["create", { path, file_text: after }],
  ["Create", { file_path: path, content: after }],
  ["create_file", { filePath: path, content: after }],
  ["Write", { path, contents: after }],
  ["write_to_file", { path, content: after }],
])("%s writes a file", (tool, input) => {
  expect(changesIn(tool, input)).toEqual([{ path, kind: "file", before: "", after }])
})

it("a tool is of one kind at most", () => {
  const kindsOf = (tool) => [isShellTool, isReadTool, isEditTool].map((is) => Number(is(tool))).join("")
  const tools = ["Execute", "run_in_terminal", "str_replace_editor:view", "ApplyPatch", "TodoWrite", "create_issue"]
  expect(tools.map(kindsOf)).toEqual(["100", "100", "010", "001", "000", "000"])
})

it.each([
  "OUTPUT\n<shellId: 0 completed with exit code 1>",
  "OUTPUT\n\nCommand exited with code 1",
  "Command: ./deploy\nDirectory: (root)\nOutput: OUTPUT\nError: (none)\nExit Code: 1\nSignal: (none)\nProcess Group PGID: 4242",
  "Error: Command failed (exit code: 1)\nOUTPUT",
  "OUTPUT\nCommand failed with exit code: 1.",
  "Command failed with exit code 1.\nOutput:\nOUTPUT",
])("what an agent puts around a command's output is no part of its failure: %j", (envelope) => {
  const signatureOf = (text) => diagnose({ tool: "bash", command: "./deploy", text }).signature
  for (const output of ["fatal: not a git repository", "the moon is in the wrong phase"])
    expect(signatureOf(envelope.replace("OUTPUT", output))).toBe(signatureOf(output))
})
