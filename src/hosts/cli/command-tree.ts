import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Parameter } from "../../contract/mod.ts"
import { unquoted } from "./guard.ts"

/** An operation's arguments by field. What was not given is left out, for its Schema to fill in. */
export type Values = Readonly<Record<string, unknown>>

/** One command of the tree, or a group of them. */
export interface Node<E, R> {
  readonly description?: string
  readonly parameters?: ReadonlyArray<Parameter>
  readonly run?: (values: Values) => Effect.Effect<void, E, R>
}

/** One value as a positional. Text is declared as a file, because only then does a shell complete it. */
export const argumentOf = ({ type, choices, field: name }: Parameter): Args.Args<unknown> => {
  if (choices) return Args.choice(choicesOf(choices), { name })
  return type === "number" ? Args.float({ name }) : Args.map(Args.file({ name }), unquoted)
}

const choicesOf = (choices: ReadonlyArray<string>) => choices.map((choice): [string, string] => [choice, choice])

const positionalOf = (parameter: Parameter): Args.Args<unknown> => {
  const one = argumentOf(parameter)
  if (parameter.repeated) return Args.atLeast(one, parameter.required ? 1 : 0)
  return parameter.required ? one : Args.withDefault(one, undefined)
}

const flagOf = (parameter: Parameter): Options.Options<unknown> => {
  const { type, choices, negation, repeated, required, description } = parameter
  const [name = "", ...aliases] = parameter.flags.filter((flag) => flag.startsWith("--")).map((flag) => flag.slice(2))
  const named = <A>(option: Options.Options<A>) =>
    aliases.reduce((each, alias) => Options.withAlias(each, alias), Options.withDescription(option, description))
  const counted = <A>(one: Options.Options<A>, read: (value: A) => unknown = (value) => value) => {
    if (repeated) return Options.map(Options.atLeast(named(one), required ? 1 : 0), Arr.map(read))
    return required ? Options.map(named(one), read) : Options.withDefault(Options.map(named(one), read), undefined)
  }
  if (choices) return counted(Options.choice(name, choices))
  if (type === "number") return counted(Options.float(name))
  if (type === "string") return counted(Options.file(name), unquoted)
  const on = named(Options.boolean(name))
  if (negation === undefined) return Options.map(on, (isOn) => isOn || undefined)
  const off = Options.withDescription(Options.boolean(negation.slice(2)), description)
  return Options.map(Options.all([on, off]), ([isOn, isOff]) => (isOn || isOff ? isOn : undefined))
}

interface Parsed {
  readonly values: ReadonlyArray<unknown>
  readonly subcommand: Option.Option<Parsed>
}

/** Gives a command the type of a group, so that the tree can be built by recursion. */
const noSubcommand = Options.map(Options.none, Option.none<Parsed>)

const isGiven = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value !== undefined)

/** The `@effect/cli` tree that holds the commands at `paths`. `nodeAt` describes each, and each group above them. */
export const commandTree = <E, R>(
  paths: ReadonlyArray<string>,
  nodeAt: (path: string) => Node<E, R>,
  words: ReadonlyArray<string> = [],
): Command.Command<string, R, E, Parsed> => {
  const { description = "", parameters = [], run } = nodeAt(words.join(" "))
  const values = parameters.map((each) => (each.positional ? positionalOf(each) : flagOf(each)))
  const command = Command.make(words.at(-1) ?? "orlop", { values, subcommand: noSubcommand }, (parsed) => {
    const entries = parameters.map(({ field }, at) => [field, parsed.values[at]] as const)
    return run?.(Object.fromEntries(entries.filter(([, value]) => isGiven(value)))) ?? Effect.void
  }).pipe(Command.withDescription(description))
  const below = Arr.groupBy(paths, (path) => path.split(" ")[words.length] ?? "")
  const children = Object.entries(below).flatMap(([word, under]) =>
    word === "" ? [] : [commandTree(under, nodeAt, [...words, word])],
  )
  return Arr.isNonEmptyArray(children) ? Command.withSubcommands(command, children) : command
}
