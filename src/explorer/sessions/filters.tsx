// Which transcripts a view is about. The one period, project and agent go with the reader from view to view.
import { command } from "../../contract/mod.ts"
import { counted, DAY_MS } from "../../platform/mod.ts"
import { dayText, localDate } from "../format.ts"
import { useLive } from "../live.ts"
import { Command } from "../parts/command.tsx"
import { Segments, Select } from "../parts/controls.tsx"
import { Empty } from "../parts/states.tsx"
import { choice, FILTERS, type Params, param, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"

/** The filters as an operation takes them. */
export const transcriptFilters = () => {
  const days = Number(choice("days", ["0", "7", "30", "90"]))
  // By the calendar, since a day with a change of the clocks is not 24 hours long.
  const first = new Date(Date.parse(localDate(Date.now())) - (days - 1) * DAY_MS).toISOString().slice(0, 10)
  return {
    input: { since: param("from") ?? (days > 0 ? first : undefined), until: param("until"), agent: param("agent") },
    options: { everywhere: param("scope") !== "project" || param("project") === undefined },
  }
}

/** The filters for one bar of a chart. A week or a month may reach past the period on show, and its bar does not. */
export const narrowedTo = (bar: { readonly from: string; readonly until: string } | undefined): Params => {
  const { since, until } = transcriptFilters().input
  return {
    days: undefined,
    from: bar && (since && since > bar.from ? since : bar.from),
    until: bar && (until && until < bar.until ? until : bar.until),
  }
}

/** The dates that were picked from a chart, if any were. */
export const datesText = (): string | undefined => {
  const [from, until] = [param("from"), param("until")]
  if (from === until) return from && dayText(from)
  return `${from ? dayText(from) : "The start"} to ${until ? dayText(until) : "now"}`
}

export const TranscriptFilters = () => {
  const [project, dates] = [param("project"), datesText()]
  const used = useRead("explorer agents", {}, { everywhere: true }).data?.agents ?? []
  const agents = [...new Set([...used, param("agent") ?? []].flat())]
  return (
    <>
      {project !== undefined && (
        <Select
          name="scope"
          label="Whose sessions"
          options={[
            ["all", "All projects"],
            ["project", `Only ${project}`],
          ]}
        />
      )}
      {(agents.length > 1 || param("agent")) && (
        <Select
          name="agent"
          label="Agent"
          options={[["", "All agents"], ...agents.map((name) => [name, name] as const)]}
        />
      )}
      {dates ? (
        <a
          class="chip"
          href={withParams({ from: undefined, until: undefined, by: undefined })}
          aria-label={`Stop showing only ${dates}`}
        >
          {dates} ×
        </a>
      ) : (
        <Segments
          name="days"
          label="Period"
          options={[
            ["0", "All time"],
            ["90", "90 days"],
            ["30", "30 days"],
            ["7", "7 days"],
          ]}
        />
      )}
    </>
  )
}

export const Unreadable = () => {
  const count = useLive(({ news }) => news?.unreadable ?? 0)
  return count === 0 ? null : (
    <div class="notice row">
      <span class="grow">These figures leave out {counted(count, "file")} that could not be read.</span>
      <Command line={command`trace status`} />
    </div>
  )
}

export const ClearFilters = () => (
  <a href={withParams(Object.fromEntries(FILTERS.map((name) => [name, undefined])))}>Clear the filters</a>
)

export const NoSessions = () =>
  FILTERS.some(param) ? (
    <Empty title="No session matches these filters">
      <ClearFilters />
    </Empty>
  ) : (
    <Empty title="No sessions yet" command={command`trace status`}>
      Orlop reads what your coding agents write. This command says where it looked.
    </Empty>
  )
