import { columns, counted, dollars, oneLine, type Style, same, wrap } from "../../platform/mod.ts"
import type { Backtest } from "./evidence.ts"
import { type Lesson, shortLessonId, WHY_SILENCED } from "./lesson.ts"

const WIDEST = 120

const replayLine = ({ told, borne_out, contradicted, turns, usd }: Backtest): string =>
  told === 0
    ? `replay: ${turns > 0 ? `no hook sees this failure, but a briefing can warn of it; ${counted(turns, "turn")} and ${dollars(usd)} at stake` : "no later occasion to tell it"}`
    : `replay: told ${counted(told, "time")}, borne out ${borne_out}, contradicted ${contradicted}; ${counted(turns, "turn")} and ${dollars(usd)} at stake`

/** One lesson in full: nobody should accept what they have not seen. */
export const lessonLines = (lesson: Lesson, style: Style, withProject = false): ReadonlyArray<string> => {
  const { backtest, silenced } = lesson
  const width = Math.min(style.width, WIDEST) - 4
  const facts = [
    withProject && lesson.project,
    lesson.evidence[0],
    lesson.occurrences > 1 && `seen ${counted(lesson.occurrences, "time")}`,
  ]
  const body = [
    ...lesson.details.split("\n"),
    backtest && replayLine(backtest),
    silenced && `not told: ${WHY_SILENCED[silenced]}`,
  ]
    .flatMap((line) => line || [])
    .flatMap((line) =>
      wrap(line.trim(), width).map((part, at) =>
        at === 0 && !line.startsWith(" ") ? `  ${part.replace(/^[\w ]+:/, style.dim)}` : `    ${part}`,
      ),
    )
  return [
    `${style.cyan(shortLessonId(lesson.id))} ${style.bold(lesson.signature ?? lesson.summary)}`,
    ...body,
    `  ${style.dim(facts.filter(Boolean).join(" · "))}`,
  ]
}

const scoreOf = ({ backtest, occurrences }: Lesson): string =>
  backtest?.told
    ? `right ${backtest.borne_out} of ${backtest.told}, ${dollars(backtest.usd)}`
    : `seen ${occurrences === 1 ? "once" : `${occurrences} times`}`

/** A row for each lesson. Where a narrow terminal would cut a fix short, each fix goes beneath its row. */
export const lessonRows = (
  lessons: ReadonlyArray<Lesson>,
  style: Style,
  withProject = false,
): ReadonlyArray<string> => {
  const rows = (width: number, lastCell: (lesson: Lesson) => string) =>
    columns(
      { ...style, width },
      lessons.map((lesson) => [
        style.cyan(shortLessonId(lesson.id)),
        ...(withProject ? [lesson.project] : []),
        style.dim(scoreOf(lesson)),
        lastCell(lesson),
      ]),
      { indent: 2 },
    )
  const inOne = ({ advice, signature, summary }: Lesson) =>
    advice && signature ? `${advice} ${style.dim(`(${signature})`)}` : summary
  const fitted = rows(style.width, inOne)
  if (style.width >= WIDEST || same(fitted, rows(Number.POSITIVE_INFINITY, inOne))) return fitted
  const heads = rows(style.width, ({ advice, signature }) => (advice && signature ? style.dim(signature) : ""))
  return lessons.flatMap(({ advice, signature, summary }, at) => [
    heads[at] ?? "",
    ...wrap(oneLine(advice && signature ? advice : summary), style.width - 4).map((line) => `    ${line}`),
  ])
}
