import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import { failureIn, isUnattended, type NudgeInput } from "../../loop/mod.ts"
import { loadRedact, redactByOwnRules } from "../../platform/mod.ts"
import { isOnServer } from "../../store/mod.ts"
import { isRefusal } from "../../trace/mod.ts"
import { destinationOf } from "../install/disk.ts"
import type { Occasion } from "./events.ts"

/** What is left of 800 real tokens beside the list of skills. `test/clients/cost.test.ts` measures the sum. */
const BRIEFING_TOKENS = 365
const END_LENGTH = 50_000
const LONGEST_COMMAND = 4000

export type Asking = Omit<NudgeInput, "session">

/** A repository is known by its real path. A link within it goes by its own name. */
const realPathOf = (file: string) =>
  Effect.flatMap(Path, ({ dirname, basename, join }) =>
    Effect.map(destinationOf(dirname(file)), (folder) => join(folder, basename(file))),
  )

const ends = (text: string): string =>
  text.length > 2 * END_LENGTH ? `${text.slice(0, END_LENGTH)}\n${text.slice(-END_LENGTH)}` : text

/**
 * Nothing goes to a server unredacted. On this machine nothing of it is stored, and redacting matters only to match a
 * lesson whose signature was redacted, so the whole output is redacted only if its telling lines need it.
 */
const redactorFor = (telling: string) =>
  Effect.flatMap(isOnServer, (isSent) =>
    isSent || redactByOwnRules(telling) !== telling ? loadRedact : Effect.succeed(identity),
  )

export const askingsFor = Effect.fnUntraced(function* (occasion: Occasion, cwd: string) {
  const asking = (...all: ReadonlyArray<Asking>) => all
  const path = yield* Path
  if (occasion.kind === "start") {
    const unattended = (yield* isUnattended) && { unattended: true }
    return asking({
      event: "session_start",
      brief: true,
      fresh: occasion.isFresh,
      budget: BRIEFING_TOKENS,
      ...unattended,
    })
  }
  if ("paths" in occasion) {
    const [first, ...other_path] = yield* Effect.forEach(occasion.paths, (file) => realPathOf(path.resolve(cwd, file)))
    const about = (event: "pre_read" | "pre_edit") => (first === undefined ? [] : [{ event, path: first, other_path }])
    if (occasion.kind === "read") return asking(...about("pre_read"))
    // The request to record comes with an edit. At the end of a turn it would cost another, and replace the answer.
    return asking(...about("pre_edit"), { event: "stop" })
  }
  if (!("command" in occasion)) return asking({ fresh: true })
  if (occasion.kind === "claimed" || ("output" in occasion && isRefusal(occasion.output))) return asking()
  const output = "output" in occasion ? ends(occasion.output) : ""
  const asPrinted = failureIn(output, occasion.command.slice(0, LONGEST_COMMAND))
  const redact = yield* redactorFor(asPrinted.text)
  const command = redact(occasion.command).slice(0, LONGEST_COMMAND)
  if (occasion.kind !== "failed")
    return asking({ event: occasion.kind === "deploy" ? "pre_deploy" : "test_passed", command })
  const { causes, text } = redact === identity ? asPrinted : failureIn(redact(output), command)
  const file = /[\w./-]+\.\w+(?=:\d|\(\d)/.exec(text)?.[0]
  return asking({
    event: "test_failed",
    command,
    signature: causes,
    query: text,
    path: file && path.resolve(cwd, file),
  })
})
