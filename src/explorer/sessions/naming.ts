import { placeName, type SessionSummary, shortId } from "../../trace/mod.ts"

export const titleOf = ({ title, session_id }: Pick<SessionSummary, "title" | "session_id">): string =>
  title ?? `Session ${shortId(session_id)}`

export const whereOf = (session: Pick<SessionSummary, "repository" | "cwd" | "git_branch">): string =>
  [placeName(session), session.git_branch].filter(Boolean).join(" · ")
