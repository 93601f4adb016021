// Lines that tell an agent to do what a lesson says fails.
import { counted, truncate } from "../../../platform/mod.ts"
import { isWorthBriefing } from "../evidence.ts"
import type { Lesson } from "../lesson.ts"
import { bearingOn, culpritOf, type Remedy } from "../remedies/remedy.ts"
import { stagesOf, textOf } from "../remedies/stages.ts"
import type { Finding, Mention } from "./mentions.ts"

const MOST_A_LESSON = 3

const KINDS: Readonly<Record<string, RegExp>> = { Skill: /\bskills?\b/i, Task: /agents?\b/i, Agent: /agents?\b/i }

/** As `/name`, or as a name beside the word for its kind. */
const namesTool = ({ code, form, sentence }: Mention, kind: RegExp, name: string): boolean => {
  if (form === "span") return code.split(" ")[0] === `/${name}` || (code === name && kind.test(sentence))
  const words = form === "prose" ? sentence.split(/[\s*"'(),]+|\.(?: |$)/) : []
  return words.some((word, at) => word === `/${name}` || (word === name && kind.test(words[at + 1] ?? "")))
}

/** "Prefix every command with `wrapper`" recommends `wrapper x` without spelling it. */
const prescribesWrapper = ({ code, form, sentence }: Mention, remedy: Remedy): boolean =>
  remedy.kind === "rewrite" &&
  form === "span" &&
  textOf([code, ...remedy.to]) === textOf(remedy.from) &&
  /\b(?:prefix|prepend|wrap|before|in front)/i.test(sentence) &&
  /\b(?:always|every|all|each|any)\b/i.test(sentence)

const recommends = (mention: Mention, remedy: Remedy): boolean => {
  const [tool = "", ...name] = culpritOf(remedy) ?? []
  const kind = Object.hasOwn(KINDS, tool) ? KINDS[tool] : undefined
  if (kind) return namesTool(mention, kind, textOf(name))
  if (tool === "" || mention.form === "link") return false
  return prescribesWrapper(mention, remedy) || bearingOn(stagesOf(mention.code), remedy) !== undefined
}

/** Only a lesson that recurs, about words that seldom if ever work, is evidence against a line. */
export const failingIn = (
  file: string,
  mentions: ReadonlyArray<Mention>,
  lessons: ReadonlyArray<Lesson>,
): ReadonlyArray<Finding> =>
  lessons.flatMap(({ id, status, remedy, backtest, silenced, advice, signature }) => {
    const isHeld = (status === "accepted" || status === "waiting") && !silenced
    if (!isHeld || !remedy || !backtest || !isWorthBriefing(remedy, backtest)) return []
    const lines = new Set(mentions.filter((mention) => recommends(mention, remedy)).map(({ line }) => line))
    return [...lines].slice(0, MOST_A_LESSON).map(
      (line): Finding => ({
        ...{ file, line, kind: "fails", lesson: id },
        reason: `recommends what fails here. ${advice}`,
        evidence: `failed in ${counted(backtest.sessions_for, "session")}: ${truncate(signature ?? "", 120)}`,
      }),
    )
  })
