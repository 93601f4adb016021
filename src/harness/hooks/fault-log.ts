// A hook must not disturb its agent, so what goes wrong in one is written down for `orlop doctor`.

import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isoNow, loadRedact, Machine, textOfFile } from "../../platform/mod.ts"
import { homePath } from "../../project/mod.ts"

const HookFault = Schema.Struct({
  at: Schema.String,
  harness: Schema.String,
  error: Schema.String,
  message: Schema.String,
})
type HookFault = typeof HookFault.Type

const LARGEST_LOG_BYTES = 200_000
const FAULTS_KEPT = 100
const LONGEST_MESSAGE = 500

/** One JSON object a line, oldest first. */
export const hookFaultLog: Effect.Effect<string, never, Machine | Path> = homePath("hook-faults.jsonl")

export const readHookFaults: Effect.Effect<ReadonlyArray<HookFault>, never, Machine | Path | FileSystem> = Effect.gen(
  function* () {
    const text = yield* textOfFile(yield* hookFaultLog)
    const decode = Schema.decodeOption(Schema.parseJson(HookFault))
    return text.split("\n").flatMap((line) => Option.toArray(decode(line)))
  },
)

/** If even this fails, there is nobody left to tell. */
export const logHookFault = Effect.fnUntraced(function* (fault: Omit<HookFault, "at">) {
  const fs = yield* FileSystem
  const file = yield* hookFaultLog
  const message = (yield* loadRedact)(fault.message).slice(0, LONGEST_MESSAGE)
  const lines = (faults: ReadonlyArray<HookFault>) => faults.map((each) => `${JSON.stringify(each)}\n`).join("")
  yield* fs.makeDirectory((yield* Machine).home, { recursive: true, mode: 0o700 })
  const at = yield* isoNow
  yield* fs.writeFileString(file, lines([{ at, ...fault, message }]), { flag: "a", mode: 0o600 })
  if ((yield* fs.stat(file)).size > LARGEST_LOG_BYTES)
    yield* fs.writeFileString(file, lines((yield* readHookFaults).slice(-FAULTS_KEPT)))
}, Effect.ignore)
