// Preloaded into a measured process: writes its peak resident memory, in MB, when it exits.
if (require("node:worker_threads").isMainThread) {
  process.once("exit", () =>
    require("node:fs").writeFileSync(process.env.PEAK_REPORT, String((process.resourceUsage().maxRSS * 1024) / 1e6)),
  )
}
