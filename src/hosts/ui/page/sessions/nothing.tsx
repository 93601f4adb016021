import { command } from "../../../../contract/mod.ts"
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
    <Empty title="No sessions yet" command={command`trace materialize`}>
      The daemon reads what Claude Code, Codex, Gemini CLI and OpenCode write, and a first read may still be under way.
      This command waits for it, and says where it looked.
    </Empty>
  )
