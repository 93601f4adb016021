import * as Args from "@effect/cli/Args"
import * as Descriptor from "@effect/cli/CommandDescriptor"
import * as Options from "@effect/cli/Options"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Parameter } from "../../contract/mod.ts"
import { commandParameters, globalFlags, spellingsOf } from "./flags.ts"
import { branches, type Command, isUnder } from "./tree.ts"

const optionsOf = (parameter: Parameter): ReadonlyArray<Options.Options<unknown>> =>
  spellingsOf(parameter)
    .filter((flag) => flag.startsWith("--") && flag !== "--help")
    .map((flag) => {
      const name = flag.slice(2)
      const option: Options.Options<unknown> =
        parameter.type === "boolean"
          ? Options.boolean(name)
          : parameter.choices
            ? Options.choice(name, parameter.choices)
            : Options.text(name)
      return Options.withDescription(option, parameter.description)
    })

const describe = (words: ReadonlyArray<string>, commands: ReadonlyArray<Command>): Descriptor.Command<unknown> => {
  const path = words.join(" ")
  const own = commands.find((each) => each.path === path)
  const options = Options.all([...(own ? commandParameters(own) : []), ...globalFlags].flatMap(optionsOf))
  const node = Descriptor.withDescription(
    Descriptor.make(words.at(-1) ?? "orlop", options, Args.none),
    own?.description ?? branches.find(({ name }) => name === path)?.summary ?? `${path} commands`,
  )
  const children = Arr.dedupe(commands.flatMap((each) => each.path.split(" ")[words.length] ?? [])).map((word) => {
    const longer = [...words, word]
    return [
      word,
      describe(
        longer,
        commands.filter((each) => isUnder(each.path, longer.join(" "))),
      ),
    ] as const
  })
  return Arr.isNonEmptyArray(children) ? Descriptor.withSubcommands(node, children) : node
}

const generators = {
  bash: Descriptor.getBashCompletions,
  zsh: Descriptor.getZshCompletions,
  fish: Descriptor.getFishCompletions,
}

/** `@effect/cli` offers its own built-in flags everywhere, and Orlop has none of them. */
const withoutBuiltIns = (line: string): ReadonlyArray<string> =>
  /(^\s*'--| -l )(completions|log-level|wizard|version)\b/.test(line)
    ? []
    : [line.replace(/ --(completions|log-level|wizard|version)\b/g, "")]

export const completionScript = (
  shell: keyof typeof generators,
  commands: ReadonlyArray<Command>,
): Effect.Effect<string> =>
  Effect.map(generators[shell](describe([], commands), "orlop"), (lines) => lines.flatMap(withoutBuiltIns).join("\n"))
