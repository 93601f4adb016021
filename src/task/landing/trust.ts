import * as Effect from "effect/Effect"
import { grantTrust, isTrusted } from "../local/trust.ts"

interface Check {
  readonly project: string
  readonly task: string
  readonly command: string
}

/** No actor has a line break in its name, so this trust serves only to land the one task. */
const landingOf = ({ project, task, command }: Check) => ({ project, command, actor: `${task}\nas it lands` })

/**
 * Lets `task land` run a task's command, which a person has read and approved. A task's evidence cannot stand in for
 * this: a sandboxed agent, an import or another machine may have written it.
 */
export const trustForLanding = (check: Check) => grantTrust(landingOf(check))

export const isTrustedToLand = (check: Check, actor: string) =>
  Effect.exists([{ ...check, actor }, landingOf(check)], isTrusted)
