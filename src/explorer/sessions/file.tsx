// One file: the sessions and tasks that changed it, as `orlop why` tells them.
import { command } from "../../contract/mod.ts"
import { counted, groupBy, grouped } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { knownDollars } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { More } from "../parts/controls.tsx"
import { Badge, Card, Facts, Page, When } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, param, to } from "../router.ts"
import { TaskLink, useTasks } from "../tasks/shared.tsx"
import { useRead } from "../use-read.ts"
import { titleOf } from "./naming.ts"

type Answer = Output<"explorer file">
type Author = Answer["sessions"][number]

const MOST_SESSIONS = 1000

const shareOf = ({ evidence, lines }: Author): string =>
  lines === 0 ? "edited it" : `${evidence === "commit" ? "committed" : "wrote"} ${counted(lines, "line")}`

const Session = ({ author }: { readonly author: Author }) => {
  const { session_id, step_id, agent, ts, cost_usd, task } = author
  const said = [
    ["Asked", author.earlier_request ?? author.request],
    ["Said", author.explanation],
  ] as const
  return (
    <li>
      <a data-row class="covers clip" href={to("session", { id: session_id, at: step_id ?? undefined })}>
        {titleOf(author)}
      </a>
      <div class="row small quiet">
        <Badge tone={author.lines > 0 ? "good" : "plain"}>{shareOf(author)}</Badge>
        <span>{[agent, task, `session cost ${knownDollars(cost_usd)}`].filter(Boolean).join(" · ")}</span>
        <span class="end">
          <When at={ts} />
        </span>
      </div>
      <Facts of={said.map(([label, text]) => [label, text && <span class="clamp">{text}</span>])} />
    </li>
  )
}

const Tasks = ({ sessions, project }: Answer) => {
  const byTask = [...groupBy(sessions, ({ task }) => task)].flatMap(([id, own]) => (id === null ? [] : { id, own }))
  const known = useTasks(project ? byTask.map(({ id }) => id) : [], project ?? undefined)
  return (
    <Card title="Tasks" count={byTask.length}>
      {byTask.length === 0 && <p class="quiet small">None of these sessions held a task when it changed the file.</p>}
      <ul class="rows">
        {byTask.map(({ id, own }) => (
          <li key={id}>
            <TaskLink id={id} task={known.get(id)} project={project ?? undefined} />
            <span class="small quiet">{counted(own.length, "session")}</span>
          </li>
        ))}
      </ul>
    </Card>
  )
}

const History = ({ answer }: { readonly answer: Answer }) => {
  const { sessions, more, path, root, kind, lines, unknown_lines } = answer
  const traced = `${grouped(lines - unknown_lines)} of ${grouped(lines)} traced to a session`
  return (
    <div class="split aside-first">
      <aside class="stack">
        <Card title="File">
          <Facts
            of={[
              ["Path", <code key="path">{path}</code>],
              ["In", root && <code key="root">{root}</code>],
              ["Lines", kind === "file" ? traced : "Not traced, since git could not be asked about this file"],
            ]}
          />
          {kind === "file" && <Command line={command`why ${`${root}/${path}`}`} />}
        </Card>
        <Tasks {...answer} />
      </aside>
      <Card title="Sessions that changed it" count={sessions.length + more}>
        {sessions.length === 0 && (
          <Empty title="No session is known to have changed this file">
            A person may have, or its transcript is not here. A path counts from the top of its repository.
          </Empty>
        )}
        <ul class="rows">
          {sessions.map((author) => (
            <Session key={author.session_id} author={author} />
          ))}
        </ul>
        <More shown={sessions.length} total={sessions.length + more} />
      </Card>
    </div>
  )
}

export const FileView = () => {
  const [path, session] = [param("path") ?? "", param("session")]
  const limit = Math.min(MOST_SESSIONS, countParam("limit") ?? 20)
  const answer = useRead(
    "explorer file",
    { path, session, limit },
    { everywhere: Boolean(session) || !param("project") },
  )
  return (
    <Page title={path.split(/[\\/]/).at(-1) || "File"} under={["Back", "sessions", "session", "run"]}>
      <Loaded from={answer}>{(data) => <History answer={data} />}</Loaded>
    </Page>
  )
}
