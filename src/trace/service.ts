import { lazy, Service } from "../contract/mod.ts"

const operations = {
  "trace analyze": lazy(() => import("./operations/analyze.ts"), "traceAnalyze"),
  "trace convert": lazy(() => import("./operations/export.ts"), "traceConvert"),
  "trace cron install": lazy(() => import("./operations/cron.ts"), "cronInstall"),
  "trace cron run": lazy(() => import("./operations/cron.ts"), "cronRun"),
  "trace cron status": lazy(() => import("./operations/cron.ts"), "cronStatus"),
  "trace ddl": lazy(() => import("./operations/publish.ts"), "traceDdl"),
  "trace embed": lazy(() => import("./operations/embed.ts"), "traceEmbed"),
  "trace examples": lazy(() => import("./operations/schema.ts"), "traceExamples"),
  "trace export": lazy(() => import("./operations/export.ts"), "traceExport"),
  "trace failures": lazy(() => import("./operations/failures.ts"), "traceFailures"),
  "trace forget": lazy(() => import("./operations/forget.ts"), "traceForget"),
  "trace import": lazy(() => import("./operations/import.ts"), "traceImport"),
  "trace list": lazy(() => import("./operations/list.ts"), "traceList"),
  "trace materialize": lazy(() => import("./operations/materialize.ts"), "traceMaterialize"),
  "trace prices": lazy(() => import("./operations/prices.ts"), "tracePrices"),
  "trace profile": lazy(() => import("./operations/profile.ts"), "traceProfile"),
  "trace publish": lazy(() => import("./operations/publish.ts"), "tracePublish"),
  "trace query": lazy(() => import("./operations/query.ts"), "traceQuery"),
  "trace resume": lazy(() => import("./operations/resume.ts"), "traceResume"),
  "trace schema": lazy(() => import("./operations/schema.ts"), "traceSchema"),
  "trace search": lazy(() => import("./operations/search.ts"), "traceSearch"),
  "trace show": lazy(() => import("./operations/show.ts"), "traceShow"),
  "trace status": lazy(() => import("./operations/status.ts"), "traceStatus"),
  "trace statusline": lazy(() => import("./operations/statusline.ts"), "traceStatusline"),
  "trace usage": lazy(() => import("./operations/usage.ts"), "traceUsage"),
  "trace validate": lazy(() => import("./operations/import.ts"), "traceValidate"),
}

/** What this machine's agents did, and what it cost. `orlop trace usage` is `Trace.usage({ … })`. */
export class Trace extends Service("Trace", operations)<Trace>() {}
