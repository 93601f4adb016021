import { counted, oneLine, sumOf } from "../../platform/mod.ts"
import { speakerOf, type Turn } from "../../trace/mod.ts"
import { clockText, fineDollars, minuteText } from "../format.ts"
import { Badge } from "../parts/layout.tsx"
import { Fold, LongText } from "../parts/text.tsx"
import { param, withParams } from "../router.ts"
import { Call } from "./call.tsx"

interface StepsProps {
  readonly steps: ReadonlyArray<Turn>
  /** The step that the URL points to. */
  readonly found: number | null
  readonly running: ReadonlyArray<number>
}

const Aside = ({ name, text }: { readonly name: string; readonly text: string }) => (
  <Fold
    class="aside"
    summary={
      <>
        <span>{name}</span>
        <span class="clip">{oneLine(text.slice(0, 300))}</span>
      </>
    }
  >
    {() => <LongText text={text} />}
  </Fold>
)

const Step = ({ turn, found, running }: Omit<StepsProps, "steps"> & { readonly turn: Turn }) => {
  const { step_id, message, reasoning, source, author, ts, cost_usd } = turn
  const voice = source === "agent" ? "agent" : author === "human" && turn.subagent === null ? "user" : "harness"
  const open = step_id === found || param("calls") === "open"
  return (
    <article
      id={`step-${step_id}`}
      class={`step ${voice}${turn.is_abandoned || turn.is_copied_context ? " set-aside" : ""}`}
      aria-current={step_id === found}
      tabIndex={-1}
    >
      <header>
        <b class="clip">{speakerOf(turn)}</b>
        <a href={withParams({ at: step_id, page: undefined })}>#{step_id}</a>
        {ts && (
          <time dateTime={ts} title={minuteText(ts)}>
            {clockText(ts)}
          </time>
        )}
        {cost_usd ? (
          <span class="end" title="This step, and the session so far">
            +{fineDollars(cost_usd)} <b>{fineDollars(running[step_id - 1] ?? 0)}</b>
          </span>
        ) : null}
      </header>
      {reasoning?.trim() && <Aside name="Thinking" text={reasoning} />}
      {message.trim() &&
        (voice === "harness" && step_id !== found ? (
          <Aside name="Message" text={message} />
        ) : (
          <LongText text={message} />
        ))}
      {turn.calls.map((call) => (
        <Call key={call.id} call={call} open={open} />
      ))}
      {turn.observations.map(({ content }, at) => (
        <Aside key={at} name="Result" text={content} />
      ))}
    </article>
  )
}

/** Subagents run side by side, so between two steps of the main thread each one's steps are gathered. */
const gathered = (steps: ReadonlyArray<Turn>): ReadonlyArray<readonly [Turn, ...ReadonlyArray<Turn>]> => {
  const groups: Array<[Turn, ...Array<Turn>]> = []
  const open = new Map<string, Array<Turn>>()
  for (const turn of steps) {
    if (turn.subagent === null) open.clear()
    else if (open.get(turn.subagent)?.push(turn)) continue
    const group: [Turn] = [turn]
    groups.push(group)
    if (turn.subagent !== null) open.set(turn.subagent, group)
  }
  return groups
}

const Subagent = ({ steps, ...rest }: StepsProps) => {
  const failures = steps.flatMap(({ calls }) => calls).filter(({ result }) => result?.is_error).length
  const summary = (
    <>
      <Badge tone="odd">subagent</Badge>
      <span class="clip">{oneLine(steps[0]?.message.slice(0, 300) ?? "") || steps[0]?.subagent}</span>
      {failures > 0 && <Badge tone="bad">{failures} failed</Badge>}
      <span class="quiet tally">
        {counted(steps.length, "step")} · {fineDollars(sumOf(steps, ({ cost_usd }) => cost_usd ?? 0))}
      </span>
    </>
  )
  return (
    <Fold
      class="subagent"
      summary={summary}
      open={param("only") === "errors" || steps.some(({ step_id }) => step_id === rest.found)}
    >
      {() => steps.map((turn) => <Step key={turn.step_id} turn={turn} {...rest} />)}
    </Fold>
  )
}

export const Steps = ({ steps, ...rest }: StepsProps) => (
  <div class="steps">
    {gathered(steps).map((group) =>
      group[0].subagent === null ? (
        <Step key={group[0].step_id} turn={group[0]} {...rest} />
      ) : (
        <Subagent key={group[0].step_id} steps={group} {...rest} />
      ),
    )}
  </div>
)
