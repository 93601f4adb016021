import * as Effect from "effect/Effect"
import { awaitLock } from "../store/mod.ts"
import { backendSetting } from "./backend.ts"
import { type ConfigDocument, formatConfig, valueAt, withoutValue, withValue } from "./config-file.ts"
import { writeAtomically } from "./files.ts"
import { Settings } from "./settings.ts"

/** Rewrites the config file under a lock, so that two changes at once both survive. */
export const change = (edit: (document: ConfigDocument) => ConfigDocument) =>
  Effect.gen(function* () {
    const settings = yield* Settings
    yield* awaitLock(`${settings.path}.lock`, 10_000)
    yield* writeAtomically(settings.path, formatConfig(edit((yield* settings.file).document)))
  }).pipe(Effect.scoped)

/** Saves `hosted` as the backend, or goes back from it to the default. Any other choice is left alone. */
export const chooseHosted = (hosted: boolean) =>
  Effect.gen(function* () {
    const { key } = backendSetting
    const isHosted = valueAt((yield* (yield* Settings).file).document, key) === "hosted"
    if (isHosted === hosted) return
    yield* change((document) => (hosted ? withValue(document, key, "hosted") : withoutValue(document, key)))
  })
