import * as Either from "effect/Either"
import { didYouMean, nearMatches, type Parameter } from "../../contract/mod.ts"
import { nameOf, spellingsOf } from "./flags.ts"
import type { Rename } from "./renames.ts"

export interface Arguments {
  readonly values: ReadonlyMap<Parameter, unknown>
  readonly renamed: ReadonlyArray<Rename>
  /** Every mistake, in words. The values read so far still say whether help or JSON was asked for. */
  readonly mistakes: ReadonlyArray<string>
}

/** `- a bullet` and `-1` are text; so is anything after `--`. */
export const looksLikeFlag = (word: string): boolean => /^(-[a-z]|--+\w)[^\s=]*(=|$)/i.test(word)

const typedValue = (parameter: Parameter, text: string): Either.Either<unknown, string> => {
  const choice = parameter.choices?.find((known) => known.toLowerCase() === text.toLowerCase())
  if (parameter.choices && choice === undefined) {
    return Either.left(`${nameOf(parameter)} must be one of ${parameter.choices.join(", ")}, not "${text}"`)
  }
  if (parameter.type !== "number") return Either.right(choice ?? text)
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(text.trim())
    ? Either.right(Number(text))
    : Either.left(`${nameOf(parameter)} must be a number, not "${text}"`)
}

/**
 * Reads a command's words strictly: an unknown flag is a mistake and never a positional, flags are case-sensitive,
 * a flag that takes a value takes the next word whatever it is, and a switch takes none.
 */
export const readArguments = (
  words: ReadonlyArray<string>,
  parameters: ReadonlyArray<Parameter>,
  flagRenames: ReadonlyArray<Rename>,
): Arguments => {
  const values = new Map<Parameter, unknown>()
  const renamed = new Set<Rename>()
  const mistakes: Array<string> = []
  const attempted = new Set<Parameter>()

  const assign = (parameter: Parameter, reading: Either.Either<unknown, string>): void => {
    const earlier = values.get(parameter)
    attempted.add(parameter)
    if (Either.isLeft(reading)) mistakes.push(reading.left)
    else if (parameter.repeated) values.set(parameter, [earlier ?? [], reading.right].flat())
    else if (earlier === undefined || earlier === reading.right) values.set(parameter, reading.right)
    else mistakes.push(`${nameOf(parameter)} is given twice, with different values`)
  }

  const positionals: Array<string> = []
  const queue = words.toReversed()
  for (let word = queue.pop(); word !== undefined; word = queue.pop()) {
    if (word === "--") {
      positionals.push(...queue.splice(0).reverse())
    } else if (!looksLikeFlag(word)) {
      positionals.push(word)
    } else {
      const [, typed = word, attached] = /^([^=]*)=(.*)$/s.exec(word) ?? /^(-[a-z])(\d+)$/.exec(word) ?? []
      const rename = flagRenames.find(({ from }) => from === typed)
      if (rename) renamed.add(rename)
      const flag = rename?.to ?? typed
      const parameter = parameters.find((candidate) => spellingsOf(candidate).includes(flag))
      if (!parameter) {
        const longFlags = parameters.flatMap(spellingsOf).filter((known) => known.startsWith("--"))
        mistakes.push(`unknown flag ${flag}${didYouMean(nearMatches(flag, longFlags, 1))}`)
      } else if (parameter.type === "boolean") {
        assign(
          parameter,
          attached === undefined ? Either.right(flag !== parameter.negation) : Either.left(`${flag} takes no value`),
        )
      } else {
        const text = attached ?? queue.pop()
        assign(parameter, text === undefined ? Either.left(`${flag} needs a value`) : typedValue(parameter, text))
      }
    }
  }

  for (const parameter of parameters.filter(({ positional }) => positional)) {
    for (const text of positionals.splice(0, parameter.repeated ? positionals.length : 1))
      assign(parameter, typedValue(parameter, text))
  }
  const [extra] = positionals
  if (extra !== undefined)
    mistakes.push(`unexpected argument "${extra}"${extra.includes(" ") ? "" : "; quote text that has spaces"}`)
  const absent = parameters.filter((parameter) => parameter.required && !attempted.has(parameter))
  if (absent.length > 0) mistakes.push(`missing ${absent.map(nameOf).join(" and ")}`)
  return { values, renamed: [...renamed], mistakes }
}
