import { counted, groupBy } from "../../platform/mod.ts"
import { describeEvent, nextStep, type TaskRow } from "../../task/mod.ts"
import { shortId } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { minuteText, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Icon } from "../parts/icon.tsx"
import { Card, Facts, Page } from "../parts/layout.tsx"
import { Loaded } from "../parts/states.tsx"
import { LongText } from "../parts/text.tsx"
import { Timeline } from "../parts/timeline.tsx"
import { countParam, param, to } from "../router.ts"
import { BY_THE_MINUTE, useRead } from "../use-read.ts"
import { Cost } from "./cost.tsx"
import { EvidenceRows } from "./evidence.tsx"
import { Priority, Status, TaskLink, TaskRows, useTasks } from "./shared.tsx"

type Task = Output<"task show">

const MOST_RELATED = 12

/** What became of a criterion's command, by the last time that it ran. */
const checkOf = (index: number, verify: string, evidence: Task["evidence"]): string => {
  const last = evidence.findLast(
    ({ kind, criterion, ref }) => kind === "verify" && criterion === index && ref === verify,
  )
  return last === undefined ? "Not yet checked by" : last.exit_code === 0 ? "Verified by" : "Last failed"
}

const Criteria = ({ criteria, evidence }: Pick<Task, "criteria" | "evidence">) => (
  <Card
    title="Acceptance criteria"
    tools={
      <span class="quiet small">
        {criteria.filter(({ checked }) => checked).length} of {criteria.length} met
      </span>
    }
  >
    <ul class="bare criteria">
      {criteria.map(({ index, text, checked, verify }) => (
        <li key={index}>
          <span class={checked ? "tick met" : "tick"} role="img" aria-label={checked ? "Met" : "Not met"}>
            {checked && <Icon name="check" />}
          </span>
          <div>
            <div class="prose">{text}</div>
            {verify && (
              <p class="quiet small">
                {checkOf(index, verify, evidence)} <code>{verify}</code>
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  </Card>
)

const momentOf = (event: Output<"task log">["events"][number]) => ({
  key: event.seq,
  at: event.at,
  heading: (
    <>
      <span>
        <b>{event.actor}</b> {words(event.type)}
      </span>
      {event.session && <a href={to("session", { id: event.session })}>session {shortId(event.session)}</a>}
    </>
  ),
  body: (
    <LongText
      text={event.type === "noted" ? (event.data.text ?? "") : describeEvent(event).replaceAll(" -> ", " → ")}
      lines={8}
    />
  ),
})

const History = ({ id }: Pick<Task, "id">) => {
  const limit = countParam("limit") ?? 40
  return (
    <Card title="History">
      <Loaded from={useRead("task log", { id, limit })}>
        {({ events }) => <Timeline limit={limit} moments={events.map(momentOf)} />}
      </Loaded>
    </Card>
  )
}

const Related = ({
  title,
  tasks,
  all,
}: {
  readonly title: string
  readonly tasks: ReadonlyArray<TaskRow>
  readonly all: string
}) =>
  tasks.length === 0 ? null : (
    <Card title={title} count={tasks.length}>
      <TaskRows tasks={tasks.slice(0, MOST_RELATED)} />
      {tasks.length > MOST_RELATED && <a href={all}>See all {counted(tasks.length, "task")}</a>}
    </Card>
  )

const About = ({ task }: { readonly task: Task }) => {
  const targets = task.links.map(({ target }) => target)
  const known = useTasks([task.parent ?? [], task.after, task.blocked_by, task.superseded_by ?? [], targets].flat())
  const taskLinks = (ids: ReadonlyArray<string | null>) =>
    ids.flatMap((id) => (id === null ? [] : <TaskLink key={id} id={id} task={known.get(id)} />))
  const isLinked = task.parent !== null || [task.after, task.children, task.dependents].some(({ length }) => length > 0)
  return (
    <Card
      title="Details"
      tools={
        isLinked && (
          <a class="small" href={to("tasks/graph", { id: task.id })}>
            Dependency graph
          </a>
        )
      }
    >
      <Facts
        of={[
          ["Type", task.type],
          [
            "Held by",
            task.claim &&
              `${task.claim.actor}, ${task.stale ? "expired" : "until"} ${minuteText(task.claim.expires_at)}`,
          ],
          ["Assignee", task.assignee],
          ["Reviewer", task.review?.reviewer],
          [
            "Labels",
            task.labels.map((label) => (
              <a key={label} href={to("tasks/list", { label })}>
                {label}
              </a>
            )),
          ],
          ["Needs", task.needs.join(", ")],
          ["Part of", taskLinks([task.parent])],
          ["Waits for", taskLinks(task.blocked_by)],
          ["After", taskLinks(task.after.filter((id) => !task.blocked_by.includes(id)))],
          ["Replaced by", taskLinks([task.superseded_by])],
          ...Array.from(
            groupBy(task.links, ({ type }) => type),
            ([type, own]) => [words(type), taskLinks(own.map(({ target }) => target))] as const,
          ),
          [
            "Deferred",
            task.defer_until &&
              (task.defer_until.startsWith("9999") ? "indefinitely" : `until ${minuteText(task.defer_until)}`),
          ],
          ["Branch", task.branch],
          ["Issue", task.binding],
          ["Created", minuteText(task.created_at)],
          ["Closed", task.closed_at && minuteText(task.closed_at)],
        ]}
      />
      {(task.ready || task.stale || task.status === "in_review") && <Command line={nextStep(task, undefined)} />}
    </Card>
  )
}

const Detail = ({ task }: { readonly task: Task }) => (
  <div class="split aside-first">
    <aside class="stack">
      <About task={task} />
      {task.started_at !== null && <Cost id={task.id} />}
      <Related title="Parts" tasks={task.children} all={to("tasks/list", { parent: task.id })} />
      <Related title="Comes before" tasks={task.dependents} all={to("tasks/graph", { id: task.id })} />
    </aside>
    <div class="stack">
      {task.untrusted && <p class="notice">Some of this text came from an issue, which anyone may have written.</p>}
      <Card title="Description">
        {task.body.trim() ? <LongText text={task.body} lines={30} /> : <p class="quiet">There is none.</p>}
      </Card>
      {task.criteria.length > 0 && <Criteria {...task} />}
      {task.evidence.length > 0 && (
        <Card title="Evidence" count={task.evidence.length}>
          <EvidenceRows evidence={task.evidence} />
        </Card>
      )}
      <History id={task.id} />
    </div>
  </div>
)

export const TaskView = () => {
  const id = param("id") ?? ""
  const shown = useRead("task show", { id }, BY_THE_MINUTE)
  const task = shown.data
  return (
    <Page
      title={task?.title ?? id}
      under={["Tasks", "tasks", "tasks/list", "tasks/graph"]}
      tools={
        task && (
          <>
            <code class="quiet">{task.id}</code>
            <Priority of={task.priority} />
            <Status task={{ ...task, expires_at: task.claim?.expires_at }} />
          </>
        )
      }
    >
      <Loaded from={shown}>{(data) => <Detail task={data} />}</Loaded>
    </Page>
  )
}
