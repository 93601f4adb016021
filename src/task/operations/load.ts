import type * as All from "./mod.ts"

/** The operations under one verb where agents call it often, else all. Defining them all adds a tenth to a command's time. */
export const loadTaskOperations = (verb: string | undefined): Promise<Partial<typeof All>> => {
  switch (verb) {
    case "add":
    case "note":
      return import("./write.ts")
    case "claim":
    case "release":
      return import("./claim.ts")
    case "ready":
    case "list":
    case "board":
      return import("./lists.ts")
    case "check":
      return import("./criteria.ts")
    case "done":
    case "review":
      return import("./finish.ts")
    case "show":
    case "inbox":
      return import("./observe.ts")
    default:
      return import("./mod.ts")
  }
}
