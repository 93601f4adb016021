import { command } from "../../contract/mod.ts"
import { dispatches, type Goal, MODE_MEANS, type Proposal } from "../../engine/mod.ts"
import { grouped } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { plainText, sentence, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card, Facts, Page, Stat, type Tone, When } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Timeline } from "../parts/timeline.tsx"
import { countParam, param, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"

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

const trailOf = (about: string | undefined) => withParams({ about, limit: undefined })

const Pending = ({ proposals }: { readonly proposals: ReadonlyArray<Proposal> }) => (
  <Card title="Waiting for your approval" count={proposals.length}>
    {proposals.length === 0 && (
      <Empty title="Nothing needs your approval">
        A proposal waits here when the mode or its risk calls for a person.
      </Empty>
    )}
    <ul class="rows">
      {proposals.map(({ id, summary, risk, goal_id, request, created_at }) => (
        <li key={id}>
          <div class="row">
            <a data-row class="grow title" href={trailOf(id)}>
              {summary}
            </a>
            <Badge tone={risk === "low" ? "plain" : "warn"}>{words(risk)} risk</Badge>
            <span class="quiet small">
              <When at={created_at} />
            </span>
          </div>
          <Facts
            of={[
              [
                "goal",
                <a key="goal" href={trailOf(goal_id)}>
                  {goal_id}
                </a>,
              ],
              ...Object.entries(request?.parameters ?? {}).map(
                ([name, value]) => [words(name), plainText(value)] as const,
              ),
            ]}
          />
          <div class="row tight">
            <Command line={command`engine autonomy proposals approve ${id}`} />
            <Command line={command`engine autonomy proposals reject ${id}`} />
          </div>
        </li>
      ))}
    </ul>
  </Card>
)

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

const Trail = () => {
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
              moments={events.map(({ id: key, created_at: at, subject, message }) => ({
                key,
                at,
                heading: <a href={trailOf(subject)}>{subject}</a>,
                body: <p>{message}</p>,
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

export const EngineView = () => (
  <Page title="Engine">
    <Loaded from={useRead("engine status", {}, { everywhere: true })}>
      {(status) => {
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
              <Stat label="Waiting for you" value={grouped(pending.length)} />
            </dl>
            {obstaclesIn(status).map(([text, line = ""]) => (
              <div key={text} class="notice row">
                <span class="grow">{text}</span>
                <Command line={line} />
              </div>
            ))}
            <div class="halves">
              <div class="stack">
                <Pending proposals={pending} />
                <Goals live={goals} />
              </div>
              <Trail />
            </div>
          </>
        )
      }}
    </Loaded>
  </Page>
)
