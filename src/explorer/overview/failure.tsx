// One failure: every place where it happened, what that cost, and its lesson.
import { counted, groupBy, grouped, sumOf } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { dateText, fineDollars, knownDollars, momentText, whenText } from "../format.ts"
import { More } from "../parts/controls.tsx"
import { Card, Page, Stat } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { LongText } from "../parts/text.tsx"
import { countParam, FILTERS, param, to } from "../router.ts"
import { ClearFilters, TranscriptFilters, transcriptFilters, Unreadable } from "../sessions/filters.tsx"
import { titleOf, whereOf } from "../sessions/naming.ts"
import { useRead } from "../use-read.ts"
import { FailureLessons } from "./replay.tsx"

type Failure = Output<"explorer failure">

const Places = ({ places, sessions }: Failure) => {
  const shown = places.slice(0, countParam("limit") ?? 50)
  const known = new Map(sessions.map((each) => [each.session_id, each]))
  return (
    <Card title="Every place" count={places.length}>
      <ul class="rows">
        {Array.from(
          groupBy(shown, ({ session_id }) => session_id),
          ([id, own]) => {
            const session = known.get(id)
            return (
              <li key={id}>
                <div class="row unwrapped">
                  <span class="clip title">{titleOf(session ?? { session_id: id, title: null })}</span>
                  <span class="end quiet small clip wide">{session && whereOf(session)}</span>
                </div>
                <ul class="places">
                  {own.map(({ tool_use_id, ts, tool, command, cost_usd }, at) => (
                    <li key={tool_use_id ?? at} class="row unwrapped small">
                      <a data-row class="covers mono clip" href={to("session", { id, at: tool_use_id ?? undefined })}>
                        {command ?? tool}
                      </a>
                      <span class="end quiet tally">{ts && momentText(ts)}</span>
                      <span class="tally">{knownDollars(cost_usd)}</span>
                    </li>
                  ))}
                </ul>
              </li>
            )
          },
        )}
      </ul>
      <More shown={shown.length} total={places.length} />
    </Card>
  )
}

const Headlines = ({ places, sessions }: Failure) => {
  const [usd, isPartial] = [
    sumOf(places, ({ cost_usd }) => cost_usd ?? 0),
    places.some(({ cost_usd }) => cost_usd === null),
  ]
  const [last, first] = [places[0]?.ts, places.findLast(({ ts }) => ts !== null)?.ts]
  const tools = [...new Set(places.map(({ tool }) => tool))]
  return (
    <dl class="stats">
      <Stat
        label="Times"
        value={grouped(places.length)}
        note={tools.length > 2 ? counted(tools.length, "tool") : `in ${tools.join(" and ")}`}
      />
      <Stat label="Sessions" value={grouped(sessions.length)} />
      <Stat
        label="Cost"
        value={usd === 0 ? "unknown" : `${fineDollars(usd)}${isPartial ? "+" : ""}`}
        note="of the steps that failed"
      />
      <Stat
        label="Last seen"
        value={last ? whenText(last) : "unknown"}
        note={first ? `first on ${dateText(first)}` : undefined}
      />
    </dl>
  )
}

export const FailureView = () => {
  const { input, options } = transcriptFilters()
  const signature = new URLSearchParams(location.search).get("signature") ?? ""
  return (
    <Page title="Failure" under={["Overview", ""]} tools={<TranscriptFilters />}>
      <Unreadable />
      <Loaded from={useRead("explorer failure", { ...input, signature }, options)}>
        {(failure) => (
          <>
            <section class="card signature" aria-label="What went wrong">
              <h2 class="mono bad">{signature}</h2>
              {failure.lines.some((line) => line !== signature) && (
                <LongText as="output" text={failure.lines.join("\n")} lines={6} />
              )}
            </section>
            {failure.places.length === 0 ? (
              <div class="card">
                <Empty title="No call failed in this way">{FILTERS.some(param) && <ClearFilters />}</Empty>
              </div>
            ) : (
              <>
                <Headlines {...failure} />
                <div class="halves">
                  <FailureLessons
                    signature={signature}
                    sessions={failure.sessions.map(({ session_id }) => session_id).sort()}
                  />
                  <Places {...failure} />
                </div>
              </>
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}
