// Where the money went, as `trace profile` tells it. The chart narrows the period, and the tiles lead inwards.
import { useState } from "preact/hooks"
import { counted, dollars, sumOf } from "../../platform/mod.ts"
import { KIND_NAMES, savingText, shortId } from "../../trace/mod.ts"
import type { Output } from "../client.ts"
import { axisDollars, spentInAll } from "../format.ts"
import { periodName, periodsOf, tickText } from "../overview/periods.ts"
import { PriceNotes } from "../overview/spend.tsx"
import { Chart } from "../parts/chart.tsx"
import { Badge, Card, Page } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Worded } from "../parts/text.tsx"
import { go, param, to, withParams } from "../router.ts"
import { NoSessions, narrowedTo, TranscriptFilters, transcriptFilters, Unreadable } from "../sessions/filters.tsx"
import { useRead } from "../use-read.ts"
import { Behind, isKind, Kinds, levelUrl, Parts, type Profile, partName } from "./levels.tsx"

const LONGEST_MONTH = 31

const Periods = ({ rows }: Pick<Output<"trace usage">, "rows">) => {
  const [point, setPoint] = useState<number>()
  const days = periodsOf(rows, "day")
  const unit = days.length > LONGEST_MONTH && periodsOf(rows, "month").length > 2 ? "month" : "day"
  const periods = unit === "day" ? days : periodsOf(rows, unit)
  const costs = periods.map((period) => sumOf(period.rows, ({ priced_cost_usd }) => priced_cost_usd))
  if (periods.length < 2 || !costs.some(Boolean)) return null
  const describe = (at: number) =>
    periods[at] ? `${periodName(periods[at], unit)}: ${spentInAll(periods[at].rows)}` : ""
  return (
    <Card
      title={`By ${unit}`}
      tools={
        <span class="quiet small">{point === undefined ? `Choose a ${unit} to look into it` : describe(point)}</span>
      }
    >
      <Chart
        label={`Spend by ${unit}`}
        kind="stacked bars"
        height={110}
        series={[{ colour: "series-1", values: costs }]}
        xText={tickText(periods, unit)}
        yText={axisDollars}
        describe={describe}
        onHover={setPoint}
        onPick={(at) => go(withParams(narrowedTo(periods[at])))}
      />
    </Card>
  )
}

const OverTime = () => {
  const { input, options } = transcriptFilters()
  const { data, isLoading } = useRead("trace usage", { ...input, by: "day" }, options)
  return (
    <div class="loaded" aria-busy={isLoading}>
      {data && <Periods rows={data.rows} />}
    </div>
  )
}

const Findings = ({ findings }: Pick<Profile, "findings">) => (
  <Card
    title="What would have cost less"
    count={findings.length}
    tools={findings.length > 1 && <span class="quiet small">These overlap, so do not add them up.</span>}
  >
    {findings.length === 0 && <p class="quiet">No one change would have saved half a percent.</p>}
    <ul class="rows">
      {findings.map((finding) => (
        <li key={finding.change}>
          <div class="row">
            <span class="grow title">
              <Worded text={finding.change} />
            </span>
            <Badge tone="good">saves {savingText(finding)}</Badge>
          </div>
          <p class="quiet small">
            {finding.evidence}{" "}
            {finding.session_id && (
              <a data-row href={to("session", { id: finding.session_id })}>
                See a session
              </a>
            )}
          </p>
        </li>
      ))}
    </ul>
  </Card>
)

const Crumbs = () => {
  const [kind, part, within] = [param("kind"), param("part"), param("in")]
  const trail = [
    ["Where it went", levelUrl({})],
    ...(isKind(kind) ? [[KIND_NAMES[kind], levelUrl({ kind })]] : []),
    ...(isKind(kind) && part ? [[partName(kind, part), levelUrl({ kind, part })]] : []),
    ...(within ? [[`Session ${shortId(within)}`]] : []),
  ]
  return (
    <nav class="crumbs" aria-label="Levels">
      {trail.map(([name, href], at) =>
        at === trail.length - 1 ? (
          <strong key={name}>{name}</strong>
        ) : (
          <a key={name} href={href}>
            {name}
          </a>
        ),
      )}
    </nav>
  )
}

const Whole = () => {
  const { input, options } = transcriptFilters()
  const kind = param("kind")
  return (
    <Loaded from={useRead("trace profile", { ...input, session: param("session") }, options)}>
      {(profile) => {
        const { total_usd, unpriced_models, unknown_tokens, sessions, responses, findings } = profile
        const isPartial = unpriced_models.length > 0 || unknown_tokens !== undefined
        return total_usd === 0 ? (
          <div class="card">
            {responses === 0 ? (
              <NoSessions />
            ) : (
              <Empty title={isPartial ? "The cost of these sessions is unknown" : "These sessions cost nothing"} />
            )}
            <PriceNotes {...profile} />
          </div>
        ) : (
          <>
            <section class="card" aria-label="Where it went">
              <header>
                <Crumbs />
                <span class="quiet small">
                  {dollars(total_usd)}
                  {isPartial && "+"} in {counted(sessions, "session")}, at API prices
                </span>
              </header>
              {isKind(kind) ? <Parts profile={profile} kind={kind} /> : <Kinds profile={profile} />}
              <PriceNotes {...profile} />
            </section>
            <Findings findings={findings} />
          </>
        )
      }}
    </Loaded>
  )
}

export const SpendView = () => {
  const [session, kind, part] = [param("session"), param("kind"), param("part")]
  const tools = session ? (
    <a class="chip" href={levelUrl({ session: undefined })}>
      Only session {shortId(session)} ×
    </a>
  ) : (
    <TranscriptFilters />
  )
  return (
    <Page title="Spend" tools={tools} under={session ? ["Session", "session"] : undefined}>
      <Unreadable />
      {!session && <OverTime />}
      {isKind(kind) && part ? (
        <section class="card" aria-label="Where it went">
          <Crumbs />
          <Behind kind={kind} part={part} />
        </section>
      ) : (
        <Whole />
      )}
    </Page>
  )
}
