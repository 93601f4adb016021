// The levels of the profile: its kinds, a kind's parts, the sessions that paid for a part, and one session's calls.
import { compact, counted, groupBy, sumOf } from "../../platform/mod.ts"
import { CAUSE_NAMES, KIND_NAMES } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { dateText, sentence } from "../format.ts"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, type Params, param, to, withParams } from "../router.ts"
import { transcriptFilters } from "../sessions/filters.tsx"
import { titleOf, whereOf } from "../sessions/naming.ts"
import { useRead } from "../use-read.ts"
import { type Tile, Tiles } from "./tiles.tsx"

export type Profile = Output<"trace profile">
export type Kind = keyof typeof KIND_NAMES

const COLOURS: Readonly<Record<Kind, string>> = {
  tool_output: "series-1",
  cache_rewrite: "series-2",
  opening: "series-3",
  output: "series-4",
  messages: "series-5",
  subagents: "series-6",
  harness: "series-7",
  compaction: "quiet",
  other: "wire",
}

export const isKind = (text: string | undefined): text is Kind => text !== undefined && Object.hasOwn(COLOURS, text)

export const levelUrl = (level: Params): string =>
  withParams({ kind: undefined, part: undefined, in: undefined, limit: undefined, ...level })

export const partName = (kind: Kind, key: string): string =>
  kind === "cache_rewrite" ? sentence(Object.entries(CAUSE_NAMES).find(([cause]) => cause === key)?.[1] ?? key) : key

const partTiles = (parts: Profile["parts"], { cache_rewrites }: Profile): ReadonlyArray<Tile> =>
  parts.map(({ kind, key, usd }) => {
    const count = kind === "cache_rewrite" ? cache_rewrites.find(({ cause }) => cause === key)?.count : undefined
    // A file's name is at the end of its path, where a narrow row would cut it off.
    const [, folder, file] = /^file: (.*[\\/])?(.*)/.exec(key) ?? []
    const name = file ? `file: ${file}` : partName(kind, key)
    return {
      ...{ key, usd, name, colour: COLOURS[kind], href: levelUrl({ kind, part: key }) },
      short: name.replace(/^(?:file|command|tool): /, ""),
      note: count ? counted(count, "time") : folder,
    }
  })

export const Kinds = ({ profile }: { readonly profile: Profile }) => {
  const tiles = Array.from(
    groupBy(profile.parts, ({ kind }) => kind),
    ([kind, own]): Tile => ({
      ...{ key: kind, name: KIND_NAMES[kind], colour: COLOURS[kind], href: levelUrl({ kind }) },
      usd: sumOf(own, ({ usd }) => usd),
      parts: partTiles(own, profile),
    }),
  )
  return <Tiles tiles={tiles.sort((a, b) => b.usd - a.usd)} whole={profile.total_usd} />
}

const Nothing = () => <Empty title="Nothing was spent on this in the period" />

export const Parts = ({ profile, kind }: { readonly profile: Profile; readonly kind: Kind }) => {
  const own = profile.parts.filter((part) => part.kind === kind)
  return own.length === 0 ? <Nothing /> : <Tiles tiles={partTiles(own, profile)} whole={sumOf(own, ({ usd }) => usd)} />
}

const FETCHED = 60

/** One part: by session, or within a session by call. */
export const Behind = ({ kind, part }: { readonly kind: Kind; readonly part: string }) => {
  const { input, options } = transcriptFilters()
  const [session, colour] = [param("session") ?? param("in"), COLOURS[kind]]
  const limit = Math.max(FETCHED, countParam("limit") ?? 0)
  const sizeOf = (count: number, tokens: number) => count > 0 && `${counted(count, "time")}, ${compact(tokens)} tokens`
  return (
    <Loaded from={useRead("explorer part", { ...input, kind, key: part, session, limit }, options)}>
      {({ usd, sessions, total, calls }) => {
        if (total === 0) return <Nothing />
        const ofCalls = calls.map(
          ({ step_id, tool_use_id, tool, gist, tokens, usd }, at): Tile => ({
            ...{ key: tool_use_id ?? String(at), usd, colour },
            name: step_id === null ? "A call that the transcript lacks" : `#${step_id} ${tool ?? ""} ${gist ?? ""}`,
            short: step_id === null ? undefined : `#${step_id}`,
            note: tokens > 0 ? `${compact(tokens)} tokens of output` : "output from before the period",
            href: to("session", { id: session, at: tool_use_id ?? step_id ?? undefined }),
          }),
        )
        const ofSessions = sessions.map(
          ({ session: each, usd, count, tokens }): Tile => ({
            ...{ key: each.session_id, name: titleOf(each), usd, colour },
            note: [sizeOf(count, tokens), each.ended_at && dateText(each.ended_at), whereOf(each)]
              .filter(Boolean)
              .join(" · "),
            href:
              kind === "tool_output"
                ? levelUrl({ kind, part, in: each.session_id })
                : to("session", { id: each.session_id }),
          }),
        )
        return calls.length > 0 ? (
          <Tiles tiles={ofCalls} whole={usd} />
        ) : (
          <Tiles tiles={ofSessions} whole={usd} total={total} />
        )
      }}
    </Loaded>
  )
}
