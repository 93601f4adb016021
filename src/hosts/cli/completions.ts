import * as Args from "@effect/cli/Args"
import * as Descriptor from "@effect/cli/CommandDescriptor"
import * as Options from "@effect/cli/Options"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Parameter } from "../../contract/mod.ts"
import { type Command, isUnder } from "./commands.ts"
import { commandParameters, globalFlags, spellingsOf } from "./flags.ts"
import { summaryOfTopic } from "./topics.ts"

const optionsOf = (parameter: Parameter): ReadonlyArray<Options.Options<unknown>> =>
  spellingsOf(parameter)
    .filter((flag) => flag.startsWith("--") && flag !== "--help")
    .map((flag) => {
      const name = flag.slice(2)
      // A text option would pass for a switch in zsh, so any other value completes as a file.
      const option: Options.Options<unknown> =
        parameter.type === "boolean"
          ? Options.boolean(name)
          : parameter.choices
            ? Options.choice(name, parameter.choices)
            : Options.file(name)
      return Options.withDescription(option, parameter.description)
    })

const argumentsOf = (command: Command | undefined): Args.Args<unknown> => {
  const first = command && commandParameters(command).find(({ positional }) => positional)
  if (first === undefined) return Args.none
  return first.choices ? Args.choice(first.choices.map((choice) => [choice, choice])) : Args.repeated(Args.file())
}

const describe = (words: ReadonlyArray<string>, commands: ReadonlyArray<Command>): Descriptor.Command<unknown> => {
  const path = words.join(" ")
  const own = commands.find((each) => each.path === path)
  const options = Options.all([...(own ? commandParameters(own) : []), ...globalFlags].flatMap(optionsOf))
  const node = Descriptor.withDescription(
    Descriptor.make(words.at(-1) ?? "orlop", options, argumentsOf(own)),
    own?.description ?? summaryOfTopic(path) ?? `${path} commands`,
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
): Effect.Effect<string> =>
  Effect.map(generators[shell](describe([], commands), "orlop"), (lines) =>
    lines.flatMap(withoutBuiltIns).map(mendedForBash).join("\n"),
  )
