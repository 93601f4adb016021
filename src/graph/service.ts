import { lazy, Service } from "../contract/mod.ts"

const operations = {
  "graph accept": lazy(() => import("./operations/rules.ts"), "accept"),
  "graph bulk apply": lazy(() => import("./operations/bulk.ts"), "bulkApply"),
  "graph catalog": lazy(() => import("./operations/catalog.ts"), "catalog"),
  "graph commit": lazy(() => import("./operations/write.ts"), "commit"),
  "graph describe": lazy(() => import("./operations/catalog.ts"), "describe"),
  "graph export": lazy(() => import("./operations/snapshot.ts"), "exportGraph"),
  "graph forget": lazy(() => import("./operations/upkeep.ts"), "forget"),
  "graph history": lazy(() => import("./operations/history.ts"), "history"),
  "graph import": lazy(() => import("./operations/snapshot.ts"), "importGraph"),
  "graph inbox add": lazy(() => import("./operations/inbox.ts"), "add"),
  "graph inbox apply": lazy(() => import("./operations/inbox.ts"), "apply"),
  "graph inbox claim": lazy(() => import("./operations/inbox.ts"), "claim"),
  "graph inbox close": lazy(() => import("./operations/inbox.ts"), "close"),
  "graph inbox list": lazy(() => import("./operations/inbox.ts"), "list"),
  "graph inbox mark-applied": lazy(() => import("./operations/inbox.ts"), "markApplied"),
  "graph inbox mark-rejected": lazy(() => import("./operations/inbox.ts"), "markRejected"),
  "graph inbox show": lazy(() => import("./operations/inbox.ts"), "show"),
  "graph mutate": lazy(() => import("./operations/write.ts"), "mutate"),
  "graph mutation-template": lazy(() => import("./operations/catalog.ts"), "mutationTemplate"),
  "graph neighborhood": lazy(() => import("./operations/explore.ts"), "neighborhood"),
  "graph propose": lazy(() => import("./operations/write.ts"), "propose"),
  "graph quality conflicting-claims": lazy(() => import("./operations/quality.ts"), "conflictingClaims"),
  "graph quality duplicate-candidates": lazy(() => import("./operations/quality.ts"), "duplicateCandidates"),
  "graph quality entity-label-drift": lazy(() => import("./operations/quality.ts"), "entityLabelDrift"),
  "graph quality low-confidence": lazy(() => import("./operations/quality.ts"), "lowConfidence"),
  "graph quality orphan-entities": lazy(() => import("./operations/quality.ts"), "orphanEntities"),
  "graph quality projection-drift": lazy(() => import("./operations/quality.ts"), "projectionDrift"),
  "graph quality stale-facts": lazy(() => import("./operations/quality.ts"), "staleFacts"),
  "graph quality summary": lazy(() => import("./operations/quality.ts"), "summary"),
  "graph read": lazy(() => import("./operations/read.ts"), "read"),
  "graph repair": lazy(() => import("./operations/upkeep.ts"), "repair"),
  "graph retract": lazy(() => import("./operations/write.ts"), "retract"),
  "graph rules": lazy(() => import("./operations/rules.ts"), "rules"),
  "graph search-entities": lazy(() => import("./operations/explore.ts"), "entitySearch"),
  "graph status": lazy(() => import("./operations/catalog.ts"), "status"),
  record: lazy(() => import("./operations/record.ts"), "record"),
  resolve: lazy(() => import("./operations/query.ts"), "resolve"),
  search: lazy(() => import("./operations/query.ts"), "search"),
  "timeline recent": lazy(() => import("./operations/read.ts"), "timelineRecent"),
}

/** Project memory. `orlop graph inbox list` is `Graph.inboxList({ … })`, and `orlop search` is `Graph.search({ … })`. */
export class Graph extends Service("Graph", operations)<Graph>() {}

/** It is a method of `Project`, as its name says. */
export const resetOperation = { "project reset": lazy(() => import("./operations/reset.ts"), "projectReset") }
