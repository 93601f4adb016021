// Fitting the sections of a briefing to a budget.
import { sumOf } from "../platform/mod.ts"
import { leftOutLines, type Omission, tokensIn, tokensInAll } from "./nudges/fitting.ts"

export interface Line {
  readonly text: string
  /** What stands for it when the whole briefing does not fit. */
  readonly short?: string
  /** It gets room only after every other line of its section. */
  readonly isDetail?: boolean
}

/** A part of the briefing. Its heading appears only if one of its lines does. */
export interface Section {
  readonly heading: string
  readonly lines: ReadonlyArray<Line>
  /** So many of its lines get room before the sections share the rest. */
  readonly least?: number
  /** What it leaves out when so many lines are shown. Default: its other lines, which a larger budget shows. */
  readonly omitting?: (shown: number) => ReadonlyArray<Omission>
}

type Filled = Section & { readonly shown: number }

const byWorth = (lines: ReadonlyArray<Line>): ReadonlyArray<Line> => [
  ...lines.filter(({ isDetail }) => !isDetail),
  ...lines.filter(({ isDetail }) => isDetail),
]

/** Gives each section its least, then a line in turn until the budget is spent, so that none crowds the others out. */
const filled = (sections: ReadonlyArray<Section>, budget: number): ReadonlyArray<Filled> => {
  let left = budget
  const parts = sections.map((section) => ({ ...section, shown: 0, queue: byWorth(section.lines) }))
  const addLine = (part: (typeof parts)[number]): boolean => {
    const line = part.queue[part.shown]
    if (line === undefined) return false
    const cost = tokensIn(line.text) + (part.shown === 0 ? tokensIn(`\n${part.heading}`) : 0)
    if (cost > left) return false
    left -= cost
    part.shown++
    return true
  }
  for (const part of parts) while (part.shown < (part.least ?? 0)) if (!addLine(part)) break
  for (let round = 0; parts.some(({ shown }) => shown >= round); round++)
    for (const part of parts) if (part.shown === round) addLine(part)
  return parts
}

const linesOf = (parts: ReadonlyArray<Filled>) =>
  parts.flatMap(({ heading, lines, shown }) => {
    const chosen = new Set(byWorth(lines).slice(0, shown))
    return shown === 0 ? [] : ["", heading, ...lines.filter((line) => chosen.has(line)).map(({ text }) => text)]
  })

const shortened = (section: Section): Section => ({
  ...section,
  lines: section.lines.map((line) => ({ ...line, text: line.short ?? line.text })),
})

const essentialsIn = (parts: ReadonlyArray<Filled>): number =>
  sumOf(parts, ({ least = 0, shown }) => Math.min(least, shown))

const cutIn = (parts: ReadonlyArray<Filled>): number => sumOf(parts, ({ lines, shown }) => lines.length - shown)

/** The lines that fit, then a count of the rest. `larger` is the command for a briefing with room for so many tokens. */
export const fitted = (
  sections: ReadonlyArray<Section>,
  budget: number,
  larger: (tokens: number) => string,
): ReadonlyArray<string> => {
  const whole = filled(sections, Number.POSITIVE_INFINITY)
  const lines = (count: number): Omission => ({ count, noun: ["line"], shownBy: larger(tokensInAll(linesOf(whole))) })
  const notice = (omissions: ReadonlyArray<Omission>) => leftOutLines(omissions).flatMap((line) => ["", line])
  const detailed = (parts: ReadonlyArray<Filled>) =>
    notice([
      ...parts.flatMap(({ omitting, shown }) => omitting?.(shown) ?? []),
      lines(cutIn(parts.filter(({ omitting }) => omitting === undefined))),
    ])
  if (tokensInAll([...linesOf(whole), ...detailed(whole)]) <= budget) return [...linesOf(whole), ...detailed(whole)]

  const short = sections.map(shortened)
  const beside = filled(short, budget - tokensInAll(notice([lines(cutIn(filled(short, 0)))])))
  // A count of each kind takes room of its own, and the less room is left, the more there is to count.
  for (let reserved = 0; reserved <= budget / 2; ) {
    const parts = filled(short, budget - reserved)
    if (essentialsIn(parts) < essentialsIn(beside)) break
    const needed = tokensInAll(detailed(parts))
    if (needed <= reserved) return [...linesOf(parts), ...detailed(parts)]
    reserved = needed
  }
  return [...linesOf(beside), ...notice([lines(Math.max(1, cutIn(beside)))])]
}
