// The systems are offered to each other as small services. Few commands ask, so what answers is loaded only then.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Feedback, Redactor } from "../../contract/mod.ts"
import type { SearchIndex } from "../../graph/mod.ts"
import { lazilyOn, type Machine } from "../../platform/mod.ts"
import type { Caller, Projects, Settings } from "../../project/mod.ts"
import type { Ids, LocalDatabases, Store } from "../../store/mod.ts"

type Home = Machine | FileSystem | Path | Ids | Store | SearchIndex | LocalDatabases | Projects | Redactor
export type Needs = Home | Caller | Settings | Feedback

export const loadCost = () => import("./task-cost.ts")

/** Gives the function that loads some code and runs it on the services at hand. */
export const onDemand = Effect.map(Effect.context<Needs>(), lazilyOn)
