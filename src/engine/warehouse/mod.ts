import { builtIn, type Installed } from "../plugin/sources.ts"
import { warehouseManifest } from "./manifest.ts"
import { warehouse } from "./plugin.ts"

export const referenceWarehouse: Installed = /* @__PURE__ */ builtIn(warehouseManifest, warehouse)
