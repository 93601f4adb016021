import { columns, counted, type Style, wrap } from "../../platform/mod.ts"
import { type Lesson, shortLessonId } from "./lesson.ts"

const WIDEST = 120

/** One lesson in full: nobody should accept what they have not seen. */
export const lessonLines = (lesson: Lesson, style: Style, withProject = false): ReadonlyArray<string> => {
  const width = Math.min(style.width, WIDEST) - 4
  const facts = [
    withProject && lesson.project,
    lesson.evidence[0],
    lesson.occurrences > 1 && `seen ${counted(lesson.occurrences, "time")}`,
  ]
  const body = lesson.details
    .split("\n")
    .filter(Boolean)
    .flatMap((line) =>
      wrap(line.trim(), width).map((part, at) =>
        at === 0 && !line.startsWith(" ") ? `  ${part.replace(/^\w+:/, style.dim)}` : `    ${part}`,
      ),
    )
  return [
    `${style.cyan(shortLessonId(lesson.id))} ${style.bold(lesson.signature ?? lesson.summary)}`,
    ...body,
    `  ${style.dim(facts.filter(Boolean).join(" · "))}`,
  ]
}

export const lessonRows = (lessons: ReadonlyArray<Lesson>, style: Style, withProject = false): ReadonlyArray<string> =>
  columns(
    style,
    lessons.map(({ id, project, summary }) => [
      style.cyan(shortLessonId(id)),
      ...(withProject ? [project] : []),
      summary,
    ]),
    { indent: 2 },
  )
