import { shortId } from "../../trace/mod.ts"
import { to } from "../router.ts"

/** Where something came from. A transcript step or a task is a link; anything else is text. */
export const Source = ({ reference }: { readonly reference: string }) => {
  const [, session, at] = /^session:([^#]+)(?:#(.+))?$/.exec(reference) ?? []
  const [, task] = /^task:(.+)$/.exec(reference) ?? []
  if (session)
    return (
      <a href={to("session", { id: session, at })}>
        {at ? "A step of session" : "Session"} {shortId(session)}
      </a>
    )
  return task ? <a href={to("task", { id: task })}>Task {task}</a> : <code>{reference}</code>
}

export const Sources = ({ references }: { readonly references: ReadonlyArray<string> }) => (
  <ul class="bare">
    {references.map((reference) => (
      <li key={reference}>
        <Source reference={reference} />
      </li>
    ))}
  </ul>
)
