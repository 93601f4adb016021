import { counted, grouped } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { spentText } from "../format.ts"
import { More, Search, Select } from "../parts/controls.tsx"
import { Badge, Page, When } from "../parts/layout.tsx"
import { Loaded } from "../parts/states.tsx"
import { choice, countParam, param, to } from "../router.ts"
import { useRead } from "../use-read.ts"
import { NoSessions, TranscriptFilters, transcriptFilters, Unreadable } from "./filters.tsx"
import { Hits } from "./hits.tsx"
import { titleOf, whereOf } from "./naming.ts"

const SessionRow = ({ session }: { readonly session: Output<"explorer sessions">["sessions"][number] }) => {
  const whole = spentText(session)
  const inPeriod = session.in_period ? spentText(session.in_period) : whole === "unknown" ? whole : "$0.00"
  return (
    <tr>
      <td class="main">
        <a data-row class="covers clip" href={to("session", { id: session.session_id })}>
          {titleOf(session)}
        </a>
        <span class="quiet small clip">{[whereOf(session), session.model].filter(Boolean).join(" · ")}</span>
      </td>
      <td class="wide">
        <Badge>{session.agent}</Badge>
      </td>
      <td class="wide number">{grouped(session.steps)}</td>
      <td class="number">
        <span>{inPeriod}</span>
        {inPeriod !== whole && <span class="quiet small clip">of {whole}</span>}
      </td>
      <td class="number quiet small">
        <When at={session.ended_at} />
      </td>
    </tr>
  )
}

const Sessions = () => {
  const { input, options } = transcriptFilters()
  const order = { sort: choice("sort", ["recent", "cost"]), limit: countParam("limit") ?? 50 }
  return (
    <Loaded from={useRead("explorer sessions", { ...input, ...order }, options)}>
      {({ sessions, total, spent }) =>
        total === 0 ? (
          <NoSessions />
        ) : (
          <>
            <table>
              <thead>
                <tr>
                  <th>
                    {counted(total, "session")} · {spentText(spent)}
                  </th>
                  <th class="wide">Agent</th>
                  <th class="wide number">Steps</th>
                  <th class="number">{(input.since ?? input.until) ? "In period" : "Cost"}</th>
                  <th class="number">Last step</th>
                </tr>
              </thead>
              <tbody>
                {sessions.map((session) => (
                  <SessionRow key={session.session_id} session={session} />
                ))}
              </tbody>
            </table>
            <More shown={sessions.length} total={total} />
          </>
        )
      }
    </Loaded>
  )
}

export const SessionsView = () => {
  const text = param("q")
  return (
    <Page title="Sessions" tools={<TranscriptFilters />}>
      <Unreadable />
      <div class="row toolbar">
        <Search label="Search titles, messages and output" />
        {!text && (
          <Select
            name="sort"
            label="Order"
            options={[
              ["recent", "Newest first"],
              ["cost", "Costliest first"],
            ]}
          />
        )}
      </div>
      <div class="card flush">{text ? <Hits text={text} /> : <Sessions />}</div>
    </Page>
  )
}
