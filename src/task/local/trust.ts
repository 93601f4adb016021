import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { CallerIsAgent, ioFailed } from "../../contract/mod.ts"
import { Machine, sha256, writeAtomically } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { isSandboxed } from "../../store/mod.ts"
import { actingFor, type Request } from "../storage/transaction.ts"

/** Leave to run one exact command in one project: for one actor, or with none for everyone. */
interface Trust {
  readonly project: string
  readonly command: string
  readonly actor: string | null
}

/** A record is a file of its own, outside any repository or shared database. */
const recordOf = Effect.fnUntraced(function* ({ project, command, actor }: Trust) {
  const text = JSON.stringify({ project, command, actor })
  return { text, path: (yield* Path).join((yield* Machine).home, "trust", `${sha256(text)}.json`) }
})

export const grantTrust = (trust: Trust) =>
  Effect.flatMap(recordOf(trust), ({ path, text }) => writeAtomically(path, text))

const isRecorded = Effect.fnUntraced(function* (trust: Trust) {
  const { path } = yield* recordOf(trust)
  return yield* Effect.mapError((yield* FileSystem).exists(path), ioFailed(`read ${path}`))
})

/** An agent can give any name, so what it types is trusted only for an agent of that name, and never for a person. */
const agentNamed = (actor: string | null) => `${actor}\nas an agent`

export const isTrusted = (trust: Trust) =>
  Effect.flatMap(CallerIsAgent, (isAgent) =>
    Effect.exists([null, trust.actor, ...(isAgent ? [agentNamed(trust.actor)] : [])], (actor) =>
      isRecorded({ ...trust, actor }),
    ),
  )

/**
 * Whoever gives a command on the command line could have run it themselves, unless they are in a sandbox. A person at a
 * terminal speaks for everyone.
 */
export const trustAsTyped = Effect.fnUntraced(function* (
  project: string,
  commands: ReadonlyArray<string>,
  request: Request,
) {
  if (commands.length === 0 || (yield* Caller).via !== "cli" || (yield* isSandboxed)) return
  const { actor: name } = yield* actingFor(request)
  const actor = (yield* CallerIsAgent) ? agentNamed(name) : (yield* Machine).interactive ? null : name
  for (const command of commands) yield* grantTrust({ project, command, actor })
})
