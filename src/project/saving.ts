import * as Effect from "effect/Effect"
import { writeAtomically } from "../platform/mod.ts"
import { awaitLock } from "../store/mod.ts"
import { backendSetting, localBackendSetting } from "./backend.ts"
import { type ConfigDocument, formatConfig, valueAt, withoutValue, withValue } from "./config-file.ts"
import { Settings } from "./settings.ts"

/** Rewrites the config file under a lock, so that two changes at once both survive. */
export const change = Effect.fnUntraced(function* (edit: (document: ConfigDocument) => ConfigDocument) {
  const settings = yield* Settings
  yield* awaitLock(`${settings.path}.lock`, 10_000)
  yield* writeAtomically(settings.path, formatConfig(edit((yield* settings.file).document)))
}, Effect.scoped)

const moved = (document: ConfigDocument, from: string, to: string): ConfigDocument => {
  const [value, rest] = [valueAt(document, from), withoutValue(withoutValue(document, from), to)]
  return value === undefined ? rest : withValue(rest, to, value)
}

/** Saves `hosted` as the backend, or goes back from it to the one that it replaced. */
export const chooseHosted = Effect.fnUntraced(function* (hosted: boolean) {
  const [backend, local] = [backendSetting.key, localBackendSetting.key]
  const isSettled = (document: ConfigDocument) => (valueAt(document, backend) === "hosted") === hosted
  if (isSettled((yield* (yield* Settings).file).document)) return
  yield* change((document) => {
    if (isSettled(document)) return document
    return hosted ? withValue(moved(document, backend, local), backend, "hosted") : moved(document, local, backend)
  })
})
