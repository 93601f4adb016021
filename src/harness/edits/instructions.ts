import * as Either from "effect/Either"
import type { Edit, Edited, FileState } from "./edit.ts"
import { withoutPassage, withPassage } from "./passage.ts"

const START = "<!-- orlop:start -->"
const END = "<!-- orlop:end -->"

/** A marker counts only on a line of its own, so that prose may mention one. */
const alone = (marker: string): string => `(?<=^\\uFEFF?)${marker}(?=[ \\t]*$)`

const BLOCK = new RegExp(`${alone(START)}[^]*?${alone(END)}[ \\t]*`, "m")

const requireOnePair = (file: FileState): Edited => {
  const markers = file.text?.match(new RegExp(`${alone(START)}|${alone(END)}`, "gm"))?.join("") ?? ""
  return markers === "" || markers === START + END
    ? Either.right(file)
    : Either.left(`must have one ${START} line and, after it, one ${END} line, or neither`)
}

/** Orlop's part of `CLAUDE.md` or `AGENTS.md`. */
export const instructionsEdit = (body: string): Edit => ({
  add: (file) => Either.map(requireOnePair(file), () => withPassage(file, BLOCK, `${START}\n${body.trim()}\n${END}`)),
  remove: (file) => Either.map(requireOnePair(file), () => withoutPassage(file, BLOCK)),
})
