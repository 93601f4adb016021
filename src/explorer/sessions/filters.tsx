// Which transcripts the overview and the list of sessions are about.
import { useContext } from "preact/hooks"
import { command } from "../../contract/mod.ts"
import { DAY_MS } from "../../platform/mod.ts"
import { localDate } from "../format.ts"
import { Segments, Select } from "../parts/controls.tsx"
import { Empty } from "../parts/states.tsx"
import { choice, type Params, param, withParams } from "../router.ts"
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

const FILTERS = ["days", "scope", "agent", "from", "until"]

export const NoSessions = () =>
  FILTERS.some(param) ? (
    <Empty title="No session matches these filters">
      <a href={withParams(Object.fromEntries(FILTERS.map((name) => [name, undefined])))}>Clear the filters</a>
    </Empty>
  ) : (
    <Empty title="No sessions yet" command={command`trace status`}>
      Orlop reads what Claude Code, Codex, Gemini CLI and OpenCode write. This command says where it looked.
    </Empty>
  )
