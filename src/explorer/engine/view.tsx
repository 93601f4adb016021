import { command } from "../../contract/mod.ts"
import { dispatches, type Goal, MODE_MEANS } from "../../engine/mod.ts"
import { grouped } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { sentence } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card, Page, Stat, type Tone } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Worded } from "../parts/text.tsx"
import { Timeline } from "../parts/timeline.tsx"
import { countParam, param } from "../router.ts"
import { useRead } from "../use-read.ts"
import { Pending, type ProjectOf, trailOf, useProjectOf } from "./proposals.tsx"

type Status = Output<"engine status">

const GOAL_TONES: Readonly<Record<Goal["state"], Tone>> = {
  active: "busy",
  monitoring: "good",
  uncertain: "warn",
  waiting: "warn",
  degraded: "bad",
  completed: "good",
  abandoned: "plain",
}

const MOST_GOALS = 30

const Goals = ({ live }: { readonly live: ReadonlyArray<Goal> }) => (
  <Card title="Goals" count={live.length}>
    <Loaded from={useRead("engine goals list", {}, { everywhere: true })}>
      {({ goals }) => {
        const ended = goals.filter(({ id }) => !live.some((each) => each.id === id)).toReversed()
        return goals.length === 0 ? (
          <Empty title="The engine has no goal yet" command={command`engine setup --workspace`}>
            It can keep the workspace in order, within limits that you set.
          </Empty>
        ) : (
          <ul class="rows">
            {[...live, ...ended.slice(0, MOST_GOALS)].map(({ id, intent, state, reason }) => (
              <li key={id}>
                <div class="row unwrapped">
                  <a data-row class="covers grow" href={trailOf(id)}>
                    {intent}
                  </a>
                  <Badge tone={GOAL_TONES[state]}>{state}</Badge>
                </div>
                <p class="small quiet clamp">{reason}</p>
              </li>
            ))}
          </ul>
        )
      }}
    </Loaded>
  </Card>
)

const Trail = ({ projectOf }: { readonly projectOf: ProjectOf }) => {
  const [id, limit] = [param("about"), countParam("limit") ?? 30]
  return (
    <Card
      title="Audit trail"
      tools={
        id && (
          <a class="chip" href={trailOf(undefined)}>
            {id} ×
          </a>
        )
      }
    >
      <Loaded from={useRead("engine log", { id, limit }, { everywhere: true })}>
        {({ events }) =>
          events.length === 0 ? (
            <Empty title="Nothing is recorded">Every grant, proposal, decision, receipt and effect is kept here.</Empty>
          ) : (
            <Timeline
              limit={limit}
              moments={events.map(({ id: key, created_at: at, subject, message, data }) => ({
                key,
                at,
                heading: (
                  <>
                    <a href={trailOf(subject)}>{subject}</a>
                    {projectOf(data.request) && <Badge>{projectOf(data.request)}</Badge>}
                  </>
                ),
                body: (
                  <p>
                    <Worded text={message} />
                  </p>
                ),
              }))}
            />
          )
        }
      </Loaded>
    </Card>
  )
}

/** What stands between the engine and its work, each with the command that clears it. */
const obstaclesIn = ({
  lease,
  goals,
  autonomy: { mode, enrollments, attempts },
  plugin_failures,
  routine_candidates,
}: Status) => {
  const hasWork = goals.length > 0 || enrollments.some(({ state }) => state === "enabled")
  return [
    ...(hasWork && !lease ? [["The engine is not running.", command`engine run`]] : []),
    ...(hasWork && !dispatches(mode)
      ? [[`In ${mode} mode nothing is dispatched.`, command`engine autonomy mode supervised`]]
      : []),
    ...plugin_failures.map(({ plugin, reason }) => [
      `The plugin ${plugin} fails: ${reason}`,
      command`engine plugins list`,
    ]),
    ...attempts
      .filter(({ state }) => state === "recovery_required")
      .map(({ id, summary }) => [`Outcome unknown: ${summary}`, command`engine autonomy attempts close ${id}`]),
    ...routine_candidates
      .filter(({ state }) => state === "ready_for_approval")
      .map(({ id, goal }) => [`A routine proved itself: ${goal.intent}`, command`engine routines approve ${id}`]),
  ]
}

export const EngineView = () => {
  // An engine that dies writes nothing, and its lease runs out.
  const reading = useRead(
    "engine status",
    {},
    { everywhere: true, againAfter: ({ lease }) => (lease ? 5000 : undefined) },
  )
  const projectOf = useProjectOf()
  return (
    <Page title="Engine">
      <Loaded from={{ ...reading, isLoading: reading.isLoading || !projectOf }}>
        {(status) => {
          if (!projectOf) return null
          const { lease, goals, autonomy } = status
          const pending = autonomy.proposals.filter(({ state }) => state === "pending_approval")
          return (
            <>
              <dl class="stats">
                <Stat
                  label="Engine"
                  value={lease ? "Running" : "Stopped"}
                  note={lease ? `started by ${lease.owner}` : undefined}
                />
                <Stat label="Mode" value={sentence(autonomy.mode)} note={MODE_MEANS[autonomy.mode]} />
                <Stat
                  label="Live goals"
                  value={grouped(goals.length)}
                  note={
                    goals.length > 0 ? `${goals.filter(({ state }) => state === "monitoring").length} met` : undefined
                  }
                />
                <Stat label="Waiting for you" value={grouped(pending.length)} note="in all projects" />
              </dl>
              {obstaclesIn(status).map(([text, line = ""]) => (
                <div key={text} class="notice row">
                  <span class="grow">{text}</span>
                  <Command line={line} />
                </div>
              ))}
              <div class="halves">
                <div class="stack">
                  <Pending proposals={pending} projectOf={projectOf} />
                  <Goals live={goals} />
                </div>
                <Trail projectOf={projectOf} />
              </div>
            </>
          )
        }}
      </Loaded>
    </Page>
  )
}
