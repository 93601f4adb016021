// Only what erasing needs. An `import()` of a whole `mod.ts` would bundle all of that folder into every hook.

export { inCopies } from "../../backup/leftovers/copies.ts"
export { clearFiles } from "../../backup/leftovers/files.ts"
export { layerArchives } from "./archives.ts"
