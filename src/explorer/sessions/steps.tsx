import { counted, oneLine, sumOf } from "../../platform/mod.ts"
import { type SessionSummary, speakerOf, type Turn } from "../../trace/mod.ts"
import { fineDollars, minuteText, momentText } from "../format.ts"
import { Badge } from "../parts/layout.tsx"
import { Marking, patternFor } from "../parts/marking.tsx"
import { Fold, LongText } from "../parts/text.tsx"
import { param } from "../router.ts"
import { Call } from "./call.tsx"
import { type Rewrite, rewriteText, stepUrl } from "./course.tsx"

interface StepsProps {
  readonly session: SessionSummary
  readonly steps: ReadonlyArray<Turn>
  /** The step that the URL points to. */
  readonly found: number | null
  readonly running: ReadonlyArray<number>
  readonly rewrites: ReadonlyArray<Rewrite>
}

interface AsideProps {
  readonly name: string
  readonly label: string
  readonly text: string
  readonly open: boolean
  readonly as?: "prose" | "markdown"
}

const Aside = ({ name, label, text, open, as }: AsideProps) => (
  <Fold
    name={name}
    class="aside"
    open={open}
    summary={
      <>
        <span>{label}</span>
        <span class="clip">{oneLine(text.slice(0, 300))}</span>
      </>
    }
  >
    {() => <LongText as={as} text={text} />}
  </Fold>
)

const MESSAGE_LINES = 80

const Step = ({ turn, session, found, running, rewrites }: Omit<StepsProps, "steps"> & { readonly turn: Turn }) => {
  const { step_id, message, reasoning, source, author, ts, cost_usd } = turn
  const voice = source === "agent" ? "agent" : author === "human" && turn.subagent === null ? "user" : "harness"
  const isFound = step_id === found
  const pattern = isFound ? patternFor(param("mark")) : undefined
  const rewrite = rewrites.find((each) => each.step_id === step_id)
  return (
    <article
      id={`step-${step_id}`}
      class={`step ${voice}${turn.is_abandoned || turn.is_copied_context ? " set-aside" : ""}`}
      aria-current={isFound}
      tabIndex={-1}
    >
      <header>
        <b class="clip">{speakerOf(turn)}</b>
        <a href={stepUrl(step_id)}>#{step_id}</a>
        {ts && (
          <time dateTime={ts} title={minuteText(ts)}>
            {momentText(ts)}
          </time>
        )}
        {cost_usd === null && <span class="end">cost unknown</span>}
        {cost_usd ? (
          <span class="end" title="This step, and the session so far">
            +{fineDollars(cost_usd)} <b class="wide">{fineDollars(running[step_id - 1] ?? 0)}</b>
          </span>
        ) : null}
      </header>
      {rewrite && <p class="warn small">Cache rewrite. {rewriteText(rewrite)}.</p>}
      <Marking.Provider value={pattern}>
        {reasoning?.trim() && (
          <Aside
            name={`${step_id}t`}
            label="Thinking"
            as="markdown"
            text={reasoning}
            open={pattern?.test(reasoning) ?? false}
          />
        )}
        {message.trim() &&
          (voice === "harness" ? (
            <Aside name={`${step_id}m`} label="Message" text={message} open={isFound} />
          ) : voice === "agent" ? (
            <LongText as="markdown" text={message} lines={MESSAGE_LINES} />
          ) : (
            <LongText text={message} />
          ))}
        {turn.calls.map((call, at) => (
          <Call
            key={call.id}
            name={`${step_id}.${at}`}
            {...{ call, session }}
            open={isFound || param("calls") === "open"}
          />
        ))}
        {turn.observations.map(({ content }, at) => (
          <Aside key={at} name={`${step_id}r${at}`} label="Result" text={content} open={isFound} />
        ))}
      </Marking.Provider>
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
  const [usd, isPartial] = [
    sumOf(steps, ({ cost_usd }) => cost_usd ?? 0),
    steps.some(({ cost_usd }) => cost_usd === null),
  ]
  const summary = (
    <>
      <Badge tone="odd">subagent</Badge>
      <span class="clip">{oneLine(steps[0]?.message.slice(0, 300) ?? "") || steps[0]?.subagent}</span>
      {failures > 0 && <Badge tone="bad">{failures} failed</Badge>}
      <span class="quiet tally">
        {counted(steps.length, "step")} ·{" "}
        {usd === 0 && isPartial ? "cost unknown" : `${fineDollars(usd)}${isPartial ? "+" : ""}`}
      </span>
    </>
  )
  return (
    <Fold
      name={`${steps[0]?.step_id}s`}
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
