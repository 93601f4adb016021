import { nearMatches, type Parameter } from "../../contract/mod.ts"
import { labelled, type Style, wrap } from "../../platform/mod.ts"
import type { Command } from "./commands.ts"
import { commandParameters, globalFlags, nameOf, spellingsOf } from "./flags.ts"
import { everyday, firstWordsOf, summaryOfTopic, topics } from "./topics.ts"

const placeholder = ({ field, type, choices }: Parameter): string =>
  choices && choices.join("|").length <= 26 ? choices.join("|") : type === "number" ? "N" : field.toUpperCase()

/** `-m, --message MESSAGE`, or `ID` for a positional. */
export const parameterLabel = (parameter: Parameter): string => {
  const flags = spellingsOf(parameter).toSorted((a, b) => Number(a.startsWith("--")) - Number(b.startsWith("--")))
  if (parameter.positional) return [nameOf(parameter), ...flags].join(", ")
  return flags.join(", ") + (parameter.type === "boolean" ? "" : ` ${placeholder(parameter)}`)
}

export const parameterText = (parameter: Parameter): string =>
  parameter.description +
  (parameter.choices && !parameterLabel(parameter).includes("|") ? `; one of ${parameter.choices.join(", ")}` : "") +
  (parameter.repeated && !parameter.positional ? " (repeatable)" : "")

export const usageLine = (each: Command): string => {
  const parameters = commandParameters(each)
  const words = parameters.flatMap((parameter) => {
    const name = nameOf(parameter) + (parameter.repeated ? "..." : "")
    if (parameter.positional) return [parameter.required ? name : `[${name}]`]
    return parameter.required ? [`${nameOf(parameter)} ${placeholder(parameter)}`] : []
  })
  return ["orlop", each.path, ...words, "[flags]"].join(" ")
}

export interface CommandSummary {
  readonly path: string
  readonly description: string
  readonly flags: ReadonlyArray<string>
}

export const summaryOf = (each: Command): CommandSummary => ({
  path: each.path,
  description: each.description,
  flags: [...commandParameters(each), ...globalFlags].flatMap(spellingsOf),
})

const section = (style: Style, title: string, rows: ReadonlyArray<readonly [string, string]>): ReadonlyArray<string> =>
  rows.length === 0 ? [] : ["", style.bold(title), ...labelled({ ...style, dim: style.cyan }, rows, 2)]

const globalLine = (style: Style): string => style.dim(`Every command takes ${globalFlags.map(nameOf).join(", ")}.`)

const namesLines = (style: Style, names: ReadonlyArray<string>): ReadonlyArray<string> => {
  // A name of two words stays on one line.
  const text = names.map((name) => name.replaceAll(" ", "\u00a0")).join(", ")
  const lines = wrap(text, Math.min(style.width, 80) - 2)
  return ["", style.bold("More commands"), ...lines.map((line) => `  ${style.cyan(line.replaceAll("\u00a0", " "))}`)]
}

export const rootHelp = (paths: ReadonlyArray<string>, style: Style): ReadonlyArray<string> => [
  `${style.bold("orlop")}: see what your coding agents did, give them work, and keep their lessons`,
  ...section(style, "Start here", Object.entries(topics.first)),
  ...namesLines(
    style,
    firstWordsOf(paths).filter((word) => !(word in topics.first)),
  ),
  globalLine(style),
]

const subcommandLines = (path: string, commands: ReadonlyArray<Command>, style: Style): ReadonlyArray<string> => {
  const rows = commands.map((each) => [each.path.slice(path.length + 1), each.description] as const)
  const explained = everyday[path]
  if (!explained) return section(style, "Commands", rows)
  const first = explained.flatMap((word) => rows.filter(([name]) => name === word))
  const others = rows.flatMap(([name]) => (explained.includes(name) ? [] : name))
  return [...section(style, "Start here", first), ...namesLines(style, others)]
}

/** What to say to a group that is given none of its commands. */
export const missingCommand = (path: string, choices: ReadonlyArray<string>): string =>
  everyday[path]
    ? `${path} needs a command, such as ${everyday[path].join(", ")}`
    : `${path} needs one of: ${choices.join(", ")}`

/** What people type out of habit from other tools. */
const HABITS = new Map([
  ["init", "setup"],
  ["install", "setup"],
  ["version", "--version"],
])

/** What an unknown word may have meant. At the root, that may be a command whose group was left out. */
export const meantBy = (word: string, path: string, choices: ReadonlyArray<string>): ReadonlyArray<string> => {
  const inGroups = Object.entries(everyday).flatMap(([group, words]) =>
    words.includes(word) ? `${group} ${word}` : [],
  )
  const elsewhere = path === "" ? [HABITS.get(word) ?? inGroups].flat() : []
  return elsewhere.length > 0 ? elsewhere : nearMatches(word, choices)
}

/** Help for a group, a command, or a command that is also a group. */
export const helpText = (path: string, commands: ReadonlyArray<Command>, style: Style): ReadonlyArray<string> => {
  const own = commands.find((each) => each.path === path)
  const parameters = own ? commandParameters(own) : []
  const rows = (positional: boolean) =>
    parameters
      .filter((each) => each.positional === positional)
      .map((each) => [parameterLabel(each), parameterText(each)] as const)
  const summary = own?.description ?? summaryOfTopic(path)
  return [
    `${style.bold("Usage:")} ${own ? usageLine(own) : `orlop ${path} COMMAND [flags]`}`,
    ...(summary ? ["", ...wrap(summary, style.width)] : []),
    ...(own?.grants === true ? ["For a person only: in an agent's session it exits 4."] : []),
    ...section(style, "Arguments", rows(true)),
    ...section(style, "Flags", rows(false)),
    ...subcommandLines(
      path,
      commands.filter((each) => each !== own),
      style,
    ),
    "",
    globalLine(style),
  ]
}
