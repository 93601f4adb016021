// Part of some other Effect app: it files a task for each alert, and never two for the same one.
import * as Effect from "effect/Effect"
import { Task } from "orlop"

const { add, claim } = Task.TaskOperations

/** @param {{ id: string, summary: string }} alert */
export const fileAlert = (alert) => add.call({ title: alert.summary, key: `alert:${alert.id}`, label: ["alert"] })

/** The next alert to work on, now claimed by the caller, or `undefined` when none is waiting. */
export const takeAlert = claim
  .call({ next: true, label: ["alert"], lease: "10m" })
  .pipe(Effect.catchTag("nothing_ready", () => Effect.succeed(undefined)))
