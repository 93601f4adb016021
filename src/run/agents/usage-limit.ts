// Whether an agent stopped because its provider would serve it no more. Its work may be about rate limits too, so only
// its last words count, and only in the form that its program gives them.

import { stripControls } from "../../platform/mod.ts"
import { resetTimeIn } from "./reset-time.ts"

const MOST_CHARACTERS = 8000

/** What agents print after their last error. */
const AFTERWORD = /^(?:tokens used\b.*|[\d,. ]*|hook: .*|SessionEnd hook .*)$/

/** What marks a line as an error: Codex's, Claude Code's, OpenCode's and its log's, and Gemini CLI's. */
const ERROR_MARK =
  /^(?:(?:\[[\dT:-]+\] )?ERROR: |\[?API Error: |Error: |timestamp=(?<time>\S+) level=ERROR .*? error\.error="(?:\w+Error: )?|An unexpected critical error occurred: ?)/

/** These stand alone, as Claude Code prints them in place of an answer. */
const NOTICES: ReadonlyArray<RegExp> = [
  /^You['’]ve (?:hit|reached) your [\w'’ .-]{0,40}(?:limit|budget)(?: for [^.]+)?(?:$|\.| [·∙])/,
  /^You['’]re out of (?:extra usage|usage credits|credits)(?:$|\.| [·∙])/,
  /^(?:[\w-]+ ){0,2}(?:usage|5-hour|session|weekly) limit reached(?:$|\.| [·∙]|\|\d)/i,
  /^Credit balance is too low(?:$| [·∙])/,
]

/** These count only in an error. */
const REFUSALS: ReadonlyArray<RegExp> = [
  /^429\b|^Request rejected \(429\)|last status: 429\b|\(Status: 429\)|"code":\s*429\b|^Too Many Requests/i,
  /^(?:stream disconnected before completion: )?Rate limit (?:reached|exceeded)/i,
  /^Server is temporarily limiting requests|This request would exceed (?:your|the) [^.]*rate limit/,
  /^Quota exceeded|You exceeded your current quota|You have exhausted your|^Resource has been exhausted/,
  /^The usage limit has been reached|You have reached your specified [\w ]*usage limits|^Free usage exceeded/,
  /credit balance is too low|^Insufficient (?:credits|balance)|workspace is out of credits|^You hit your spend cap/i,
]

/** Its last line, or Gemini CLI's last error, which may take several. */
const lastWordsOf = (output: string): string => {
  const lines = output
    .slice(-MOST_CHARACTERS)
    .split(/[\r\n]+/)
    .map((line) => stripControls(line).trimEnd())
  const said = lines.slice(0, lines.findLastIndex((line) => !AFTERWORD.test(line)) + 1)
  const last = said.at(-1) ?? ""
  const start = last.endsWith("(Status: 429)") ? said.findLastIndex((line) => ERROR_MARK.test(line)) : -1
  return start < 0 ? last : said.slice(start).join(" ")
}

/**
 * `output` is the end of what an agent printed, on both streams, before it exited with an error. OpenCode does not
 * exit, but waits for as long as its provider says: its limit shows in the same way while it runs.
 */
export const usageLimitIn = (output: string, now: number): { readonly resetsAt: number | undefined } | undefined => {
  const words = lastWordsOf(output)
  const mark = ERROR_MARK.exec(words)
  const message = words.slice(mark?.[0].length).replace(/["\]]$/, "")
  if (![...NOTICES, ...(mark ? REFUSALS : [])].some((wording) => wording.test(message))) return undefined
  return { resetsAt: resetTimeIn(message, Date.parse(mark?.groups?.time ?? "") || now) }
}
