// What the timings come to. A row is `{ name, host, ms: [usual, large], bytes: [usual, large] }`.

export const TIMES = 10
const SLOWEST = 30
/** Less than this is lost in the noise of a busy machine. */
const NOISE_MS = { CLI: 100, other: 5 }
/** Sorting and indexes cost a little more than in proportion. */
const SLACK = 1.3

const noiseOf = ({ host }) => NOISE_MS[host] ?? NOISE_MS.other

/** Whether ten times the data made it clearly slower. */
export const hasGrown = (row): boolean => row.ms[1] > row.ms[0] * 1.5 && row.ms[1] - row.ms[0] > noiseOf(row)

/** `bareMs` is the time of `node -e 0`, and `startMs` that of a command that only starts. */
export const summary = (rows, { bareMs, startMs }): string => {
  const growthOf = (row) => {
    const [usual, large] = row.ms.map((ms) => ms - (row.host === "CLI" ? startMs : 0))
    return large / Math.max(usual, noiseOf(row))
  }
  const line = ({ name, host, ms: [usual, large], isCutOff }) =>
    [
      name.padEnd(40),
      host.padEnd(8),
      `${usual.toFixed(usual < 10 ? 1 : 0)} ms`.padStart(9),
      `${isCutOff ? "> " : ""}${large.toFixed(large < 10 ? 1 : 0)} ms`.padStart(11),
      `${(large / usual).toFixed(1)} x`.padStart(8),
      host === "CLI" ? `${(large / bareMs).toFixed(0)} N`.padStart(7) : "",
    ].join("")
  const section = (title, listed) => [`\n${title}`, ...(listed.length > 0 ? listed.map(line) : ["none"])]
  const sorted = rows.toSorted((a, b) => b.ms[1] - a.ms[1])
  const slowest = sorted.filter(({ host }) => host === "CLI").slice(0, SLOWEST)
  return [
    `\n${rows.length} timings: at the usual size, at ${TIMES} times it, and their ratio. N is node -e 0, ${bareMs.toFixed(0)} ms.`,
    ...section("The slowest commands", slowest),
    ...section(
      "Grows faster than the data",
      sorted.filter((row) => growthOf(row) > TIMES * SLACK),
    ),
    ...section(
      "Others that grow, though their answer does not",
      sorted.filter((row) => hasGrown(row) && row.bytes[1] < row.bytes[0] * 2 && !slowest.includes(row)),
    ),
    ...section(
      "Through a host that stays up",
      rows.filter(({ host }) => host !== "CLI").toSorted((a, b) => a.name.localeCompare(b.name)),
    ),
    "",
  ].join("\n")
}
