// A session that is closed writes nothing, so the daemon watches the processes of those that a page has been shown.
import * as Context from "effect/Context"

/** The daemon gives its reads one that takes note. Each id is watched until its process ends. */
export class ListedProcesses extends Context.Reference<ListedProcesses>()("orlop/ListedProcesses", {
  defaultValue: (): { readonly add: (pid: number) => unknown } => ({ add: () => undefined }),
}) {}
