import { Page } from "../parts/layout.tsx"
import { Loaded } from "../parts/states.tsx"
import { choice, param } from "../router.ts"
import { NoSessions, TranscriptFilters, transcriptFilters, Unreadable } from "../sessions/filters.tsx"
import { useRead } from "../use-read.ts"
import { Failures } from "./failures.tsx"
import { AcceptedLessons, NoProjectLessons, WaitingLessons } from "./lessons.tsx"
import { Headlines, Spend } from "./spend.tsx"

export const OverviewView = () => {
  const { input, options } = transcriptFilters()
  const split = choice("split", ["model", "agent", "project"])
  const usage = useRead("trace usage", { ...input, by: "day", split }, options)
  const listed = useRead("explorer sessions", { ...input, sort: "recent", limit: 1 }, options)
  const sessions = listed.data?.total
  return (
    <Page title="Overview" tools={<TranscriptFilters />}>
      <Unreadable />
      <Loaded from={{ ...usage, isLoading: usage.isLoading || listed.isLoading }}>
        {(report) =>
          report.rows.length === 0 && !sessions ? (
            <div class="card">
              <NoSessions />
            </div>
          ) : (
            <>
              <Headlines report={report} sessions={sessions} />
              <Spend report={report} />
            </>
          )
        }
      </Loaded>
      <div class="halves">
        <Failures />
        <div class="stack">
          {param("project") ? (
            <>
              <WaitingLessons />
              <AcceptedLessons />
            </>
          ) : (
            <NoProjectLessons />
          )}
        </div>
      </div>
    </Page>
  )
}
