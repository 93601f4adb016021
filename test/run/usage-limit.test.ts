import { describe, expect, it } from "vitest"
import { usageLimitIn } from "../../src/run/agents/usage-limit.ts"

const NOW = Date.parse("2026-12-31T22:00Z")
const local = (time: string) => new Date(time).toISOString()
const codex = (message: string) => `patch: completed\n\nERROR: ${message}\nERROR: ${message}\ntokens used\n1,094\n`
const gemini = (message: string) =>
  `  status: 429\n}\nAn unexpected critical error occurred: ${message} (Status: 429)\n`

describe("a usage limit", () => {
  it.each([
    ["You've hit your 5-hour limit · resets 11:05pm (UTC)\n", "2026-12-31T23:05Z"],
    ["You've hit your session limit · resets 12:50am (America/Los_Angeles)\r\n", "2027-01-01T08:50Z"],
    ["You've hit your limit · resets 1:30am (Asia/Dhaka)", "2027-01-01T19:30Z"],
    ["You've hit your limit · resets 9:58pm (UTC)", "2026-12-31T21:58Z"],
    ["You've hit your weekly limit · resets Jan 5 at 9pm (America/New_York)", "2027-01-06T02:00Z"],
    ["You're out of extra usage · resets Jan 2, 12pm (Europe/Paris)", "2027-01-02T11:00Z"],
    ["You've hit your limit · resets 1pm (Nowhere/Known)", undefined],
    ["Claude AI usage limit reached|1798761600", "2027-01-01T00:00Z"],
    ["Credit balance is too low\n", undefined],
    ["API Error: Request rejected (429) · This request would exceed your account's rate limit.", undefined],
    [
      "API Error: 400 You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.",
      "2027-02-01T00:00Z",
    ],
    [codex("You’ve hit your usage limit. Try again at Jan 3rd, 2027 10:05 AM."), local("2027-01-03T10:05")],
    [
      codex("You've hit your usage limit. Upgrade to Pro or try again in 2 days 3 hours 1 minute."),
      "2027-01-03T01:01Z",
    ],
    [codex("Quota exceeded. Check your plan and billing details."), undefined],
    [codex("exceeded retry limit, last status: 429 Too Many Requests"), undefined],
    [
      gemini("You have exhausted your capacity on this model. Your quota will reset after 2h3m4s."),
      "2027-01-01T00:03:04Z",
    ],
    [
      gemini("You exceeded your current quota.\n* Quota exceeded for metric: requests\nPlease retry in 34.5s."),
      "2026-12-31T22:00:34.5Z",
    ],
    [
      "\u001b[91m\u001b[1mError: \u001b[0mRate limit reached for the model. Please try again in 20ms.\n",
      "2026-12-31T22:00:00.02Z",
    ],
    [
      'timestamp=2026-12-31T21:00:00.000Z level=ERROR message="stream error" error.error="AI_APICallError: 5-hour usage limit reached. Resets in 2hr 5min."\n',
      "2026-12-31T23:05Z",
    ],
  ])("is found in %j", (output, time) => {
    expect(usageLimitIn(output, NOW)).toEqual({ resetsAt: time && Date.parse(time) })
  })

  it.each([
    "",
    "Rate limit exceeded responses now get a 429. Try again in 5 minutes.",
    "I added the banner:\nYou've hit your limit · resets 1pm (UTC)\nAll tests pass.",
    'The page now says "You\'ve hit your usage limit."',
    "You've hit your limit is what the banner says now.",
    "+ You've hit your usage limit.",
    "Error: expected status 429, but the rate limiter let it through",
    "Error: ENOSPC: Disk quota exceeded",
    "API Error: 529 Overloaded",
    "API Error: 401 Invalid API key",
    `Error: Rate limit exceeded\n${codex("stream disconnected before completion")}`,
    "Context limit reached",
  ])("is not found in %j", (output) => {
    expect(usageLimitIn(output, NOW)).toBeUndefined()
  })
})
