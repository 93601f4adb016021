// Part of some other Effect app: it files a task for each alert, and never two for the same one.
import * as Effect from "effect/Effect"
import { Task } from "orlop"

/** @param {{ id: string, summary: string }} alert */
export const fileAlert = (alert) => Task.add({ title: alert.summary, key: `alert:${alert.id}`, label: ["alert"] })

/** The next alert to work on, now claimed by the caller, or `undefined` when none is waiting. */
export const takeAlert = Task.claim({ next: true, label: ["alert"], lease: "10m" }).pipe(
  Effect.catchTag("nothing_ready", () => Effect.succeed(undefined)),
)

/**
 * Gives an alert to someone, and says who has it now: whoever had it first keeps it.
 * @param {string} id
 * @param {string} responder
 */
export const assign = (id, responder) =>
  Task.claim({ id, as: responder }).pipe(
    Effect.as(responder),
    Effect.catchTag("claimed", ({ holder }) => Effect.succeed(holder)),
  )
