// A failure's lessons, each with its state and with what a replay of the history says of it.
import { command } from "../../contract/mod.ts"
import { type Lesson, shortLessonId } from "../../loop/mod.ts"
import { counted, dollars } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { momentText, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card, type Tone } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold, Worded } from "../parts/text.tsx"
import { to } from "../router.ts"
import { useRead } from "../use-read.ts"

type Replayed = Output<"explorer lessons">["replayed"][number]

interface Known {
  readonly replayed?: Replayed
  readonly stored?: Lesson
}

const STATES: Readonly<Record<Lesson["status"], readonly [string, Tone]>> = {
  waiting: ["waits for your review", "warn"],
  accepted: ["accepted", "good"],
  rejected: ["rejected", "plain"],
  withdrawn: ["withdrawn", "plain"],
}

const stateOf = ({ stored, replayed }: Known): readonly [string, Tone] => {
  if (stored)
    return stored.status === "accepted" && stored.silenced
      ? ["accepted, but no longer told", "bad"]
      : STATES[stored.status]
  return replayed?.proposed ? ["not yet proposed", "odd"] : ["not proposed", "plain"]
}

export const replayText = ({ told, borne_out, contradicted, turns, usd }: NonNullable<Lesson["backtest"]>): string => {
  const stake = turns > 0 ? ` Those failures took ${counted(turns, "turn")} and ${dollars(usd)}.` : ""
  return told === 0
    ? `In a replay, no hook would have had a later occasion to tell it.${stake}`
    : `In a replay it would have been told ${counted(told, "time")}: ${borne_out} borne out, ${contradicted} contradicted.${stake}`
}

const VERDICTS: Readonly<Record<string, Tone>> = { borne_out: "good", contradicted: "bad" }

const Tellings = ({ tellings }: Pick<Replayed, "tellings">) => (
  <ol class="places">
    {tellings.map(({ session_id, step, at, failed, next, verdict }) => (
      <li key={`${session_id} ${step}`} class="small">
        <div class="row unwrapped">
          <a data-row class="covers mono clip" href={to("session", { id: session_id, at: step })}>
            {failed}
          </a>
          <span class="end quiet tally wide">{momentText(at)}</span>
          <Badge tone={VERDICTS[verdict]}>{words(verdict)}</Badge>
        </div>
        {next && <code class="quiet clip">then: {next}</code>}
      </li>
    ))}
  </ol>
)

const FEW_TELLINGS = 6

const Row = ({ name, ...known }: Known & { readonly name: string }) => {
  const { replayed, stored } = known
  const [[state, tone], backtest] = [stateOf(known), replayed?.backtest ?? stored?.backtest]
  const project = stored?.project ?? replayed?.project ?? undefined
  return (
    <li class="lesson">
      <div class="row small quiet">
        <Badge tone={tone}>{state}</Badge>
        {project && `in ${project}`}
      </div>
      <p class="title">
        <Worded text={replayed?.advice ?? stored?.advice ?? stored?.summary ?? ""} />
      </p>
      {backtest && <p class="quiet small">{replayText(backtest)}</p>}
      {replayed?.tellings[0] && (
        <Fold
          name={name}
          class="aside"
          open={replayed.tellings.length <= FEW_TELLINGS}
          summary={<span>Each time that it would have been told</span>}
        >
          {() => <Tellings tellings={replayed.tellings} />}
        </Fold>
      )}
      {stored?.status === "waiting" && (
        <Command project={project} line={command`learn accept ${shortLessonId(stored.id)}`} />
      )}
      {!stored && replayed?.proposed && <Command line={command`learn --all`} />}
    </li>
  )
}

export const FailureLessons = (input: { readonly signature: string; readonly sessions: ReadonlyArray<string> }) => (
  <Card title="Lesson">
    <Loaded from={useRead("explorer lessons", input, { everywhere: true })} waiting="Replaying the history…">
      {({ replayed, stored }) => {
        const isSame = (a: Replayed, b: Lesson) => a.id === b.id && a.project === b.project
        const all: ReadonlyArray<Known> = [
          ...replayed.map((each) => ({ replayed: each, stored: stored.find((lesson) => isSame(each, lesson)) })),
          ...stored
            .filter((lesson) => !replayed.some((each) => isSame(each, lesson)))
            .map((lesson) => ({ stored: lesson })),
        ]
        return all.length === 0 ? (
          <Empty title="Nothing has been learned from this">
            A lesson needs a session in which a changed command, or a step taken first, got past the failure.
          </Empty>
        ) : (
          <ul class="rows">
            {all.map((known, at) => (
              <Row key={known.stored?.id ?? at} name={known.stored?.id ?? `lesson-${at}`} {...known} />
            ))}
          </ul>
        )
      }}
    </Loaded>
  </Card>
)
