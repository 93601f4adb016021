// What is going on: this machine's sessions, whoever waits for the reader first, and the project's latest run.
import { command } from "../../contract/mod.ts"
import { compact, counted } from "../../platform/mod.ts"
import { placeName, shortId } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { durationText, sentence, spentText } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { More } from "../parts/controls.tsx"
import { Badge, Card, Page, When } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, to } from "../router.ts"
import { titleOf } from "../sessions/naming.ts"
import { useRead } from "../use-read.ts"
import { useActivity } from "./activity.ts"
import { Progress, type Run, RunState, standingOf } from "./progress.tsx"
import { TaskSummary } from "./run.tsx"

type Session = Output<"explorer ps">["sessions"][number]

const TONES = { waiting: "warn", stuck: "bad", working: "good", ended: "plain" } as const
const DOUBT = "By its transcript alone: its process is not known, so it may have been closed"
const MOST_RUN_TASKS = 5

const Row = ({ session }: { readonly session: Session }) => {
  const { session_id, state, is_certain, reason, idle_seconds, context_tokens, agent, task } = session
  const where = placeName(session)
  const spent = spentText(session)
  return (
    <li>
      <div class="row unwrapped">
        <a data-row class="covers clip" href={to("session", { id: session_id, follow: 1 })}>
          {titleOf(session)}
        </a>
        {spent === "unknown" ? (
          <span class="end quiet small tally">cost unknown</span>
        ) : (
          <b class="end tally">{spent}</b>
        )}
      </div>
      <div class="row small quiet">
        <span title={is_certain ? undefined : DOUBT}>
          <Badge tone={TONES[state]}>{is_certain ? state : `${state}?`}</Badge>
        </span>
        <span class="reason">
          {sentence(reason)}
          {idle_seconds >= 60 && `, ${durationText(idle_seconds * 1000)} ago`}
        </span>
        <span class="end">
          {[where, task, agent, context_tokens !== null && `${compact(context_tokens)} in context`]
            .filter(Boolean)
            .join(" · ")}
        </span>
      </div>
    </li>
  )
}

const Group = ({
  title,
  sessions,
  limit = sessions.length,
}: {
  title: string
  sessions: ReadonlyArray<Session>
  limit?: number
}) =>
  sessions[0] ? (
    <Card
      title={title}
      count={sessions.length}
      tools={
        sessions[0].state === "ended" && <Command line={command`trace resume ${shortId(sessions[0].session_id)}`} />
      }
    >
      <ul class="rows">
        {sessions.slice(0, limit).map((session) => (
          <Row key={session.session_id} session={session} />
        ))}
      </ul>
      <More shown={limit} total={sessions.length} />
    </Card>
  ) : null

const LatestRun = ({ run }: { readonly run: Run }) => {
  const urlOf = (unfolded?: string) => to("run", { id: run.id ?? undefined, unfolded })
  const isUnderWay = (task: Run["tasks"][number]) => Number(standingOf(task)[1] === "busy")
  const tools = (
    <>
      <span class="quiet small">
        <When at={run.ended_at ?? run.started_at} />
      </span>
      <RunState run={run} />
      <a class="small" href={urlOf()}>
        Report
      </a>
    </>
  )
  return (
    <Card title={run.id ?? "Run"} tools={tools}>
      <Progress run={run} />
      <ul class="rows">
        {run.tasks
          .toSorted((a, b) => isUnderWay(b) - isUnderWay(a))
          .slice(0, MOST_RUN_TASKS)
          .map((task) => (
            <li key={task.id}>
              <div class="row unwrapped">
                <a data-row class="covers clip grow" href={urlOf(task.id)}>
                  {task.title || task.id}
                </a>
                <TaskSummary task={task} />
              </div>
            </li>
          ))}
      </ul>
    </Card>
  )
}

const Approvals = () => {
  const proposals = useRead("engine status", {}, { everywhere: true }).data?.autonomy.proposals ?? []
  const count = proposals.filter(({ state }) => state === "pending_approval").length
  return count === 0 ? null : (
    <p class="notice">
      The engine waits for your approval of <a href={to("engine")}>{counted(count, "proposal")}</a>.
    </p>
  )
}

export const NowView = () => {
  const { ps, run: latest } = useActivity()
  const run = latest.data?.run
  const having = (...states: ReadonlyArray<Session["state"]>) =>
    ps.data?.sessions.filter(({ state }) => states.includes(state)) ?? []
  const isRunning = run?.stopped === null
  return (
    <Page title="Now">
      <Approvals />
      <Loaded from={{ ...ps, isLoading: ps.isLoading || latest.isLoading }}>
        {() => (
          <>
            <Group title="Waiting for you" sessions={having("waiting", "stuck")} />
            {isRunning && <LatestRun run={run} />}
            <Group title="Working" sessions={having("working")} />
            {!isRunning && having("waiting", "stuck", "working").length === 0 && (
              <div class="card">
                <Empty title="Nothing is running" command={command`run --agent claude --max-usd 20`}>
                  An agent appears here as soon as it starts, and so does a run, which has agents work through your
                  tasks.
                </Empty>
              </div>
            )}
            {run && !isRunning && <LatestRun run={run} />}
            <Group title="Ended in the last hour" sessions={having("ended")} limit={countParam("limit") ?? 5} />
          </>
        )}
      </Loaded>
    </Page>
  )
}
