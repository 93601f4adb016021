// From what a look-up found to what an agent is told of it.
import { command } from "../../contract/mod.ts"
import { isHard, STANDING_VIEWS, type Topic } from "../../graph/mod.ts"
import { entriesThatFit, entryOf } from "./entries.ts"
import { hardRulesWithin, leftOutLines, type Omission, tokensInAll } from "./fitting.ts"

export interface Found {
  /** The best first. */
  readonly topics: ReadonlyArray<Topic>
  /** What is left out, given those of the topics that are. */
  readonly omitting: (topics: ReadonlyArray<Topic>) => ReadonlyArray<Omission>
}

export const isStandingTopic = ({ view }: Topic): boolean => STANDING_VIEWS.includes(view)

export const rulesOmitted = (count: number, files: ReadonlyArray<string> = []): Omission => ({
  count,
  noun: ["rule or decision", "rules and decisions"],
  shownBy: command`graph rules ${files.flatMap((file) => ["--path", file])}`,
})

interface Room {
  readonly budget: number
  /** The most entries, beside hard rules. */
  readonly limit: number
  /** The most tokens, even for hard rules. */
  readonly ceiling: number
}

/** The entries that there is room for, and the lines that count the rest. */
export const toldOf = ({ topics, omitting }: Found, now: string, { budget, limit, ceiling }: Room) => {
  const hard = hardRulesWithin(
    topics.filter(({ lead }) => isHard(lead)).map((topic) => entryOf(topic, now)),
    ceiling,
  )
  const others = topics.filter(({ lead }) => !isHard(lead))
  const offered = others.slice(0, limit).map((topic) => ({ ...entryOf(topic, now), topic }))
  const room = Math.min(budget, ceiling) - tokensInAll([...hard.kept.map(({ text }) => text), ...hard.notice])
  const noticesBeside = (kept: Readonly<typeof offered>) =>
    leftOutLines(omitting(others.filter((topic) => !kept.some((entry) => entry.topic === topic))))
  const whole = entriesThatFit(offered, room)
  const kept =
    noticesBeside(whole).length === 0 ? whole : entriesThatFit(offered, room - tokensInAll(noticesBeside([])))
  return {
    entries: [...hard.kept, ...kept.map(({ topic: _, ...entry }) => entry)],
    notices: [...hard.notice, ...noticesBeside(kept)],
  }
}
