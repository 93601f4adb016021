import * as Effect from "effect/Effect"
import type { Fault } from "../contract/mod.ts"
import { messageOf } from "../contract/mod.ts"
import { ProjectService } from "../loop/mod.ts"
import { KnownSettings, Settings } from "../project/mod.ts"
import { InvalidBackup, type Manifest } from "./archive.ts"

/** The settings that are rules for the data. The others name places, keys or code, which no file may choose. */
const CARRIED = [
  "task.require_review",
  "task.definition_of_done",
  "task.verify_timeout",
  "trace.exclude",
  "trace.keep_days",
  "model.max_cost_usd",
  "prices",
]

const carried = Effect.flatMap(Effect.all([KnownSettings, Settings]), ([known, { explain }]) =>
  Effect.forEach(
    known.filter(({ key }) => CARRIED.includes(key)),
    (setting) => Effect.map(explain(setting), (found) => ({ ...setting, ...found })),
  ),
)

export const savedSettings: Effect.Effect<Manifest["settings"], Fault, KnownSettings | Settings> = Effect.map(
  carried,
  (all) =>
    Object.fromEntries(all.filter(({ source }) => source === "config file").map(({ key, value }) => [key, value])),
)

/** Saves those of a backup's settings that have no value here, and names them. `trace.keep_days` is skipped where it would erase the home's own sessions. */
export const adoptSettings = (saved: Manifest["settings"], hadSessions: boolean) =>
  Effect.gen(function* () {
    const keys = (yield* carried)
      .filter(({ key, source }) => source === "default" && key in saved && !(hadSessions && key === "trace.keep_days"))
      .map(({ key }) => key)
    for (const key of keys) yield* ProjectService.configSet({ key, value: JSON.stringify(saved[key]) })
    return keys
  }).pipe(
    Effect.catchTag("usage", "setting_not_found", "invalid_setting", (problem) =>
      Effect.fail(new InvalidBackup({ message: `the data was restored, but not the setting ${messageOf(problem)}` })),
    ),
  )
