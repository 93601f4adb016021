// What a person told an agent that should outlast the session: "use pnpm, not npm".
import { capitalize } from "effect/String"
import { oneLine } from "../../platform/mod.ts"
import { programOf } from "./remedies/stages.ts"
import type { Said, Thread } from "./thread.ts"

export interface Correction {
  readonly said: Said
  readonly rule: string
}

/** A longer message is a brief or pasted material, whose rules are for that piece of work. */
const LONGEST_MESSAGE = 400
const LONGEST_RULE = 200
const NEARBY = 8

const OPENING = /^(?:(?:no|nope|wait|stop(?! using)|actually|also|and|but|ok|okay|please|remember|again)\b[ ,:!—-]*)+/i
const STANDING =
  /^(?:(?:we |you (?:should|must) )?(?:always|never(?! mind)) \w+ \S|don't ever \w|(?:from now on|going forward|in (?:the )?future|in this (?:repo|repository|project|codebase)),? \w+ \S)|^(?!I\b|.* so (?:we|that|I)\b).*\b(?:from now on|going forward)$/i
const PASSING =
  /\b(?:for now|this time|today|just once|yet|never (?:said|asked|told|saw|got|seen|heard|works|finishes))\b|\?$/i
/** A rule that points at something in the conversation means nothing outside it. */
const POINTS = /\b(?:do|use|doing|using|like) (?:that|this|it|those)(?: again| way)?$/i

const TOOL = "`?([a-z][\\w.+-]*\\w)`?"
const THIS = "this (?:repo|repository|project|codebase)"
const PLACE = `(?:,? (?:here|please|always|everywhere|for everything|(?:in|for) ${THIS})){0,4}`
const USE = `(?:(?:we )?(?:always |only )?use|${THIS} uses)`
/** A reason, or the kind of work that the choice is for. */
const ASIDE = "(?:(?:[;:]| [—–-]|—|,? because) ?.*| for \\w+ing \\w+)?"
const CHOICE = new RegExp(
  `^${USE} ${TOOL}${PLACE}(?:,? (?:and )?(?:not|never|instead of|rather than) ${TOOL}| instead)?${PLACE}${ASIDE}$`,
  "i",
)
const REVERSED_CHOICE = new RegExp(
  `^(?:(?:we )?(?:don't|do not|never) use|stop using) ${TOOL}${PLACE} ?[,;:—-]+ *${USE} ${TOOL}(?: instead)?${PLACE}$`,
  "i",
)
const FAMILIES = [
  ["npm", "pnpm", "yarn", "bun"],
  ["pip", "uv", "poetry", "conda", "pipenv"],
  ["jest", "vitest", "mocha"],
  ["pytest", "unittest"],
  ["eslint", "biome", "prettier"],
  ["black", "ruff", "flake8"],
  ["docker", "podman"],
  ["make", "just"],
  ["tabs", "spaces"],
]

const programsIn = (part: Thread) =>
  part.flatMap((each) => (each.kind === "ran" ? (programOf(each.command) ?? []) : []))

/** A choice lasts if it is between tools: known rivals, or the one that the agent had run and the one that it then ran. */
const choiceIn = (sentence: string, ranBefore: ReadonlyArray<string>, ranAfter: ReadonlyArray<string>) => {
  const [, named, over] = CHOICE.exec(sentence) ?? []
  const [, notThis, butThis] = REVERSED_CHOICE.exec(sentence) ?? []
  const chosen = (named ?? butThis)?.toLowerCase()
  if (chosen === undefined) return undefined
  const rivals = FAMILIES.find((family) => family.includes(chosen))?.filter((tool) => tool !== chosen) ?? []
  const dropped = (over ?? notThis)?.toLowerCase() ?? ranBefore.findLast((program) => rivals.includes(program))
  if (dropped === undefined || dropped === chosen) return undefined
  const lasts = rivals.includes(dropped) || (ranBefore.includes(dropped) && ranAfter.includes(chosen))
  return lasts ? `Use ${chosen}, not ${dropped}.` : undefined
}

const standingIn = (sentence: string): string | undefined =>
  STANDING.test(sentence) && !POINTS.test(sentence) && sentence.length <= LONGEST_RULE
    ? `${capitalize(sentence)}.`
    : undefined

export const correctionsIn = (thread: Thread): ReadonlyArray<Correction> =>
  thread.flatMap((said, at) => {
    if (said.kind !== "person" || said.text.length > LONGEST_MESSAGE || said.text.includes("```")) return []
    const ranBefore = programsIn(thread.slice(Math.max(0, at - NEARBY), at))
    const ranAfter = programsIn(thread.slice(at, at + NEARBY))
    return said.text
      .replaceAll("’", "'")
      .split(/(?<=[.!?])\s+|\n+/)
      .map((sentence) =>
        oneLine(sentence)
          .replace(OPENING, "")
          .replace(/[.!]+$/, ""),
      )
      .filter((sentence) => !PASSING.test(sentence))
      .flatMap((sentence) => choiceIn(sentence, ranBefore, ranAfter) ?? standingIn(sentence) ?? [])
      .map((rule) => ({ said, rule }))
  })
