import { oneLine } from "../../platform/mod.ts"
import { speakerOf, type Turn } from "./conversation.ts"

/** A fence longer than any run of backticks in the text, so that the text cannot end it. */
const fenced = (text: string, language = "text"): string => {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3))
  return `${fence}${language}\n${text}\n${fence}`
}

const inert = (text: string): string => text.replace(/[\\`*_[\]<>&#|!]/g, "\\$&")

/** A message keeps its own Markdown inside a quotation, which ends any fence that it leaves open. Tags and images stay text. */
const quoted = (message: string): string => {
  // Beside a fence that is indented or of tildes, only a whole parser could tell which lines are code.
  const trustsFences = !/^[^\S\r\n]+```|^[^\S\r\n]*~~~/m.test(message)
  let fence: string | undefined
  const lines = message.split(/\r\n?|\n/).map((line) => {
    const wasFenced = fence !== undefined
    if (fence === undefined) fence = trustsFences ? /^(`{3,})[^`]*$/.exec(line)?.[1] : undefined
    else if (line.trim().startsWith(fence) && /^`+$/.test(line.trim())) fence = undefined
    return wasFenced || fence ? line : line.replaceAll("<", "&lt;").replaceAll("![", "&#33;[")
  })
  return lines.map((line) => `> ${line}`.trimEnd()).join("\n")
}

const turnBlocks = (turn: Turn): ReadonlyArray<string | false | null> => [
  `## ${turn.step_id}. ${inert(speakerOf(turn))}${turn.ts ? `, ${turn.ts.slice(0, 19).replace("T", " ")} UTC` : ""}`,
  turn.reasoning && `Reasoning:\n\n${quoted(turn.reasoning)}`,
  turn.message.trim() !== "" && quoted(turn.message.trim()),
  ...turn.calls.flatMap(({ tool, input, result }) => [
    `**${inert(oneLine(tool))}**${result?.is_error ? " (failed)" : ""}`,
    fenced(JSON.stringify(input, null, 2), "json"),
    result && result.content !== "" && fenced(result.content),
  ]),
  ...turn.observations.map(({ content }) => fenced(content)),
]

export const markdownOf = (
  title: string,
  facts: ReadonlyArray<readonly [string, string | null]>,
  turns: ReadonlyArray<Turn>,
): string =>
  `${[
    `# ${inert(oneLine(title))}`,
    facts.flatMap(([label, value]) => (value ? [`- ${label}: ${inert(oneLine(value))}`] : [])).join("\n"),
    ...turns.flatMap(turnBlocks),
  ]
    .filter(Boolean)
    .join("\n\n")}\n`
