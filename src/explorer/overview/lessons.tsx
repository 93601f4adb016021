import { command } from "../../contract/mod.ts"
import { type Lesson, shortLessonId } from "../../loop/mod.ts"
import { counted, grouped } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card } from "../parts/layout.tsx"
import { Sources } from "../parts/source.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold, LongText, Worded } from "../parts/text.tsx"
import { to } from "../router.ts"
import { useRead } from "../use-read.ts"
import { replayText } from "./replay.tsx"

const [MOST_WAITING, MOST_ACCEPTED, MOST_SESSIONS] = [4, 6, 5]

const Waiting = ({
  lesson: { id, kind, summary, details, occurrences, sessions, signature, backtest },
}: {
  readonly lesson: Lesson
}) => (
  <Fold
    name={shortLessonId(id)}
    summary={
      <>
        <span class="clamp grow">
          <Worded text={summary} />
        </span>
        <Badge tone={kind === "fix" ? "good" : "odd"}>
          {kind}
          {occurrences > 1 && ` × ${occurrences}`}
        </Badge>
      </>
    }
  >
    {() => (
      <>
        {details && <LongText as="output" text={details} lines={10} />}
        {backtest && <p class="quiet small">{replayText(backtest)}</p>}
        {signature && <a href={to("failure", { signature })}>Every place where it failed</a>}
        <Sources references={sessions.slice(0, MOST_SESSIONS).map((session) => `session:${session}`)} />
        <Command line={command`learn accept ${shortLessonId(id)}`} />
      </>
    )}
  </Fold>
)

export const NoProjectLessons = () => (
  <Card title="Lessons waiting">
    <Empty title="No project is chosen" command={command`learn --all`}>
      This finds fixes and lasting corrections in your transcripts, and holds them for your review in each one's
      project.
    </Empty>
  </Card>
)

export const WaitingLessons = () => {
  const list = useRead("learn list", { status: "waiting" })
  const count = list.data?.lessons.length ?? 0
  return (
    <Card title="Lessons waiting" count={count} tools={count > 0 && <Command line={command`learn review`} />}>
      <Loaded from={list}>
        {({ lessons }) =>
          lessons.length === 0 ? (
            <Empty title="No lesson is waiting" command={command`learn --all`}>
              This finds fixes and lasting corrections in your transcripts, and holds them for your review.
            </Empty>
          ) : (
            <>
              <ul class="bare folds">
                {lessons.slice(0, MOST_WAITING).map((lesson) => (
                  <li key={lesson.id}>
                    <Waiting lesson={lesson} />
                  </li>
                ))}
              </ul>
              {lessons.length > MOST_WAITING && (
                <a class="small" href={to("memory/inbox")}>
                  {grouped(lessons.length - MOST_WAITING)} more in the inbox
                </a>
              )}
            </>
          )
        }
      </Loaded>
    </Card>
  )
}

const Outcomes = ({ lessons }: Pick<Output<"learn stats">, "lessons">) => (
  <Loaded from={useRead("learn recurrences", {})}>
    {({ recurrences }) => (
      <ul class="rows">
        {lessons.slice(0, MOST_ACCEPTED).map(({ id, summary, signature, injected }) => {
          const again = recurrences.filter(({ lesson }) => lesson === id)
          const despite = again.filter(({ despite_fix }) => despite_fix).length
          return (
            <li key={id}>
              <span class="clamp">
                <Worded text={summary} />
              </span>
              <div class="row small quiet">
                {injected === 0 ? "Not yet told to an agent" : `Told to agents ${counted(injected, "time")}`}
                {again[0] ? (
                  <a data-row class="end" href={to("failure", { signature: again[0].signature })}>
                    <Badge tone={despite > 0 ? "bad" : "warn"}>
                      came back {counted(again.length, "time")}
                      {despite > 0 && `, ${despite} despite the fix`}
                    </Badge>
                  </a>
                ) : (
                  signature !== null && (
                    <span class="end">
                      <Badge tone="good">has not come back</Badge>
                    </span>
                  )
                )}
              </div>
            </li>
          )
        })}
      </ul>
    )}
  </Loaded>
)

export const AcceptedLessons = () => {
  const stats = useRead("learn stats", {})
  const count = stats.data?.lessons.length ?? 0
  return (
    <Card
      title="How accepted lessons have fared"
      count={count}
      tools={count > MOST_ACCEPTED && <Command line={command`learn stats`} />}
    >
      <Loaded from={stats}>
        {({ lessons }) =>
          lessons.length === 0 ? (
            <p class="quiet">
              None is accepted yet. Once one is, this shows how often agents were told it, and whether its failure came
              back.
            </p>
          ) : (
            <Outcomes lessons={lessons} />
          )
        }
      </Loaded>
    </Card>
  )
}
