import { execFileSync } from "node:child_process"
import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { command, errorClasses } from "../../src/contract/mod.ts"
import { csvText, jsonText } from "../../src/hosts/cli/output.ts"
import {
  byteSize,
  columns,
  compact,
  dateIn,
  displayWidth,
  dollars,
  HOUR_MS,
  isoTime,
  makeStyle,
  parseDuration,
  parseRange,
  parseTime,
  parseZone,
  stripControls,
} from "../../src/platform/mod.ts"

const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 200 })

it("gives each class of error its own exit code", () => {
  expect(Object.values(errorClasses).map(({ exit }) => exit)).toEqual([1, 2, 3, 4, 64, 65, 69, 78])
})

it("quotes a hint's values so that a shell reads them back unchanged", () => {
  const words = ["", "~", "a=b", "=ls", "it's", "$(id)", "a\nb", "*", ...fc.sample(fc.string(), { seed: 1 })]
  const printed = execFileSync("sh", ["-c", `orlop() { printf '%s\\0' "$@"; }; ${command`${words}`}`])
  expect(String(printed).split("\0").slice(0, -1)).toEqual(words)
})

describe("output", () => {
  const hostile = fc.array(fc.constantFrom("\x1b", "[", "]", "31m", "\x07", "\x9b", "\u202e", "\r", "a"))

  it("lets no control character reach a terminal, as text or as JSON", () =>
    holds(hostile, (pieces) => {
      const text = pieces.join("")
      expect(stripControls(text)).toMatch(/^[ -~]*$/)
      expect(jsonText(text)).toMatch(/^[ -~]*\n$/)
      expect(JSON.parse(jsonText(text))).toBe(text)
    }))

  it("fits columns to the terminal, wide characters included", () => {
    const cell = fc.string({ unit: fc.constantFrom("a", "語", " ", "é", "\n"), maxLength: 60, size: "max" })
    holds(fc.array(fc.tuple(cell, cell, cell)), fc.integer({ min: 30, max: 90 }), (rows, width) =>
      columns(makeStyle({ width, colour: false }), rows).every((line) => displayWidth(line) <= width),
    )
  })

  it("keeps a huge cell whole in a pipe, and pads no other row to its width", () => {
    const huge = "x".repeat(100_000)
    const lines = columns(makeStyle({ width: Infinity, colour: false }), [
      [huge, "a"],
      ["y", "b"],
    ])
    expect(lines).toEqual([`${huge}  a`, `${"y".padEnd(500)}  b`])
  })

  it("writes CSV whose text cannot run as a formula", () => {
    const rows = [["=1+1"], [" @x"], [-5], ['a,"b"'], [""], [null], [{ a: 1 }]]
    expect(csvText({ columns: ["v"], rows })).toBe(`v\n'=1+1\n' @x\n-5\n"a,""b"""\n""\n\n"{""a"":1}"\n`)
  })

  it("rounds figures into the next unit", () => {
    expect([999, 999_960, 1_234_567].map(compact)).toEqual(["999", "1.0M", "1.2M"])
    expect([12, 256e6, 5e9].map(byteSize)).toEqual(["12 B", "256.0 MB", "5.0 GB"])
    expect(dollars(1234.5)).toBe("$1,234.50")
  })
})

describe("times", () => {
  const context = { now: Date.parse("2026-03-29T12:00Z"), zone: Either.getOrThrow(parseZone("Europe/Paris")) }
  const start = (text) =>
    Either.match(parseTime(text, context), {
      onLeft: ({ message }) => message,
      onRight: (span) => new Date(span.start).toISOString(),
    })

  it.each(["2026-05-31", "20260531", "2026/5/31", "31 May 2026", "May 31st, 2026", "31.05.2026", " 5/31/2026 "])(
    "reads %j as that day in the zone",
    (text) => expect(start(text)).toBe("2026-05-30T22:00:00.000Z"),
  )

  it.each([
    ["7d", "2026-03-22T12:00:00.000Z"],
    ["2 hours ago", "2026-03-29T10:00:00.000Z"],
    ["Yesterday", "2026-03-27T23:00:00.000Z"],
    ["2026-05-31 14:00 +05:30", "2026-05-31T08:30:00.000Z"],
    ["03/04/2026", '"03/04/2026" could be 2026-04-03 or 2026-03-04; write the one you mean'],
    ["2026-02-30", expect.stringContaining("is not a date")],
    ["2026-05-31T14:00+99:99", expect.stringContaining("is not a date")],
  ])("reads %j", (text, outcome) => expect(start(text)).toEqual(outcome))

  it("takes in the whole of a day that the clocks shorten", () => {
    const span = Either.getOrThrow(parseRange({ since: "today", until: "today" }, context))
    expect(span.end - span.start).toBe(23 * HOUR_MS)
    expect(Either.isLeft(parseRange({ since: "today", until: "yesterday" }, context))).toBe(true)
  })

  it("reads back any instant and any duration", () => {
    holds(fc.integer({ min: 0, max: 4e12 }), (at) => start(isoTime(at)) === isoTime(at))
    holds(fc.nat(999), fc.nat(59), (h, m) => Either.getOrThrow(parseDuration(`${h}h${m}m`)) === (h * 60 + m) * 60_000)
  })

  it("reads every spelling of a day as that day, or names both days that it could be", () =>
    holds(fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }), (date) => {
      const iso = date.toISOString().slice(0, 10)
      const [year, month, day] = iso.split("-").map(Number)
      const name = date.toLocaleString("en", { month: "long", timeZone: "UTC" })
      const dayOf = (text) => dateIn(Date.parse(start(text)), context.zone)
      for (const text of [
        iso,
        iso.replaceAll("-", ""),
        `${year}/${month}/${day}`,
        `${day}-${name.slice(0, 3).toUpperCase()}-${year}`,
        `${name} ${day}, ${year} 23:59`,
      ])
        expect(dayOf(text), text).toBe(iso)
      for (const text of [`${day}.${month}.${year}`, `${month}/${day}/${year}`]) {
        if (day > 12 || day === month) expect(dayOf(text), text).toBe(iso)
        else expect(start(text)).toMatch(new RegExp(`could be (${iso} or|.* or ${iso})`))
      }
    }))

  it("answers any text with a span or a usage error", () => {
    const piece = fc.constantFrom(..."0 1 31 2026 9999 - / : T z + . may d w ago".split(" "), " ")
    holds(fc.array(piece), (pieces) =>
      Either.match(parseTime(pieces.join(""), context), {
        onLeft: ({ errorClass }) => errorClass === "usage",
        onRight: (span) => span.start < span.end,
      }),
    )
  })
})
