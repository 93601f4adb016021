// `@effect/cli` takes an unknown or repeated flag as a positional, ignores letter case, lets a switch swallow a following
// `no`, trims or drops a value, and obeys its own flags wherever they stand, even as values (`-m --help`). So a
// command's words are sorted here, and handed to it in one spelling that it cannot misread.
import { didYouMean, nearMatches, type Parameter } from "../../contract/mod.ts"
import { spellingsOf } from "./flags.ts"
import type { Rename } from "./renames.ts"

/** A parameter's value as it was typed. A switch has "true", or "false" for its negation. */
export interface Given {
  readonly parameter: Parameter
  readonly text: string
}

/** A flag that the library would let through. */
export interface Stopped {
  readonly parameter?: Parameter
  readonly mistake: string
}

export interface Words {
  readonly flags: ReadonlyArray<Given | Stopped>
  readonly positionals: ReadonlyArray<string>
  readonly renamed: ReadonlyArray<Rename>
}

/** `- a bullet` and `-1` are text; so is anything after `--`. */
export const looksLikeFlag = (word: string): boolean => /^(-[a-z]|--+\w)[^\s=]*(=|$)/i.test(word)

/**
 * A value as the library gets it. Text goes in quotes, which `unquoted` takes off. So does a number that only
 * JavaScript would read, such as `0x10`, for the library to refuse.
 */
const spelled = ({ type, choices }: Parameter, text: string): string => {
  if (type === "boolean") return text
  if (type === "number" && /^[+-]?(\d+\.?\d*|\.\d+)$/.test(text.trim())) return String(Number(text))
  return choices?.find((known) => known.toLowerCase() === text.toLowerCase()) ?? `"${text}"`
}

export const unquoted = (word: string): string => word.slice(1, -1)

/** The values given to a parameter, spelled for the library. Saying the same twice counts once, except in a list. */
export const valuesOf = (parameter: Parameter, given: Words["flags"]): ReadonlyArray<string> => {
  const all = given.flatMap((each) =>
    each.parameter === parameter && "text" in each ? spelled(parameter, each.text) : [],
  )
  return parameter.repeated ? all : [...new Set(all)]
}

/** Sorts words into flags and positionals. A flag that takes a value takes the next word, whatever it is. */
export const sortWords = (
  words: ReadonlyArray<string>,
  parameters: ReadonlyArray<Parameter>,
  flagRenames: ReadonlyArray<Rename>,
): Words => {
  const flags: Array<Given | Stopped> = []
  const positionals: Array<string> = []
  const renamed = new Set<Rename>()
  const queue = words.toReversed()

  const readFlag = (word: string): Given | Stopped => {
    const [, typed = word, attached] = /^([^=]*)=(.*)$/s.exec(word) ?? /^(-[a-z])(\d+)$/.exec(word) ?? []
    const rename = flagRenames.find(({ from }) => from === typed)
    if (rename) renamed.add(rename)
    const flag = rename?.to ?? typed
    const parameter = parameters.find((candidate) => spellingsOf(candidate).includes(flag))
    if (!parameter) {
      const longFlags = parameters.flatMap(spellingsOf).filter((known) => known.startsWith("--"))
      return { mistake: `unknown flag ${flag}${didYouMean(nearMatches(flag, longFlags, 1))}` }
    }
    if (parameter.type === "boolean") {
      const text = String(flag !== parameter.negation)
      return attached === undefined ? { parameter, text } : { parameter, mistake: `${flag} takes no value` }
    }
    const text = attached ?? queue.pop()
    return text === undefined ? { parameter, mistake: `${flag} needs a value` } : { parameter, text }
  }

  for (let word = queue.pop(); word !== undefined; word = queue.pop()) {
    if (word === "--") positionals.push(...queue.splice(0).reverse())
    else if (looksLikeFlag(word)) flags.push(readFlag(word))
    else positionals.push(word)
  }
  return { flags, positionals, renamed: [...renamed] }
}
