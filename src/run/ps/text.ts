import { command } from "../../contract/mod.ts"
import { costLegend, costText } from "../../model/mod.ts"
import { columns, compact, counted, oneLine, type Style, truncate } from "../../platform/mod.ts"
import { placeName, shortId } from "../../trace/mod.ts"
import type { Session } from "./session.ts"

const ENDED_SHOWN = 5

/** In a narrower terminal, the reason that a session needs you gets a line of its own. */
const WIDE = 110

/** OpenCode's long ids differ most at the end, by which they can be found too. */
const idOf = ({ session_id }: Session): string =>
  session_id.startsWith("ses_") ? session_id.slice(-8) : shortId(session_id)

const idleText = (seconds: number): string => {
  if (seconds < 60) return `${seconds}s`
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`
}

const cellsOf = (each: Session, style: Style): ReadonlyArray<string> => {
  const paint = { waiting: style.yellow, stuck: style.red, working: style.green, ended: style.dim }[each.state]
  return [
    ...[idOf(each), each.agent.replace(/-(?:code|cli)$/, ""), placeName(each), each.task ?? ""],
    paint(`${each.state}${each.is_certain ? "" : "?"}`),
    ...[idleText(each.idle_seconds), each.context_tokens === null ? "" : compact(each.context_tokens), costText(each)],
  ]
}

const HEADER = ["session", "agent", "repository", "task", "state", "idle", "context", "cost"]
const right = [5, 6, 7]

const tableOf = (sessions: ReadonlyArray<Session>, style: Style): ReadonlyArray<string> => {
  if (style.width >= WIDE) {
    const rows = sessions.map((each) => [...cellsOf(each, style), each.reason])
    return columns(style, rows, { header: [...HEADER, "why"], right })
  }
  const lines = columns(
    style,
    sessions.map((each) => cellsOf(each, style)),
    { header: HEADER, right },
  )
  return lines.flatMap((line, at) => {
    const each = sessions[at - 1]
    const needsYou = each?.state === "waiting" || each?.state === "stuck"
    return needsYou ? [line, style.dim(truncate(`  ${oneLine(each.reason)}`, style.width))] : [line]
  })
}

export const psLines = (sessions: ReadonlyArray<Session>, style: Style): ReadonlyArray<string | false> => {
  const [first] = sessions
  if (!first) return ["No session is live, and none ended in the last hour.", style.next(command`trace list`)]
  const shown = sessions.slice(0, sessions.filter(({ state }) => state !== "ended").length + ENDED_SHOWN)
  return [
    ...tableOf(shown, style),
    ...costLegend(shown, style),
    shown.some(({ is_certain }) => !is_certain) &&
      style.dim("? by its transcript alone: its process is not known, so it may have been closed."),
    shown.length < sessions.length &&
      style.dim(`${counted(sessions.length - shown.length, "more session")} ended in the last hour.`),
    style.next(first.state === "ended" ? command`trace resume ${idOf(first)}` : command`trace show ${idOf(first)}`),
  ]
}
