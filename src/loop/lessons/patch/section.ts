// The section of lessons in an instruction file. Its last line lists a hash of each line that was written, which tells
// those from a person's: even after a lesson is forgotten, and in a clone that has another store.
import * as Either from "effect/Either"
import { sha256 } from "../../../platform/mod.ts"
import { scan } from "./markdown.ts"

const START = "<!-- orlop:lessons -->"
const END = /^<!-- \/orlop:lessons((?: [0-9a-f]{6})*) -->$/
const HEADING = "## Lessons from earlier sessions"

/** A formatter may change the bullet. */
const hashOf = (line: string): string => sha256(line.trim().replace(/^[-*+]\s+/, ""), 6)

export interface Section {
  /** The file without the lines that were written into it. */
  readonly byPeople: string
  /** Whether it was written here, and a person has since changed or deleted it. */
  readonly wasTakenOver: (line: string) => boolean
  /** The file with these lessons in its section, and no others. */
  readonly withLines: (lines: ReadonlyArray<string>) => string
}

/** The left is why the file cannot take one. */
export const sectionIn = (file: string): Either.Either<Section, string> => {
  const bom = file.startsWith("\uFEFF") ? "\uFEFF" : ""
  const text = file.slice(bom.length)
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n"
  const isUnended = /[^\r\n]$/.test(text)
  // Each keeps its own line end.
  const lines = (isUnended ? text + eol : text).match(/[^\r\n]*(?:\r\n?|\n)/g) ?? []
  const scanned = scan(text)
  const where = (isMarker: (line: string) => boolean) =>
    lines.flatMap((line, at) => (scanned.lines[at]?.fence === undefined && isMarker(line.trim()) ? at : []))
  const [starts, ends] = [where((line) => line === START), where((line) => END.test(line))]
  const [start = lines.length, end = lines.length] = [starts[0], ends[0]]
  if (starts.length > 1 || starts.length !== ends.length || end < start)
    return Either.left(`must have one ${START} line and, after it, one <!-- /orlop:lessons --> line, or neither`)
  if (starts.length === 0 && scanned.isOpen) return Either.left("ends in a code block or comment that is not closed")

  const [before, inside, after] = [lines.slice(0, start), lines.slice(start + 1, end), lines.slice(end + 1)]
  const written: ReadonlyArray<string> = END.exec(lines[end]?.trim() ?? "")?.[1]?.match(/\w+/g) ?? []
  const isOurs = (line: string) => written.includes(hashOf(line))
  const takenOver = written.filter((hash) => !inside.some((line) => hashOf(line) === hash))
  const theirs = inside.filter((line) => !isOurs(line))

  const linesWith = (lessons: ReadonlyArray<string>): ReadonlyArray<string> => {
    const isEmpty =
      lessons.length + takenOver.length === 0 && theirs.every((line) => ["", HEADING].includes(line.trim()))
    if (isEmpty)
      return [...(starts.length > 0 && before.at(-1)?.trim() === "" ? before.slice(0, -1) : before), ...after]
    const own = lessons.map((lesson) => inside.find((line) => hashOf(line) === hashOf(lesson)) ?? `- ${lesson}${eol}`)
    const last = `<!-- /orlop:lessons ${[...[...lessons.map(hashOf), ...takenOver].sort(), "-->"].join(" ")}${eol}`
    if (starts.length === 0)
      return [...before, ...(before.length > 0 ? [eol] : []), START + eol, HEADING + eol, eol, ...own, last]
    const first = inside.findIndex(isOurs)
    return [...before, START + eol, ...theirs.toSpliced(first < 0 ? theirs.length : first, 0, ...own), last, ...after]
  }

  return Either.right({
    byPeople: [...before, ...theirs, ...after].join(""),
    wasTakenOver: (line) => takenOver.includes(hashOf(line)),
    withLines: (lessons) => {
      const whole = linesWith(lessons).join("")
      return bom + (isUnended ? whole.replace(/(?:\r\n?|\n)$/, "") : whole)
    },
  })
}
