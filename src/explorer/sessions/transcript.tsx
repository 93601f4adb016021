import { useEffect, useState } from "preact/hooks"
import { command } from "../../contract/mod.ts"
import { costInWords, tokensText } from "../../model/mod.ts"
import { counted, grouped, truncate } from "../../platform/mod.ts"
import { shortId } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { axisDollars, durationText, fineDollars, minuteText } from "../format.ts"
import { Chart } from "../parts/chart.tsx"
import { Command } from "../parts/command.tsx"
import { Segments } from "../parts/controls.tsx"
import { Card, Facts, Page } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, go, param, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { Steps } from "./steps.tsx"

type Shown = Output<"trace show">
type Paging = NonNullable<Shown["paging"]>

const PAGE_STEPS = 100
const MOST_FAILURES = 40

const stepUrl = (step: number) => withParams({ at: step, page: undefined, only: undefined })

const Pager = ({ page, pages }: Paging) =>
  pages === 1 ? null : (
    <nav class="row pager" aria-label="Pages">
      {page > 1 && (
        <a class="button" href={withParams({ page: page - 1, at: undefined })} onClick={() => scrollTo(0, 0)}>
          ← Earlier
        </a>
      )}
      <span class="quiet">
        Page {page} of {pages}
      </span>
      {page < pages && (
        <a class="button" href={withParams({ page: page + 1, at: undefined })} onClick={() => scrollTo(0, 0)}>
          Later →
        </a>
      )}
    </nav>
  )

const RunningCost = ({ running }: { readonly running: ReadonlyArray<number> }) => {
  const [point, setPoint] = useState<number>()
  return (
    <Card
      title="Running cost"
      tools={
        point !== undefined && (
          <span class="quiet small">
            {fineDollars(running[point] ?? 0)} by step {point + 1}
          </span>
        )
      }
    >
      <Chart
        label="Cost so far at each step"
        kind="line"
        height={130}
        series={[{ colour: "accent", values: running }]}
        xText={(at) => `#${at + 1}`}
        yText={axisDollars}
        onHover={setPoint}
        onPick={(at) => go(stepUrl(at + 1))}
      />
    </Card>
  )
}

const About = ({ session }: Pick<Shown, "session">) => {
  const { started_at: start, ended_at: end } = session
  return (
    <Card title="Session">
      <Facts
        of={[
          ["Cost", <strong key="cost">{costInWords(session)}</strong>],
          ["Agent", [session.agent, session.model].filter(Boolean).join(", ")],
          ["Folder", session.cwd],
          ["Branch", session.git_branch],
          ["Started", start && minuteText(start)],
          [
            "Length",
            [counted(session.steps, "step"), start && end && durationText(Date.parse(end) - Date.parse(start))]
              .filter(Boolean)
              .join(", "),
          ],
          ["Tokens", `${tokensText(session, "prompt")} in, ${tokensText(session, "output")} out`],
        ]}
      />
      <Command line={command`trace export ${shortId(session.session_id)} --format markdown`} />
    </Card>
  )
}

const Transcript = ({ session, steps, paging }: Omit<Shown, "paging"> & { readonly paging: Paging }) => {
  const { found, failed_steps: failed, running_cost_usd: running } = paging
  useEffect(() => {
    const step = document.getElementById(`step-${found}`)
    step?.focus({ preventScroll: true })
    step?.scrollIntoView({ block: "center" })
  }, [found])
  return (
    <div class="split">
      <div class="stack">
        <div class="row">
          <Segments
            name="only"
            label="Steps"
            resets={{ page: undefined, at: undefined }}
            options={[
              ["all", "All steps"],
              ["errors", `Errors (${grouped(failed.length)})`],
            ]}
          />
          <Segments
            name="calls"
            label="Tool calls"
            options={[
              ["folded", "Folded"],
              ["open", "Unfolded"],
            ]}
          />
          <div class="end">
            <Pager {...paging} />
          </div>
        </div>
        {param("at") && found === null && <p class="notice">The step that this link names is not in the session.</p>}
        <div class="card">
          {steps.length === 0 ? (
            <Empty
              title={param("only") === "errors" ? "No tool call failed in this session" : "This session has no steps"}
            />
          ) : (
            <Steps steps={steps} found={found} running={running} />
          )}
        </div>
        <Pager {...paging} />
      </div>
      <aside class="stack sticky">
        <About session={session} />
        {running.some(Boolean) && <RunningCost running={running} />}
        {failed.length > 0 && (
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
        )}
      </aside>
    </div>
  )
}

export const TranscriptView = () => {
  const id = param("id") ?? ""
  const shown = useRead(
    "trace show",
    { session: id, limit: PAGE_STEPS, page: countParam("page"), at: param("at"), errors: param("only") === "errors" },
    { everywhere: true },
  )
  return (
    <Page title={truncate(shown.data?.session.title ?? `Session ${shortId(id)}`, 80)} under={["Sessions", "sessions"]}>
      <Loaded from={shown}>{({ paging, ...rest }) => paging && <Transcript {...rest} paging={paging} />}</Loaded>
    </Page>
  )
}
