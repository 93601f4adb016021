// What an agent that Orlop starts is told of its task.
import * as Effect from "effect/Effect"
import type { AnswerOf } from "../contract/mod.ts"
import { resolve } from "../graph/mod.ts"
import { makeStyle } from "../platform/mod.ts"
import { type TaskService, type TaskView, UNTRUSTED } from "../task/mod.ts"

const HANDOVER_TOLD = 10

export type ShownTask = AnswerOf<typeof TaskService.show>

export const askedBy = ({ id, title, body, criteria, untrusted }: TaskView): ReadonlyArray<string> => [
  `${id}: ${title}`,
  untrusted ? UNTRUSTED : "",
  body,
  criteria
    .map(({ index, text, verify }) => `Criterion ${index}: ${text}${verify === null ? "" : " (ticks itself)"}`)
    .join("\n"),
]

/** With its latest notes, and what was said of it and of the tasks that it waited for. */
export const taskText = (task: ShownTask): string => {
  const notes = task.notes.slice(-3).map(({ actor, text }) => `Note from ${actor}: ${text}`)
  const handover = (task.handover ?? [])
    .filter(({ text }) => !task.notes.some((note) => note.text === text))
    .slice(-HANDOVER_TOLD)
    .map(({ task, step, actor, text }) => `${task} was ${step} by ${actor}: ${text}`)
  return [...askedBy(task), ...handover, ...notes].filter(Boolean).join("\n\n")
}

/** An agent can start without memory, so a look-up that fails leaves it out. It reads the documents itself. */
export const memoryFor = (task: string) =>
  resolve.serve({ task: task.slice(0, 2000), budget: 1500 }).pipe(
    Effect.map((output) => {
      const style = { ...makeStyle({ width: Number.POSITIVE_INFINITY, colour: false }), next: () => "" }
      const lines = output.items.length > 0 ? ["Project memory:", resolve.render(output, style, {})] : []
      return lines.flat().filter(Boolean).join("\n")
    }),
    Effect.orElseSucceed(() => ""),
  )
