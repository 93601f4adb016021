// Changes that a user can make, each with what the same history would have cost with it.
import * as Schema from "effect/Schema"
import { compact, counted, dollars, grouped, StringOrNull, sumOf } from "../../platform/mod.ts"
import { roundedCost } from "../rules/charge.ts"
import { COMPACT_AT, OPENING_CUT } from "./replays.ts"
import type { Cause, Part, Tally } from "./tally.ts"

export const SpendFinding = Schema.Struct({
  kind: Schema.Literal(
    "cache_lifetime",
    "compaction",
    "opening",
    "idle",
    "model_change",
    "file",
    "command",
    "text",
    "mcp_server",
  ),
  change: Schema.String,
  evidence: Schema.String,
  /** Findings overlap, so these must not be added up. */
  saving_usd: Schema.Number,
  /** What the same history would have cost with this change alone. */
  would_cost_usd: Schema.Number,
  /** `exact`: the same requests, priced again. `ceiling`: it holds only if the change costs nothing in return. */
  bound: Schema.Literal("exact", "ceiling"),
  /** The session that shows it best. */
  session_id: StringOrNull,
})
export type SpendFinding = typeof SpendFinding.Type

type Draft = Pick<SpendFinding, "kind" | "change" | "evidence" | "saving_usd"> & {
  readonly bound?: "exact"
  readonly session?: string
}

/** Less is not worth anyone's time. */
const SMALLEST_SHARE = 0.005
const SMALLEST_USD = 0.01
/** A smaller output has little to trim, however often it comes. */
const LARGE_TOKENS = 1500
const LARGE_COMMAND_TOKENS = 500
const MOST_OF_A_KIND = 3

const lifetime = ({ savings }: Tally): Draft =>
  savings.fiveMinutes > savings.oneHour
    ? {
        kind: "cache_lifetime",
        change: "Use the five-minute cache: set CLAUDE_CODE_PROMPT_CACHE_TTL=5m",
        evidence: `Writes to the one-hour cache cost more, and it outlived ${counted(savings.pausesSurvived, "pause")} of over five minutes. The saving is after paying to rewrite those.`,
        saving_usd: savings.fiveMinutes,
        bound: "exact",
      }
    : {
        kind: "cache_lifetime",
        change: "Use the one-hour cache: set CLAUDE_CODE_PROMPT_CACHE_TTL=1h",
        evidence: `The five-minute cache expired in ${counted(savings.pausesLost, "pause")} of under an hour. The saving is after paying more for every write.`,
        saving_usd: savings.oneHour,
      }

const compacting = ({ savings }: Tally): Draft => ({
  kind: "compaction",
  change: `Run /compact when the context passes ${grouped(COMPACT_AT)} tokens`,
  evidence: `It would have run ${counted(savings.compactions, "time")}. The saving is after paying for the summaries, but not for what the agent would have to read again.`,
  saving_usd: savings.compacting,
})

const shorterOpening = ({ savings }: Tally): Draft => {
  const bySize = [...savings.largeOpenings].sort(([, a], [, b]) => b - a)
  const median = Math.round(bySize[Math.floor(bySize.length / 2)]?.[1] ?? 0)
  return {
    kind: "opening",
    change: `Cut ${grouped(OPENING_CUT)} tokens of instructions, skills or MCP servers from the opening prompt`,
    evidence: `It was large in ${counted(bySize.length, "session")}, with a median of ${grouped(median)} tokens, and is read at every step. In Claude Code, /context lists what it holds.`,
    saving_usd: savings.shorterOpening,
    session: bySize[0]?.[0],
  }
}

const rewriting = (tally: Tally, cause: Cause & Draft["kind"], change: string, when: string): Draft => {
  const own = tally.rewrites.filter((each) => each.cause === cause).sort((a, b) => b.usd - a.usd)
  return {
    kind: cause,
    change,
    evidence: `${when} ${counted(own.length, "time")}, so ${compact(sumOf(own, ({ tokens }) => tokens))} tokens were paid for again. The costliest rewrite took ${dollars(own[0]?.usd ?? 0)}.`,
    saving_usd: sumOf(own, ({ usd }) => usd),
    session: own[0]?.session,
  }
}

