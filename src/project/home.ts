import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Machine } from "../platform/mod.ts"

/** A path under `ORLOP_HOME`. */
export const homePath = (...names: ReadonlyArray<string>) =>
  Effect.zipWith(Path, Machine, ({ join }, { home }) => join(home, ...names))
