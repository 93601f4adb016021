// Roo Code keeps tasks as Cline does.
import type { Reader } from "../convert/reader.ts"
import { cacheWithin } from "../convert/usage.ts"
import { openingOf, taskReader } from "./cline/tasks.ts"

export const reader: Reader = {
  // Its input includes the cache. Older versions left it out, which `cacheWithin` tells by the counts.
  ...taskReader(cacheWithin),
  coverage: { tokens: "each response", cache: "yes", failures: "yes", checked: "a description" },
  layout: /\/rooveterinaryinc\.roo-cline\/tasks\/[^/]+\/api_conversation_history\.json$/,
  isLike: ["roo-code", "cline"],
  wrote: (record) => /# Current Workspace Directory|<slug>[^<]+<\/slug>/.test(openingOf(record)),
}
