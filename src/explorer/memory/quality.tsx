import { grouped } from "../../platform/mod.ts"
import { sentence, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { More } from "../parts/controls.tsx"
import { Badge, Page } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold } from "../parts/text.tsx"
import { countParam, param, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { MEMORY_TABS, memoryUrl } from "./shared.ts"

/** Checking 100,000 claims takes seconds, so a large memory gets a quick look first. */
const LATEST = 5000

export const QualityView = () => {
  const report = useRead("graph quality summary", {
    latest: param("check") === "all" ? undefined : LATEST,
    limit: countParam("limit") ?? 50,
  })
  return (
    <Page title="Memory" tabs={MEMORY_TABS}>
      <Loaded from={report} waiting="Checking…">
        {({ counts, findings, total, unexamined }) => (
          <>
            {unexamined > 0 && (
              <p class="notice">
                Only the latest {grouped(LATEST)} of {grouped(LATEST + unexamined)} changes were checked.{" "}
                <a href={withParams({ check: "all" })}>Check everything</a>, which takes a while.
              </p>
            )}
            <div class="row">
              {Object.entries(counts).map(
                ([name, count]) =>
                  count > 0 && (
                    <span key={name} class="chip warn">
                      {sentence(words(name))}: {grouped(count)}
                    </span>
                  ),
              )}
            </div>
            <div class="card flush">
              {total === 0 && (
                <Empty title="Nothing wrong was found">
                  Stale, conflicting, duplicate and unsupported claims would be listed here, each with the command that
                  mends it.
                </Empty>
              )}
              <ul class="bare folds">
                {findings.map(({ id, kind, severity, message, entity_keys, claim_keys, suggested_action }) => (
                  <li key={id}>
                    <Fold
                      name={id}
                      summary={
                        <>
                          <span class="clamp grow">{message}</span>
                          <Badge tone={severity === "error" ? "bad" : "warn"}>{words(kind)}</Badge>
                        </>
                      }
                    >
                      {() => (
                        <>
                          <div class="row">
                            {entity_keys.map((key) => (
                              <a key={key} href={memoryUrl(key, claim_keys.length === 1 ? claim_keys[0] : undefined)}>
                                {key}
                              </a>
                            ))}
                          </div>
                          <Command line={suggested_action} />
                        </>
                      )}
                    </Fold>
                  </li>
                ))}
              </ul>
              <More shown={findings.length} total={total} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  )
}
