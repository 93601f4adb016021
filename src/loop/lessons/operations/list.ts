import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operationWithLocalStep, toggle, withDefault } from "../../../contract/mod.ts"
import { projectErrors } from "../../../project/mod.ts"
import { inEveryProject } from "../../other-projects.ts"
import { byEvidence } from "../evidence.ts"
import { Lesson, LessonStatus, shortLessonId } from "../lesson.ts"
import { lessonLines } from "../text.ts"
import { storedLessons } from "./shared.ts"

const status = withDefault(Schema.Literal(...LessonStatus.literals, "any"), "waiting", "which lessons")

export const allField = toggle("in every project")

/** `learn --all` files lessons under many projects, so none here does not mean none at all. */
export const noLesson = (state: string, all: boolean): string =>
  `No lesson is ${state}${all ? "" : " in this project; --all looks in every project"}.`

export const learnList = operationWithLocalStep({
  path: "learn list",
  description: "show lessons in full, the best borne out first",
  effect: "reads",
  access: { reach: "project", sandbox: "whole", explorer: true },
  input: Schema.Struct({ status }),
  output: Schema.Struct({ lessons: Schema.Array(Lesson) }),
  errors: projectErrors,
  local: {
    args: Schema.Struct({ status, all: allField }),
    run: ({ all, ...input }, send) =>
      all
        ? Effect.map(inEveryProject(send(input)), (parts) => ({
            lessons: parts.flatMap(({ lessons }) => lessons).sort(byEvidence),
          }))
        : send(input),
  },
  run: (input) =>
    Effect.map(storedLessons(), (lessons) => ({
      lessons: lessons.filter((lesson) => input.status === "any" || lesson.status === input.status),
    })),
  render: ({ lessons }, style, { all, status }) => {
    const waiting = lessons.find((lesson) => lesson.status === "waiting")
    return [
      ...lessons.flatMap((lesson) => [
        ...lessonLines(lesson, style, all),
        ...(status === "any" ? [`  ${lesson.status}`] : []),
        "",
      ]),
      lessons.length === 0 && noLesson(status === "any" ? "known" : status, all),
      style.next(waiting ? command`learn accept ${shortLessonId(waiting.id)}` : command`learn`),
    ]
  },
})
