import * as Predicate from "effect/Predicate"
import type { Capability } from "../plugin/manifest.ts"
import type { Spent } from "./budget.ts"
import { isAboveLow, reasons, type Values } from "./fields.ts"
import type { Enrollment, Mandate, Mode, PolicyDecision, Request } from "./records.ts"
import { hasPassed } from "./timing.ts"

export const MODE_MEANS: Readonly<Record<Mode, string>> = {
  observe: "nothing is dispatched; it only records what it would do",
  supervised: "every action waits for your approval",
  delegated: "low-risk actions run by themselves; the rest wait for your approval",
  paused: "nothing new is planned or dispatched",
}

export const dispatches = (mode: Mode): boolean => mode === "supervised" || mode === "delegated"

/** A person has approved, when they granted it, every action that the mandate covers. */
export const APPROVED_IN_ADVANCE = "approved-in-advance"

export const isApprovedInAdvance = (mandate: Mandate | undefined): boolean =>
  mandate?.permissions.includes(APPROVED_IN_ADVANCE) ?? false

/** What was approved in advance needs no mode to let it run, and only a pause holds it. */
export const modeUnder = (mandate: Mandate | undefined, mode: Mode): Mode =>
  isApprovedInAdvance(mandate) && mode !== "paused" ? "delegated" : mode

export interface Case {
  readonly request: Request
  /** The proposal's own parameters, which limits bind too. */
  readonly proposed: Values
  /** Absent for an opaque family. */
  readonly capability: Capability | undefined
  /** Of the manifest as it is now. */
  readonly fingerprint: string
  readonly mandate: Mandate | undefined
  readonly enrollments: ReadonlyArray<Enrollment>
  readonly mode: Mode
  readonly spent: ReadonlyArray<Spent>
  readonly approved: boolean
  readonly now: number
}

const bound = (range: unknown, side: "min" | "max"): number | undefined =>
  Predicate.hasProperty(range, side) && typeof range[side] === "number" ? range[side] : undefined

/** Each set of limits must hold, which is their intersection. A limited value must be a number. */
export const limitBreaches = (limits: Values, parameters: Values): ReadonlyArray<string> =>
  Object.entries(parameters).flatMap(([name, value]) => {
    const [min, max] = [bound(limits[name], "min"), bound(limits[name], "max")]
    if (min === undefined && max === undefined) return []
    if (typeof value !== "number") return [`${name} is limited, and is not a number`]
    return reasons(
      min !== undefined && value < min && `${name} ${value} is below the limit of ${min}`,
      max !== undefined && value > max && `${name} ${value} is above the limit of ${max}`,
    )
  })

/** Why a mandate grants nothing now, whatever is asked. */
export const lapses = (mandate: Mandate | undefined, now: number): ReadonlyArray<string> =>
  mandate
    ? reasons(
        mandate.revoked && `${mandate.id} is revoked`,
        hasPassed(mandate.expires_at, now) && `${mandate.id} has expired`,
      )
    : ["there is no mandate"]

const outside = (grant: Mandate | Enrollment, { request, capability, proposed }: Case): ReadonlyArray<string> => {
  const privacy = capability?.privacy_class
  return [
    ...reasons(
      grant.plugin_id !== request.plugin_id && `${grant.id} does not cover ${request.plugin_id}`,
      !grant.target_ids.includes(request.target_id) && `${grant.id} does not cover ${request.target_id}`,
      !grant.entity_ids.includes(request.entity_id) && `${grant.id} does not cover ${request.entity_id}`,
      !grant.families.includes(request.family) && `${grant.id} does not cover ${request.family}`,
      (privacy === "sensitive" || privacy === "camera") &&
        !grant.privacy.includes(privacy) &&
        `${grant.id} does not grant ${privacy} access`,
    ),
    ...limitBreaches(grant.limits, request.parameters),
    ...limitBreaches(grant.limits, proposed),
  ]
}

const denials = (asked: Case): ReadonlyArray<string> => {
  const { request, capability, mandate, enrollments, now } = asked
  return [
    ...lapses(mandate, now),
    ...reasons(
      !capability && `${request.family} is opaque, so it can only be read`,
      capability?.risk_class === "read_only" && `${request.family} is read-only`,
      mandate &&
        mandate.fingerprints[request.family] !== asked.fingerprint &&
        `${request.plugin_id} has changed since ${mandate.id} was granted`,
      ...enrollments.map(({ id, state }) => state !== "enabled" && `${id} is ${state}`),
      ...enrollments.map(({ id, expires_at }) => hasPassed(expires_at, now) && `${id} has expired`),
    ),
    ...limitBreaches(capability?.limits ?? {}, request.parameters),
    ...limitBreaches(capability?.limits ?? {}, asked.proposed),
    ...[...(mandate ? [mandate] : []), ...enrollments].flatMap((grant) => outside(grant, asked)),
  ]
}

/** The gravest outcome that applies, with all of its reasons. No mode and no approval lifts a denial. */
export const decide = (asked: Case): PolicyDecision => {
  const { mandate, capability, mode, approved, now } = asked
  const outcomes = {
    DENY: denials(asked),
    DEFER: reasons(
      mandate && !hasPassed(mandate.valid_from, now) && `${mandate.id} is not valid until ${mandate.valid_from}`,
      ...asked.spent.map(({ reason }) => reason),
    ),
    REQUIRE_APPROVAL: approved
      ? []
      : reasons(
          mode === "supervised" && "the mode is supervised",
          capability && isAboveLow(capability.risk_class) && `its risk is ${capability.risk_class}`,
        ),
  }
  const outcome = (["DENY", "DEFER", "REQUIRE_APPROVAL"] as const).find((each) => outcomes[each].length > 0)
  return outcome ? { outcome, reasons: [...new Set(outcomes[outcome])] } : { outcome: "ALLOW", reasons: [] }
}
