import { command, type Parameter } from "../../contract/mod.ts"
import { labelled, type Style, wrap } from "../../platform/mod.ts"
import type { Command } from "./commands.ts"
import { commandParameters, globalFlags, nameOf, spellingsOf } from "./flags.ts"
import { firstWordsOf, summaryOfTopic, topics } from "./topics.ts"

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

export const rootHelp = (paths: ReadonlyArray<string>, style: Style): ReadonlyArray<string> => {
  const { "Start here": first, ...others } = topics
  const unlisted = firstWordsOf(paths).filter((word) => summaryOfTopic(word) === undefined)
  const named = Object.entries(others).flatMap(([title, words]) => [
    style.bold(title),
    ...wrap(
      [...Object.keys(words), ...(title === "Set up" ? unlisted : [])].join(", "),
      Math.min(style.width, 80) - 2,
    ).map((line) => `  ${style.cyan(line)}`),
  ])
  return [
    `${style.bold("orlop")}: the working memory of a team of coding agents`,
    ...section(style, "Start here", Object.entries(first)).slice(1),
    "",
    ...named,
    globalLine(style),
    style.next(command`commands`),
  ]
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
    ...section(
      style,
      "Commands",
      commands.filter((each) => each !== own).map((each) => [each.path.slice(path.length + 1), each.description]),
    ),
    "",
    globalLine(style),
  ]
}
