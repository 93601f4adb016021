// A run against its caps.
import { command } from "../../contract/mod.ts"
import { standingText } from "../../loop/mod.ts"
import { compact, dollars, groupBy } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Bar, type Tone } from "../parts/layout.tsx"
import { Legend } from "../parts/network.tsx"

export type Run = NonNullable<Output<"explorer run">["run"]>
export type RunTask = Run["tasks"][number]

const TONES = { verified: "good", unverified: "warn", failed: "bad", stopped: "warn", not_started: "plain" } as const

export const standingOf = (task: RunTask): readonly [name: string, tone: Tone] => {
  const name = standingText(task)
  return [name, task.outcome ? TONES[task.outcome] : name === "under way" ? "busy" : "plain"]
}

const colourOf = (tone: Tone): string => (tone === "plain" ? "wire" : tone)

export const RunState = ({ run: { stopped, unattended } }: { readonly run: Run }) =>
  stopped === null ? (
    <Badge tone={unattended ? "bad" : "busy"}>{unattended ? "unattended" : "under way"}</Badge>
  ) : (
    <Badge tone={stopped === "finished" ? "good" : "warn"}>
      {stopped === "finished" ? stopped : `stopped: ${stopped}`}
    </Badge>
  )

const NEAR_THE_CAP = 0.85

const Cap = ({
  label,
  used,
  cap,
  text,
}: {
  label: string
  used: number
  cap: number | null
  text: (amount: number) => string
}) => (
  <div class="gauge">
    <span class="quiet small">{label}</span>
    <span>
      <strong>{text(used)}</strong> {cap !== null && <span class="quiet">of {text(cap)}</span>}
    </span>
    {cap !== null && <Bar share={used / cap} colour={used >= NEAR_THE_CAP * cap ? "series-2" : "accent"} />}
  </div>
)

export const Progress = ({ run }: { readonly run: Run }) => {
  const { tasks, cost_usd, max_usd, tokens, max_tokens, reason, unattended } = run
  const tally = Array.from(
    groupBy(tasks.map(standingOf), ([name]) => name),
    ([name, own]) => [`${own.length} ${name}`, colourOf(own[0]?.[1] ?? "plain")] as const,
  )
  const unseen = tasks.filter((task) => task.cost_usd === null && task.outcome !== null).length
  return (
    <>
      <div class="gauges">
        <div class="gauge">
          <span class="quiet small">Tasks</span>
          <span>
            <strong>{tasks.filter(({ outcome }) => outcome !== null).length}</strong>{" "}
            <span class="quiet">of {tasks.length} ended</span>
          </span>
          <span class="bar parted" aria-hidden="true">
            {tasks.map((task) => (
              <span key={task.id} style={{ background: `var(--${colourOf(standingOf(task)[1])})` }} />
            ))}
          </span>
          <Legend of={tally} />
        </div>
        <Cap
          label={unseen > 0 ? `Spent, and an unknown amount on ${unseen} more` : "Spent"}
          used={cost_usd}
          cap={max_usd}
          text={dollars}
        />
        {max_tokens !== null && <Cap label="Tokens" used={tokens} cap={max_tokens} text={compact} />}
      </div>
      {reason && <p class="notice">It stops, since {reason}.</p>}
      {unattended && (
        <div class="notice row">
          <span class="grow">Its process is gone. Take it up again, or end it.</span>
          <Command line={command`run`} />
          <Command line={command`run stop`} />
        </div>
      )}
    </>
  )
}
