import type * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { projectReset } from "../../../graph/mod.ts"
import { layerProjectCounts } from "../../../loop/mod.ts"
import { BindingOperations, type ProjectCounts, ProjectOperations, SourceOperations } from "../../../project/mod.ts"
import { StoreOperations } from "../../../store/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"

export const layer: Layer.Layer<ProjectCounts, never, Core> = layerProjectCounts

export const commands: ReadonlyArray<Command> = provideAll(layer, [
  ...Object.values(ProjectOperations),
  ...Object.values(BindingOperations),
  ...Object.values(SourceOperations),
  ...Object.values(StoreOperations),
  projectReset,
])
