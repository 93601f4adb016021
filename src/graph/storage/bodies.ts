// A revision's JSON leaves out each field that has its usual value, which makes a typical row a third smaller.
import { identity } from "effect/Function"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { json, trusted } from "../../store/mod.ts"
import type { Claim, Entity, Properties } from "../rules/model.ts"

const USUAL_CLAIM = {
  truth: "agent_claim",
  confidence: 1,
  description: null,
  environment: null,
  code_scope: {},
  evidence: [],
  source_system: "agent",
  created_by: {},
  properties: {},
  valid_until: null,
  invalid_at: null,
  expired_at: null,
  superseded_by_object: null,
  supersession_reason: null,
} satisfies Partial<Claim>

const USUAL_ENTITY = {
  version: 1,
  name: null,
  summary: null,
  description: null,
  properties: {},
  merged_into: null,
  invalid_at: null,
} satisfies Partial<Entity>

const encode = (usual: Properties, value: Properties): string => {
  const unusual: Record<string, unknown> = {}
  for (const name in value) {
    const field = value[name]
    const isEmpty = Predicate.isObject(field) && Object.keys(field).length === 0
    if (!isEmpty && field !== usual[name]) unusual[name] = field
  }
  return JSON.stringify(unusual)
}

export const encodeClaim = (claim: Claim): string => encode(USUAL_CLAIM, claim)
export const encodeEntity = (entity: Entity): string => encode(USUAL_ENTITY, entity)

/** A search reads thousands of bodies, and a scan all of them. */
const bodyWith = <A>(usual: Partial<A>): Schema.Schema<A, string> =>
  Schema.transform(json(trusted<A>()), trusted<A>(), {
    // A second spread would take V8 several times as long.
    decode: (unusual) => Object.assign({}, usual, unusual),
    encode: identity,
  })

export const ClaimBody = bodyWith<Claim>(USUAL_CLAIM)
export const EntityBody = bodyWith<Entity>(USUAL_ENTITY)
