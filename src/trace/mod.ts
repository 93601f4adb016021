export { FailureGroup, failureGroups } from "./analysis/failure-groups.ts"
export {
  FrictionSummary,
  frictionSummary,
  leadingTopics,
  type PerceivedError,
  perceivedErrors,
  TopicSummary,
} from "./analysis/findings.ts"
export { authorOf } from "./convert/authors.ts"
export { claimedTask } from "./convert/task-claims.ts"
export { copyCorpus, knownSessions, replaceCorpus } from "./corpus/backup.ts"
export { needsRebuild } from "./corpus/catalog-version.ts"
export { Corpus, corpusFolder, inCorpus } from "./corpus/corpus.ts"
export { Freshness, inFreshCorpus } from "./corpus/freshness.ts"
export { materialize, SearchedFolder, UnreadableFile } from "./corpus/materialize.ts"
export { workingFolderOf } from "./corpus/planning/candidates.ts"
export { planPass } from "./corpus/planning/plan.ts"
export { verifyCorpus } from "./corpus/recovery/health.ts"
export { Transcripts } from "./corpus/transcripts.ts"
export * from "./errors.ts"
export { gistOf, speakerOf, Turn } from "./export/conversation.ts"
export { SessionLessons, Stints } from "./needs.ts"
export { type Diagnosis, diagnose, isRefusal } from "./rules/failure-signature.ts"
export { unindexedBytes } from "./search/index.ts"
export * from "./service.ts"
export { traceSettings } from "./settings.ts"
export { DuckDb } from "./sql/duckdb.ts"
export { openViews, type Querying } from "./sql/views.ts"
export { keptFindings } from "./storage/findings.ts"
export { askedPlaces, type Place, placeOfRepository, placesOfProject, type Selection } from "./storage/selection.ts"
export { listSessions, type SessionRecord, shortId } from "./storage/sessions.ts"
export { makeMeter } from "./usage/meter.ts"
export { UsageRow, usageReport } from "./usage/report.ts"
export { responseCosts } from "./usage/response-costs.ts"
export { folderName, SessionSummary, summarise } from "./usage/session-summaries.ts"
export type { Meter, Spent, Watched } from "./usage/spent.ts"
export { claimsSeen, NO_TASK, usageByTask } from "./usage/tasks.ts"
