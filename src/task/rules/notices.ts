import * as Schema from "effect/Schema"
import { unique } from "../../platform/mod.ts"
import type { NewEvent } from "./event.ts"
import type { Task } from "./task.ts"

export const NoticeKind = Schema.Literal("mention", "assignment", "review", "rejection", "lost_claim", "divergence")
export type NoticeKind = typeof NoticeKind.Type

/** The recipient of a review that anyone may do. No actor's name is blank. */
export const ANYONE = ""

export const mentionsIn = (text: string): ReadonlyArray<string> =>
  unique(
    Array.from(text.matchAll(/(?<![\w@./-])@([^\s@,;:!?()[\]{}<>"'`*]+)/g), ([, name = ""]) => name.replace(/\.$/, "")),
  ).filter((name) => name !== ANYONE)

/** Who should hear of an event, given the task that it led to. Nobody hears of their own doing, a sync's findings aside. */
export const noticesOf = (
  { type, actor, data }: NewEvent,
  task: Task,
): ReadonlyArray<{ readonly recipient: string; readonly kind: NoticeKind }> => {
  const to = (kind: NoticeKind, ...names: ReadonlyArray<string | null | undefined>) =>
    unique(names).flatMap((recipient) =>
      typeof recipient === "string" && (recipient !== actor || kind === "divergence") ? [{ recipient, kind }] : [],
    )
  if (type === "diverged") return to("divergence", actor, task.claim?.actor, task.assignee)
  // A stranger's comment on an issue must not be able to address an agent.
  if (type === "noted") return data.comment === undefined ? to("mention", ...mentionsIn(data.text ?? "")) : []
  if (data.old.status === "in_review" && task.status === "open") return to("rejection", task.review?.author)
  const lost = data.old.claim?.actor
  return [
    ...to("assignment", data.new.assignee),
    ...(data.new.review ? to("review", data.new.review.reviewer ?? ANYONE) : []),
    ...(lost !== task.claim?.actor ? to("lost_claim", lost) : []),
  ]
}
