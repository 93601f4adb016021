import { folderName, type SessionSummary, shortId } from "../../trace/mod.ts"

export const titleOf = ({ title, session_id }: Pick<SessionSummary, "title" | "session_id">): string =>
  title ?? `Session ${shortId(session_id)}`

export const whereOf = ({ cwd, git_branch }: Pick<SessionSummary, "cwd" | "git_branch">): string =>
  [folderName(cwd), git_branch].filter(Boolean).join(" · ")
