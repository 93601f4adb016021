// Finds the lines that a change added in a file as it is now, however a formatter has laid them out since.
import { diffArrays } from "diff"
import type { Change } from "./changes.ts"

/** Text without what formatters change. Line `n` is from `starts[n]` up to `starts[n + 1]`. */
interface Bare {
  readonly text: string
  readonly lines: ReadonlyArray<string>
  readonly starts: ReadonlyArray<number>
}

const bare = (written: ReadonlyArray<string>): Bare => {
  const lines = written.map((line) => line.replace(/[\s"'`,;()]+/g, ""))
  const starts = [0]
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length)
  return { text: lines.join(""), lines, starts }
}

/** A stretch of a change's text that the file has too, `shift` characters further on. */
interface Run {
  readonly start: number
  readonly end: number
  readonly shift: number
}

const SHORTEST_ANCHOR = 6
const MOST_PLACES = 40
const MOST_LINES_BETWEEN = 12

interface Searched extends Bare {
  readonly written: ReadonlyArray<string>
  /** The first few offsets at which a text occurs. */
  readonly placesOf: (text: string) => ReadonlyArray<number>
}

/** A file's edits repeat each other's lines, so each is looked for only once. */
export const searched = (written: ReadonlyArray<string>): Searched => {
  const file = bare(written)
  const known = new Map<string, ReadonlyArray<number>>()
  const find = (text: string) => {
    const places: Array<number> = []
    for (let at = file.text.indexOf(text); at >= 0 && places.length < MOST_PLACES; at = file.text.indexOf(text, at + 1))
      places.push(at)
    known.set(text, places)
    return places
  }
  return { ...file, written, placesOf: (text) => known.get(text) ?? find(text) }
}

/** The longest first. Each grows from a line of the change that is long enough to look for. */
const sharedRuns = (change: Bare, file: Searched): ReadonlyArray<Run> => {
  const anchors = change.lines.flatMap((line, n) =>
    line.length >= SHORTEST_ANCHOR ? { line, at: change.starts[n] ?? 0 } : [],
  )
  const agreesAt = (at: number, shift: number) => change.text.charCodeAt(at) === file.text.charCodeAt(at + shift)
  const runs: Array<Run> = []
  const reached = new Map<number, number>()
  for (const { line, at } of anchors.length > 0 || change.text === "" ? anchors : [{ line: change.text, at: 0 }]) {
    for (const found of file.placesOf(line)) {
      const shift = found - at
      if ((reached.get(shift) ?? 0) > at) continue
      let [start, end] = [at, at + line.length]
      while (start > 0 && agreesAt(start - 1, shift)) start--
      while (end < change.text.length && agreesAt(end, shift)) end++
      reached.set(shift, end)
      runs.push({ start, end, shift })
    }
  }
  return runs.sort((a, b) => b.end - b.start - (a.end - a.start))
}

/** Beyond this many differing lines a diff is slow, and the change is in effect a rewrite. */
const LONGEST_DIFF = 1000

/** Which lines of `after` are new, once `ignored` is taken out. */
const addedLines = ({ before, after }: Change, ignored: RegExp): ReadonlySet<number> => {
  const linesOf = (text: string) => text.replace(ignored, "").split("\n")
  const lines = linesOf(after)
  const parts = before === "" ? undefined : diffArrays(linesOf(before), lines, { maxEditLength: LONGEST_DIFF })
  const isNew = parts?.flatMap(({ added, removed, value }) => (removed ? [] : value.map(() => added)))
  return new Set(lines.flatMap((_, n) => (isNew?.[n] === false ? [] : n)))
}

/** The first line of the file that ends at or after an offset. */
const lineReaching = ({ starts, lines }: Bare, offset: number): number => {
  let [low, high] = [0, lines.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if ((starts[middle + 1] ?? 0) < offset) low = middle + 1
    else high = middle
  }
  return low
}

interface Place {
  /** Counted from 1. */
  readonly line: number
  /** How many characters around it are the same in the change and in the file. */
  readonly length: number
  /** All of the change's text is there. */
  readonly isEntire: boolean
}

export interface Match extends Place {
  /** Otherwise the change only indented it. */
  readonly isNew: boolean
}

/** Each added line goes to the place where most of its surroundings agree, so a common line is not claimed everywhere. */
export const matchesOf = (change: Change, file: Searched): ReadonlyArray<Match> => {
  const after = bare(change.after.split("\n"))
  const runs = sharedRuns(after, file)
  if (runs.length === 0) return []
  const mayBeCut = change.kind === "replacement"
  const linesUnder = (run: Run, from: number, to: number): ReadonlyArray<number> => {
    const lines: Array<number> = []
    for (let n = lineReaching(file, from + run.shift); n < file.lines.length; n++) {
      const [start, end] = [(file.starts[n] ?? 0) - run.shift, (file.starts[n + 1] ?? 0) - run.shift]
      if (start > to) break
      const closesIt = start === to && end === to && file.written[n]?.trim() !== ""
      const overlaps = from === to ? start === end : (start < to && end > from) || closesIt
      const fits =
        (start >= run.start || (mayBeCut && run.start === 0)) &&
        (end <= run.end || (mayBeCut && run.end === after.text.length))
      if (overlaps && fits) lines.push(n + 1)
    }
    return lines
  }
  const placed = (n: number): ReadonlyArray<Place> => {
    const [from, to] = [after.starts[n] ?? 0, after.starts[n + 1] ?? 0]
    const matches: Array<Place> = []
    for (const run of runs) {
      const length = run.end - run.start
      if (length < (matches[0]?.length ?? 0)) break
      if (run.start > from || run.end < to) continue
      for (const line of linesUnder(run, from, to))
        matches.push({ line, length, isEntire: length === after.text.length })
    }
    return matches
  }
  let last: number | undefined
  /** A bracket whose neighbours have changed is looked for just below the line placed before it. */
  const following = (n: number): ReadonlyArray<Place> => {
    const text = after.lines[n] ?? ""
    if (last === undefined || text.length >= SHORTEST_ANCHOR) return []
    const gap = file.lines.slice(last, last + MOST_LINES_BETWEEN).indexOf(text)
    return gap < 0 ? [] : [{ line: last + gap + 1, length: SHORTEST_ANCHOR, isEntire: false }]
  }
  const [added, retyped] = [addedLines(change, /[^\S\n]+/g), addedLines(change, /\r/g)]
  return after.lines.flatMap((_, n) => {
    if (!added.has(n) && !retyped.has(n)) return []
    const found = placed(n)
    const matches = found.length > 0 ? found : following(n)
    last = matches.at(-1)?.line ?? last
    return matches.map(({ line, length, isEntire }) => ({ line, length, isEntire, isNew: added.has(n) }))
  })
}
