import { eastAsianWidth } from "get-east-asian-width"
import { type Style, stripControls } from "./style.ts"

const isPlainAscii = (text: string): boolean => /^[ -~]*$/.test(text)

const isZeroWidth = (point: number): boolean =>
  (point >= 0x300 && point <= 0x36f) || (point >= 0x200b && point <= 0x200d) || (point >= 0xfe00 && point <= 0xfe0f)

const characterWidth = (character: string): number => {
  const point = character.codePointAt(0) ?? 0
  return isZeroWidth(point) ? 0 : eastAsianWidth(point)
}

/** Terminal columns that one line takes, colours aside. */
export const displayWidth = (text: string): number =>
  isPlainAscii(text) ? text.length : Array.from(stripControls(text)).reduce((sum, c) => sum + characterWidth(c), 0)

/** Cuts a line to `width` columns. A line that is cut loses its colours. */
export const truncate = (text: string, width: number): string => {
  if (displayWidth(text) <= width) return text
  let kept = ""
  let used = 1
  for (const character of stripControls(text)) {
    used += characterWidth(character)
    if (used > width) break
    kept += character
  }
  return `${kept}…`
}

/** Cuts a text to `most` UTF-16 units, where the limit is on its size and not on its width. */
export const clipped = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, Math.max(0, most - 1)).toWellFormed()}…`

export const utf8Length = (text: string): number => new TextEncoder().encode(text).length

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim()

/** Breaks text at spaces. A word longer than the width gets a line of its own. */
export const wrap = (text: string, width: number): ReadonlyArray<string> =>
  text.split("\n").flatMap((paragraph) => {
    if (displayWidth(paragraph) <= width) return [paragraph]
    const lines: Array<string> = []
    for (const word of paragraph.split(" ")) {
      const last = lines.at(-1)
      if (last !== undefined && displayWidth(last) + 1 + displayWidth(word) <= width)
        lines.splice(-1, 1, `${last} ${word}`)
      else lines.push(word)
    }
    return lines
  })

interface Layout {
  readonly header?: ReadonlyArray<string>
  /** Indexes of the columns that align right, and are never cut. */
  readonly right?: ReadonlyArray<number>
  readonly indent?: number
}

const GAP = 2
const NARROWEST_COLUMN = 8
/** In a pipe nothing is cut, and one huge cell must not make every row as large. */
const WIDEST_PADDED = 500

/** Aligns cells in columns, one line a row, cutting the widest until the rows fit the terminal. */
export const columns = (
  style: Style,
  rows: ReadonlyArray<ReadonlyArray<string>>,
  { header, right = [], indent = 0 }: Layout = {},
): ReadonlyArray<string> => {
  const grid = [...(header ? [header] : []), ...rows].map((row) => row.map((cell) => cell.replace(/[\n\t]+/g, " ")))
  const widths: Array<number> = []
  for (const row of grid) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, displayWidth(cell))
  }
  const total = (cap: number) =>
    widths.reduce((sum, width, at) => sum + GAP + (right.includes(at) ? width : Math.min(width, cap)), indent - GAP)
  let cap = Math.min(style.width, Math.max(0, ...widths))
  while (cap > NARROWEST_COLUMN && total(cap) > style.width) cap--

  return grid.map((row, index) => {
    const cells = row.map((cell, at) => {
      const width = right.includes(at) ? (widths[at] ?? 0) : Math.min(widths[at] ?? 0, cap)
      const shown = truncate(cell, width)
      const isLast = at === row.length - 1 && !right.includes(at)
      const padding = isLast ? "" : " ".repeat(Math.max(0, Math.min(width, WIDEST_PADDED) - displayWidth(shown)))
      return right.includes(at) ? padding + shown : shown + padding
    })
    const line = (" ".repeat(indent) + cells.join(" ".repeat(GAP))).trimEnd()
    return header && index === 0 ? style.dim(line) : line
  })
}

/** Labels and their values, one pair a line. Long values wrap; absent ones are skipped. */
export const labelled = (
  style: Style,
  pairs: ReadonlyArray<readonly [label: string, value: string | null | undefined | false]>,
  indent = 0,
): ReadonlyArray<string> => {
  const shown = pairs.flatMap(([label, value]) => (typeof value === "string" ? [{ label, value }] : []))
  const width = Math.max(0, ...shown.map(({ label }) => label.length)) + GAP
  return shown.flatMap(({ label, value }) =>
    wrap(value, Math.max(20, style.width - width - indent)).map((line, at) =>
      (" ".repeat(indent) + (at === 0 ? style.dim(label.padEnd(width)) : " ".repeat(width)) + line).trimEnd(),
    ),
  )
}

/** Lines under a heading, or nothing if there are none. */
export const section = (style: Style, title: string, lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  lines.length === 0 ? [] : ["", style.bold(title), ...lines]

/** 1234567 as "1,234,567". `Intl` would cost more than the rest of a short command. */
export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",")

/** 1234567 as "1.2M". */
export const compact = (count: number): string => {
  const units = ["", "K", "M", "B", "T"]
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, count * 1.0005)) / 3))
  return power === 0 ? String(count) : `${(count / 1000 ** power).toFixed(1)}${units[power]}`
}

export const byteSize = (bytes: number): string =>
  compact(bytes)
    .replace("B", "G")
    .replace(/([KMGT]?)$/, " $1B")

export const dollars = (amount: number): string =>
  `$${amount.toFixed(2).replace(/^\d+/, (whole) => grouped(Number(whole)))}`

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${grouped(count)} ${count === 1 ? noun : plural}`

const WARNINGS_SHOWN = 10

export const warningLines = (style: Style, warnings: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...warnings.slice(0, WARNINGS_SHOWN).map((warning) => `${style.yellow("warning:")} ${oneLine(warning)}`),
  ...(warnings.length > WARNINGS_SHOWN
    ? [style.dim(`and ${counted(warnings.length - WARNINGS_SHOWN, "more warning")}; --json lists all`)]
    : []),
]
