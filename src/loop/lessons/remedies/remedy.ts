// What gets past a failure, in a form that holds for other files and arguments too.
import * as Schema from "effect/Schema"
import { Strings } from "../../../platform/mod.ts"
import { fits, isFlag, isSetting, ONLY_CHECKS, type Stage, textOf, unquoted, type Words } from "./stages.ts"

export const Remedy = Schema.Union(
  /** Another flag, runner, wrapper or spelling. */
  Schema.Struct({ kind: Schema.Literal("rewrite"), from: Strings, to: Strings }),
  /** Quotes around the words that hold a character which the shell would act on. */
  Schema.Struct({ kind: Schema.Literal("quote"), mark: Schema.String }),
  /** From the top of the repository, which is `.`. */
  Schema.Struct({ kind: Schema.Literal("folder"), folder: Schema.String }),
  Schema.Struct({ kind: Schema.Literal("first"), commands: Strings }),
  /** Nothing does: the command, skill or tool has never worked. */
  Schema.Struct({ kind: Schema.Literal("never"), words: Strings }),
)
export type Remedy = typeof Remedy.Type

/** The words of a command that are at fault, where some are. */
export const culpritOf = (remedy: Remedy): Words | undefined =>
  remedy.kind === "rewrite" ? remedy.from : remedy.kind === "never" ? remedy.words : undefined

const sharedStart = (one: Words, other: Words): number => {
  const at = one.findIndex((word, place) => word !== other[place])
  return at < 0 ? one.length : at
}

/** The words that differ are swapped, where the first of them stood. None where a dropped flag may have a value. */
const rewritten = (words: Words, from: Words, to: Words): Words | undefined => {
  const shared = sharedStart(from, to)
  const [dropped, added] = [from.slice(shared), to.slice(shared)]
  const [first] = dropped
  if (first === undefined) return words.toSpliced(words.indexOf(from.at(-1) ?? "") + 1, 0, ...added)
  const at = words.findIndex((word) => word === first || word.startsWith(`${first}=`))
  const isWhole = textOf(words.slice(at + 1, at + dropped.length)) === textOf(dropped.slice(1))
  const mayHaveValue = (isFlag(first) || to.length === 0) && !isFlag(words[at + 1] ?? "--")
  const losesValue = added.length > 0 && words[at] !== first
  return isWhole && !mayHaveValue && !losesValue ? words.toSpliced(at, dropped.length, ...added) : undefined
}

export const isBare = (word: string, mark: string): boolean =>
  word.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\$[(?!]/g, "").includes(mark) && word.length > 2 && !isSetting(word)

/** A `*` is meant for the shell, unless it is in an option or is given to `find`. */
export const needsQuotes = (word: string, mark: string, stage: Words): boolean =>
  isBare(word, mark) && (mark !== "*" || isFlag(word) || stage.includes("find"))

/** None where quotes would also keep the shell from expanding something that it should. */
const withQuotes = (words: Words, mark: string): string | undefined => {
  const isQuoted = (word: string) => needsQuotes(word, mark, words)
  const expands = (word: string) => /^~|[$`{]/.test(word) || (mark !== "*" && isBare(word, "*"))
  return words.some((word) => isQuoted(word) && expands(word))
    ? undefined
    : textOf(words.map((word) => (isQuoted(word) ? `'${unquoted(word)}'` : word)))
}

const goesTo = (folder: string, { words: [program, target = ""] }: Stage): boolean =>
  program === "cd" &&
  (folder === "." ? /^["']?[/~$]/.test(target) : `/${target}`.replace(/[/"']+$/, "").endsWith(`/${folder}`))

/**
 * How a remedy bears on a command that failed. It does not if the command lacks what it changes, or has it already.
 * Where it changes a stage, `retry` is that stage as it should be.
 */
export const bearingOn = (
  stages: ReadonlyArray<Stage>,
  remedy: Remedy,
): { readonly retry?: string | undefined } | undefined => {
  const all = stages.map(({ words }) => words)
  switch (remedy.kind) {
    case "rewrite": {
      const { from, to } = remedy
      const onlyAdds = to.length > from.length && from.every((word) => to.includes(word))
      const words = all.find((each) => fits(each, from) && !(onlyAdds && fits(each, to)))
      return words && { retry: rewritten(words, from, to)?.join(" ") }
    }
    case "quote": {
      const words = all.find((each) => each.some((word) => needsQuotes(word, remedy.mark, each)))
      return words && { retry: withQuotes(words, remedy.mark) }
    }
    case "folder":
      return stages.some((stage) => goesTo(remedy.folder, stage)) ? undefined : {}
    case "first": {
      const doing = all.filter((words) => !ONLY_CHECKS.test(textOf(words)))
      return remedy.commands.every((command) => doing.some((words) => fits(words, patternOf(command)))) ? undefined : {}
    }
    case "never":
      return all.some((words) => fits(words, remedy.words)) ? {} : undefined
  }
}

/** Stands for the files of a command that is run on whichever files are at fault. */
export const FILES = "FILE"

const patternOf = (command: string): Words => command.split(" ").filter((word) => word !== FILES)

/** Whether doing `done` takes in what `advised` says. */
export const follows = (done: Remedy, advised: Remedy): boolean => {
  if (done.kind === "first" && advised.kind === "first")
    return advised.commands.every((command) => done.commands.some((each) => fits(patternOf(each), patternOf(command))))
  if (done.kind === "rewrite" && advised.kind === "rewrite" && fits(done.from, advised.from)) {
    const [did, said] = [done, advised].map(({ from, to }) => to.filter((word) => !from.includes(word)))
    return said?.length === 0 ? did?.length === 0 : fits(done.to, advised.to)
  }
  return JSON.stringify(done) === JSON.stringify(advised)
}

const code = (words: Words): string => `\`${textOf(words).replaceAll("`", "'")}\``

const TOOLS: Readonly<Record<string, string>> = { Skill: "skill", Task: "subagent type", Agent: "subagent type" }

const neverAdvice = (words: Words): string => {
  const [tool = "", ...name] = words
  const thing = Object.hasOwn(TOOLS, tool) ? `The ${TOOLS[tool]} ${code(name)}` : code(words)
  return `${thing} has never worked here; do without it.`
}

/** One line that an agent can act on, before the failure or after it. `head` names the command that failed. */
export const adviceOf = (remedy: Remedy, head: Words): string => {
  switch (remedy.kind) {
    case "rewrite":
      return remedy.to.length === 0
        ? `Leave out ${code(remedy.from)}, which does not work here.`
        : `Use ${code(remedy.to)}, not ${code(remedy.from)}.`
    case "quote":
      return remedy.mark === "*"
        ? "Quote every pattern with `*` that is for the program itself, as in `--include='*.go'`, or the shell rejects it."
        : `Quote every path, URL or pattern that holds ${code([remedy.mark])}, or the shell rejects it.`
    case "folder":
      return remedy.folder === "."
        ? `Go back to the repository's top folder before ${code(head)}: the shell stays where the last \`cd\` left it.`
        : `Run ${code(head)} in the folder ${code([remedy.folder])}.`
    case "first":
      return `Run ${remedy.commands.map((command) => code([command])).join(", then ")} before ${code(head)}.`
    case "never":
      return neverAdvice(remedy.words)
  }
}
