// What a briefing has room for. Hard rules come first, and whatever is left out is counted.
import { command } from "../../contract/mod.ts"
import { counted, oneLine, stripControls, sumOf, truncate, utf8Length } from "../../platform/mod.ts"

/** Stored text as one bounded line, so that it cannot pose as a part of the message around it. */
export const quoted = (text: string, width = 100): string => truncate(oneLine(stripControls(text)), width)

/** Four bytes a token, which also covers scripts that take several bytes a character. */
export const tokensIn = (line: string): number => (utf8Length(line) + 1) / 4

/** Claude Code and Codex cut a hook's context at 10,000 characters or bytes. */
export const MOST_HOOK_TOKENS = 2400

/** Things of one kind that a briefing does not show, and the command that does. */
export interface Omission {
  readonly count: number
  readonly noun: readonly [one: string, many?: string]
  readonly shownBy: string
}

export const leftOutLines = (omissions: ReadonlyArray<Omission>): ReadonlyArray<string> => {
  const parts = omissions.flatMap(({ count, noun, shownBy }) =>
    count > 0 ? `${counted(count, ...noun)} (\`${shownBy}\`)` : [],
  )
  return parts.length === 0 ? [] : [`Not shown: ${parts.join(", ")}.`]
}

export const tokensInAll = (lines: ReadonlyArray<string>): number => sumOf(lines, (line) => tokensIn(line))

/** Kept free under a ceiling, for the lines that count what is left out. */
const NOTICE_TOKENS = 150

/** All the hard rules, unless the harness would cut the message. Then the agent is sent to read them. */
export const hardRulesWithin = <Rule extends { readonly text: string }>(
  rules: ReadonlyArray<Rule>,
  ceiling: number,
) => {
  let left = ceiling - NOTICE_TOKENS
  const kept = rules.filter(({ text }) => {
    if (tokensIn(text) > left) return false
    left -= tokensIn(text)
    return true
  })
  const missing = rules.length - kept.length
  const notice = `No room here for ${counted(missing, "more hard rule")}. Before you go on, read them all: \`${command`graph rules --hard`}\``
  return { kept, notice: missing > 0 ? [notice] : [] }
}
