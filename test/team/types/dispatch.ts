// Only compiled, by `npm run typecheck`. Each marked line must fail to compile.
import * as Effect from "effect/Effect"
import type { ServedOn } from "../../../src/contract/mod.ts"
import type { Serving } from "../../../src/hosts/http/calls.ts"
import type { Caller } from "../../../src/project/mod.ts"
import type { Store } from "../../../src/store/mod.ts"
import { admit, serveAdmitted, type Visitor } from "../../../src/team/mod.ts"

type Needs = Store | Caller
type Dispatch = (visitor: Visitor, operation: ServedOn<Needs>) => Effect.Effect<unknown, unknown, Serving<Needs>>

export const admitted: Dispatch = (visitor, operation) =>
  Effect.flatMap(admit(visitor, operation), (admission) => serveAdmitted(admission, {}))

// @ts-expect-error: only `admit` makes an admission.
export const forged: Dispatch = (visitor, operation) => serveAdmitted({ operation, visitor }, {})

// @ts-expect-error: a server has no caller but the one that an admission brings.
export const direct: Dispatch = (_, operation) => operation.serve({})
