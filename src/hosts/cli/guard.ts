// `@effect/cli` takes an unknown or repeated flag as a positional, ignores letter case, lets a switch swallow a following
// `no`, trims or drops a value, and obeys its own flags wherever they stand, even as values (`-m --help`). So a
// command's words are sorted here, and handed to it in one spelling that it cannot misread.
import { didYouMean, nearMatches, type Parameter } from "../../contract/mod.ts"
import { nameOf, spellingsOf } from "./flags.ts"
import type { Rename } from "./renames.ts"

export interface Words {
  /** The values of each flag that was given. A switch has "true", or "false" for its negation. */
  readonly flags: ReadonlyMap<Parameter, ReadonlyArray<string>>
  readonly positionals: ReadonlyArray<string>
  readonly renamed: ReadonlyArray<Rename>
  /** What the library would let through. The flags still say whether help or JSON was asked for. */
  readonly mistakes: ReadonlyArray<string>
}

/** `- a bullet` and `-1` are text; so is anything after `--`. */
export const looksLikeFlag = (word: string): boolean => /^(-[a-z]|--+\w)[^\s=]*(=|$)/i.test(word)

/**
 * A value as the library gets it. Text goes in quotes, which `unquoted` takes off. So does a number that only
 * JavaScript would read, such as `0x10`, for the library to refuse.
 */
export const spelled = ({ type, choices }: Parameter, text: string): string =>
  choices?.find((known) => known.toLowerCase() === text.toLowerCase()) ??
  (type === "number" && /^[+-]?(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? String(Number(text)) : `"${text}"`)

export const unquoted = (word: string): string => word.slice(1, -1)

/** Sorts words into flags and positionals. A flag that takes a value takes the next word, whatever it is. */
export const sortWords = (
  words: ReadonlyArray<string>,
  parameters: ReadonlyArray<Parameter>,
  flagRenames: ReadonlyArray<Rename>,
): Words => {
  const flags = new Map<Parameter, Array<string>>()
  const positionals: Array<string> = []
  const renamed = new Set<Rename>()
  const mistakes: Array<string> = []

  const give = (parameter: Parameter, text: string): void => {
    const texts = flags.get(parameter) ?? []
    const [first] = texts
    flags.set(parameter, texts)
    if (parameter.repeated || first === undefined) texts.push(text)
    else if (spelled(parameter, first) !== spelled(parameter, text))
      mistakes.push(`${nameOf(parameter)} is given twice, with different values`)
  }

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
        if (attached === undefined) give(parameter, String(flag !== parameter.negation))
        else mistakes.push(`${flag} takes no value`)
      } else {
        const text = attached ?? queue.pop()
        if (text !== undefined) give(parameter, text)
        else {
          flags.set(parameter, flags.get(parameter) ?? [])
          mistakes.push(`${flag} needs a value`)
        }
      }
    }
  }

  // The library has no argument that is also a flag. Once given as a flag it is one, and takes the words in its place.
  for (const [place, parameter] of parameters.entries())
    if (parameter.positional && flags.has(parameter))
      for (const text of positionals.splice(place, parameter.repeated ? positionals.length : 1)) give(parameter, text)

  return { flags, positionals, renamed: [...renamed], mistakes }
}
