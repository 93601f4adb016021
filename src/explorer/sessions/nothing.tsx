import { command } from "../../contract/mod.ts"
import { Empty } from "../parts/states.tsx"
import { withParams } from "../router.ts"
import { isFiltered } from "./filters.tsx"

export const NoSessions = () =>
  isFiltered() ? (
    <Empty title="No session matches these filters">
      <a href={withParams({ days: undefined, scope: undefined, agent: undefined, from: undefined, until: undefined })}>
        Clear the filters
      </a>
    </Empty>
  ) : (
    <Empty title="No sessions yet" command={command`trace status`}>
      Orlop reads what Claude Code, Codex, Gemini CLI and OpenCode write. This command says where it looked.
    </Empty>
  )
