import { timezone } from "../format.ts"
import { Page } from "../parts/layout.tsx"
import { Loaded } from "../parts/states.tsx"
import { choice } from "../router.ts"
import { NoSessions, TranscriptFilters, transcriptFilters } from "../sessions/filters.tsx"
import { useRead } from "../use-read.ts"
import { Failures } from "./failures.tsx"
import { AcceptedLessons, WaitingLessons } from "./lessons.tsx"
import { Headlines, Spend } from "./spend.tsx"

export const OverviewView = () => {
  const { input, options } = transcriptFilters()
  const split = choice("split", ["model", "agent", "project"])
  const usage = useRead("trace usage", { ...input, by: "day", split, timezone }, options)
  const sessions = useRead("trace list", { ...input, limit: 1 }, options).data?.total
  return (
    <Page title="Overview" tools={<TranscriptFilters />}>
      <Loaded from={usage}>
        {(report) =>
          report.rows.length === 0 ? (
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
          <WaitingLessons />
          <AcceptedLessons />
        </div>
      </div>
    </Page>
  )
}
