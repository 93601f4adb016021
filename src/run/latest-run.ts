import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { LatestRun } from "../loop/mod.ts"
import { lazilyOn, type Machine } from "../platform/mod.ts"
import type { Caller, Projects } from "../project/mod.ts"
import type { Ids, Store } from "../store/mod.ts"
import type { TaskService } from "../task/mod.ts"

type Needs = Machine | FileSystem | Path | Ids | Store | Projects | Caller | TaskService

export const layerLatestRun: Layer.Layer<LatestRun, never, Needs> = Layer.effect(
  LatestRun,
  Effect.map(Effect.context<Needs>(), (context) => ({
    report: lazilyOn(context)(
      () => import("./backlog/latest.ts"),
      ({ latestReport }) => latestReport,
    ),
  })),
)
