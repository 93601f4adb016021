import * as Cli from "@effect/cli/Command"
import * as Effect from "effect/Effect"
import type { Parameter } from "../../contract/mod.ts"
import { commandTree, type Node } from "./command-tree.ts"
import type { Command } from "./commands.ts"
import { commandParameters, globalFlags } from "./flags.ts"
import { summaryOfTopic } from "./topics.ts"

/** An argument that is also a flag is offered as both. A number goes as text, or zsh would take its flag for a switch. */
const offered = (parameter: Parameter): ReadonlyArray<Parameter> => {
  const each: Parameter = parameter.type === "number" ? { ...parameter, type: "string" } : parameter
  return each.positional && each.flags.length > 0 ? [each, { ...each, positional: false }] : [each]
}

const nodeOf = (path: string, own: Command | undefined): Node<never, never> => ({
  description: own?.description ?? summaryOfTopic(path) ?? `${path} commands`,
  // The library adds `--help` itself.
  parameters: [...(own ? commandParameters(own) : []), ...globalFlags.filter(({ field }) => field !== "help")].flatMap(
    offered,
  ),
})

const generators = { bash: Cli.getBashCompletions, zsh: Cli.getZshCompletions, fish: Cli.getFishCompletions }

/** `@effect/cli` offers its own built-in flags everywhere, and Orlop has none of them. */
const withoutBuiltIns = (line: string): ReadonlyArray<string> =>
  /(^\s*'--| -l )(completions|log-level|wizard|version)\b/.test(line)
    ? []
    : [line.replace(/ --(completions|log-level|wizard|version)\b/g, "")]

/** Its bash script matches on `orlop,task,add` while it tracks `orlop__task,add`, and offers choices as one word. */
const mendedForBash = (line: string): string =>
  line
    .replace(
      /^( *orlop\S*),(\w+)\)$/,
      (_, parents: string, word: string) => `${parents.replaceAll(",", "__")},${word.replaceAll("__", "-")})`,
    )
    .replace(/compgen -W "[^"$]*"/, (choices) => choices.replaceAll(",", " "))

export const completionScript = (
  shell: keyof typeof generators,
  commands: ReadonlyArray<Command>,
): Effect.Effect<string> => {
  const byPath = new Map(commands.map((each) => [each.path, each]))
  const tree = commandTree([...byPath.keys()], (path) => nodeOf(path, byPath.get(path)))
  return Effect.map(generators[shell](tree, "orlop"), (lines) =>
    lines.flatMap(withoutBuiltIns).map(mendedForBash).join("\n"),
  )
}
