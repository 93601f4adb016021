import type * as All from "./mod.ts"

/** One operation where it is called often or must answer quickly, else all. */
export const loadTraceOperations = async (verb: string | undefined): Promise<Partial<typeof All>> => {
  switch (verb) {
    case "usage":
      return { usage: (await import("./usage.ts")).traceUsage }
    case "statusline":
      return { statusline: (await import("./statusline.ts")).traceStatusline }
    case "materialize":
      return { materialize: (await import("./materialize.ts")).traceMaterialize }
    case "search":
      return { search: (await import("./search.ts")).traceSearch }
    case "query":
      return { query: (await import("./query.ts")).traceQuery }
    default:
      return import("./mod.ts")
  }
}
