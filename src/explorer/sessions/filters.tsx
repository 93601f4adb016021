// Which transcripts the overview and the list of sessions are about.
import { useContext } from "preact/hooks"
import { DAY_MS } from "../../platform/mod.ts"
import { localDate } from "../format.ts"
import { Segments, Select } from "../parts/controls.tsx"
import { choice, type Params, param } from "../router.ts"
import { CurrentProject } from "../use-read.ts"

/** The filters as an operation takes them. */
export const transcriptFilters = () => {
  const days = Number(choice("days", ["0", "7", "30", "90"]))
  const since = param("from") ?? (days > 0 ? localDate(Date.now() - (days - 1) * DAY_MS) : undefined)
  return {
    input: { since, until: param("until"), agent: param("agent") },
    options: { everywhere: param("scope") !== "project" },
  }
}

/** The filters as a link to the other view takes them. */
export const filterParams = (): Params => ({ days: param("days"), scope: param("scope"), agent: param("agent") })

export const isFiltered = (): boolean => ["days", "scope", "agent", "from", "until"].some(param)

export const TranscriptFilters = () => {
  const project = useContext(CurrentProject)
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
      <Segments
        name="days"
        label="Period"
        resets={{ from: undefined, until: undefined }}
        options={[
          ["0", "All time"],
          ["90", "90 days"],
          ["30", "30 days"],
          ["7", "7 days"],
        ]}
      />
    </>
  )
}
