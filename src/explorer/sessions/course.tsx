// A whole session at a glance: how its context grew, and the steps that cost most or failed.
import { useState } from "preact/hooks"
import { compact, counted, sumOf } from "../../platform/mod.ts"
import { CAUSE_NAMES } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { axisDollars, fineDollars } from "../format.ts"
import { Chart } from "../parts/chart.tsx"
import { Segments } from "../parts/controls.tsx"
import { Badge, Card } from "../parts/layout.tsx"
import { Legend } from "../parts/network.tsx"
import { choice, go, withParams } from "../router.ts"

export type Course = NonNullable<Output<"trace show">["course"]>
export type Rewrite = Course["cache_rewrites"][number]

const MOST_FAILURES = 24

export const stepUrl = (step: number): string =>
  withParams({ at: step, page: undefined, only: undefined, follow: undefined, mark: undefined })

export const rewriteText = ({ cause, tokens, usd }: Rewrite): string =>
  `${compact(tokens)} cached tokens paid for again, ${fineDollars(usd)} extra: ${cause === "unknown" ? "cause unknown" : CAUSE_NAMES[cause]}`

export const Growth = ({ course, running }: { readonly course: Course; readonly running: ReadonlyArray<number> }) => {
  const { context_tokens: sizes, cache_rewrites: rewrites, compactions } = course
  const [point, setPoint] = useState<number>()
  const [hasContext, hasCost] = [sizes.some(Boolean), running.some(Boolean)]
  if (!hasContext && !hasCost) return null
  const isCost = !hasContext || choice("chart", ["context", "cost"]) === "cost"
  const describe = (at: number) => {
    const size = sizes.slice(0, at + 1).findLast(Boolean)
    const rewrite = rewrites.find(({ step_id }) => step_id === at + 1)
    return [
      `Step ${at + 1}`,
      size && `${compact(size)} tokens`,
      hasCost && `${fineDollars(running[at] ?? 0)} so far`,
      compactions.includes(at + 1) && "compacted",
      rewrite && rewriteText(rewrite),
    ]
      .filter(Boolean)
      .join(" · ")
  }
  const rewritten = `${counted(rewrites.length, "cache rewrite")}, ${fineDollars(sumOf(rewrites, ({ usd }) => usd))}`
  const choices = [
    ["context", "Context"],
    ["cost", "Cost so far"],
  ] as const
  return (
    <Card
      title="Step by step"
      tools={hasContext && hasCost && <Segments name="chart" label="Chart" options={choices} />}
    >
      <Chart
        label={isCost ? "Cost so far at each step" : "Tokens in the context at each step"}
        kind="line"
        height={150}
        series={[{ colour: "accent", values: isCost ? running : sizes }]}
        marks={[
          ...rewrites.map(({ step_id }) => ({ point: step_id - 1, colour: "series-2" })),
          ...compactions.map((step) => ({ point: step - 1, colour: "odd" })),
        ]}
        xText={(at) => `#${at + 1}`}
        yText={isCost ? axisDollars : (tokens) => compact(tokens).replace(".0", "")}
        describe={describe}
        onHover={setPoint}
        onPick={(at) => go(stepUrl(at + 1))}
      />
      <div class="readout quiet small">
        {point === undefined ? (
          <Legend
            of={[
              [isCost ? "Cost so far" : "Tokens in the context", "accent"],
              ...(rewrites.length > 0 ? [[rewritten, "series-2"] as const] : []),
              ...(compactions.length > 0 ? [[counted(compactions.length, "compaction"), "odd"] as const] : []),
            ]}
          />
        ) : (
          describe(point)
        )}
      </div>
    </Card>
  )
}

export const CostliestSteps = ({
  course: { costliest_steps, cache_rewrites },
  cwd,
}: {
  readonly course: Course
  readonly cwd: string | null
}) =>
  costliest_steps.length === 0 ? null : (
    <Card title="Costliest steps">
      <ol class="rows dense">
        {costliest_steps.map(({ step_id, usd, gist }) => (
          <li key={step_id}>
            <div class="row unwrapped small">
              <a class="covers tally" href={stepUrl(step_id)}>
                #{step_id}
              </a>
              <span class="clip quiet grow" title={gist}>
                {cwd ? gist.replaceAll(`${cwd}/`, "") : gist}
              </span>
              {cache_rewrites.some((each) => each.step_id === step_id) && <Badge tone="warn">rewrite</Badge>}
              <b class="end tally">{fineDollars(usd)}</b>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  )

export const FailedSteps = ({ failed }: { readonly failed: ReadonlyArray<number> }) =>
  failed.length === 0 ? null : (
    <Card title="Steps with errors" count={failed.length}>
      <div class="row tight">
        {failed.slice(0, MOST_FAILURES).map((step) => (
          <a key={step} class="chip bad" href={stepUrl(step)}>
            #{step}
          </a>
        ))}
        {failed.length > MOST_FAILURES && (
          <a href={withParams({ only: "errors", at: undefined, page: undefined })}>All of them</a>
        )}
      </div>
    </Card>
  )
