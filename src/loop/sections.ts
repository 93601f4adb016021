// Fitting the sections of a briefing to a budget.
import { sumOf } from "../platform/mod.ts"
import { leftOutLines, type Omission, tokensIn, tokensInAll } from "./nudges/fitting.ts"

/** A part of the briefing. Its heading appears only if one of its lines does. */
export interface Section {
  readonly heading: string
  readonly lines: ReadonlyArray<string>
  /** What it leaves out when so many lines are shown. Default: its other lines, which a larger budget shows. */
  readonly omitting?: (shown: number) => ReadonlyArray<Omission>
}

type Filled = Section & { readonly shown: number }

/** Gives each section a line in turn until the budget is spent, so that a long one cannot crowd the others out. */
const filled = (sections: ReadonlyArray<Section>, budget: number): ReadonlyArray<Filled> => {
  let left = budget
  const parts = sections.map((section) => ({ ...section, shown: 0 }))
  for (let round = 0; parts.some(({ shown }) => shown === round); round++) {
    for (const part of parts.filter(({ shown, lines }) => shown === round && round < lines.length)) {
      const cost = tokensIn(part.lines[round] ?? "") + (round === 0 ? tokensIn(`\n${part.heading}`) : 0)
      if (cost > left) continue
      left -= cost
      part.shown++
    }
  }
  return parts
}

const linesOf = (parts: ReadonlyArray<Filled>) =>
  parts.flatMap(({ heading, lines, shown }) => (shown === 0 ? [] : ["", heading, ...lines.slice(0, shown)]))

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

  // The count takes room of its own, and the less room is left, the more there is to count.
  for (let reserved = 0; reserved <= budget / 2; ) {
    const parts = filled(sections, budget - reserved)
    const needed = tokensInAll(detailed(parts))
    if (needed <= reserved) return [...linesOf(parts), ...detailed(parts)]
    reserved = needed
  }
  const parts = filled(sections, budget - tokensInAll(notice([lines(cutIn(filled(sections, 0)))])))
  return [...linesOf(parts), ...notice([lines(Math.max(1, cutIn(parts)))])]
}