const sizeOf = ({ count, tokens }: Pick<Part, "count" | "tokens">): string =>
  `${counted(count, "time")}, at about ${compact(Math.round(tokens / count))} tokens${count > 1 ? " each" : ""}`

const trimming = (
  parts: ReadonlyArray<Part>,
  kind: Draft["kind"],
  pattern: RegExp,
  change: (name: string) => string,
): ReadonlyArray<Draft> =>
  parts
    .filter(
      ({ key, count, tokens }) =>
        pattern.test(key) && count > 0 && tokens / count >= (kind === "command" ? LARGE_COMMAND_TOKENS : LARGE_TOKENS),
    )
    .slice(0, MOST_OF_A_KIND)
    .map((part) => ({
      kind,
      change: change(part.key.replace(/^\w+: /, "")),
      evidence: `It entered a context ${sizeOf(part)}, and was paid for again at each later step.`,
      saving_usd: part.usd,
      session: part.largest?.session,
    }))

/** The opening prompt and later steps may hold the same text. */
const merged = (parts: ReadonlyArray<Part>): ReadonlyArray<Part> => {
  const byKey = new Map<string, Part>()
  for (const part of parts) {
    const { usd = 0, count = 0, tokens = 0, largest = part.largest } = byKey.get(part.key) ?? {}
    byKey.set(part.key, {
      ...part,
      usd: usd + part.usd,
      count: count + part.count,
      tokens: tokens + part.tokens,
      largest,
    })
  }
  return [...byKey.values()].sort((a, b) => b.usd - a.usd)
}

const unusedServers = (added: ReadonlyArray<Part>, outputs: ReadonlyArray<Part>): ReadonlyArray<Draft> =>
  added.flatMap((part) => {
    const server = /^MCP server: (.+)/.exec(part.key)?.[1]
    if (!server || part.count === 0 || outputs.some(({ key }) => key.startsWith(`tool: mcp__${server}__`))) return []
    return {
      kind: "mcp_server",
      change: `Turn off the MCP server ${server}, unless subagents need it`,
      evidence: `No main conversation called it. Its instructions and tools entered a context ${sizeOf(part)}.`,
      saving_usd: part.usd,
      session: part.largest?.session,
    }
  })

/** The largest saving first. */
export const findingsIn = (tally: Tally, parts: ReadonlyArray<Part>): ReadonlyArray<SpendFinding> => {
  const outputs = parts.filter(({ kind }) => kind === "tool_output")
  const added = merged(parts.filter(({ kind }) => kind === "opening" || kind === "harness"))
  const drafts = [
    lifetime(tally),
    compacting(tally),
    shorterOpening(tally),
    rewriting(
      tally,
      "idle",
      "Run /compact before a break, while the cache is still warm",
      "A session went on with an expired cache",
    ),
    rewriting(tally, "model_change", "Choose the model when a session starts", "It changed in mid-session"),
    ...trimming(outputs, "file", /^file: /, (file) => `Split ${file}, or have it read in ranges`),
    ...trimming(
      outputs,
      "command",
      /^command: /,
      (line) => `Have \`${line}\` print less, with a quieter flag or a rule in your instructions`,
    ),
    ...trimming(outputs, "mcp_server", /^tool: mcp__/, (tool) => `Ask ${tool} for less`),
    ...trimming(added, "text", /^instructions: /, (file) => `Shorten ${file}`),
    ...trimming(added, "text", /^skill: /, (skill) => `Shorten the skill ${skill}`),
    ...trimming(added, "text", /^list of skills$/, () => "Turn off the skills and plugins that you do not use"),
    ...trimming(added, "text", /^hooks$/, () => "Have your hooks and plugins add less context"),
    ...unusedServers(added, outputs),
  ]
  return drafts
    .filter(({ saving_usd }) => saving_usd >= Math.max(SMALLEST_USD, SMALLEST_SHARE * tally.usd))
    .sort((a, b) => b.saving_usd - a.saving_usd)
    .map(({ kind, change, evidence, saving_usd, bound, session }) => ({
      ...{ kind, change, evidence, saving_usd: roundedCost(saving_usd) },
      ...{
        would_cost_usd: roundedCost(tally.usd - saving_usd),
        bound: bound ?? "ceiling",
        session_id: session ?? null,
      },
    }))
}
