import { counted } from "../../platform/mod.ts"
import { More } from "../parts/controls.tsx"
import { Badge, Card, When } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, to } from "../router.ts"
import { transcriptFilters } from "../sessions/filters.tsx"
import { useRead } from "../use-read.ts"

export const Failures = () => {
  const { input, options } = transcriptFilters()
  const found = useRead("trace failures", { ...input, limit: countParam("limit") ?? 5 }, options)
  return (
    <Card
      title="Recurring failures"
      tools={
        found.data?.failed_calls ? (
          <span class="quiet small">{counted(found.data.failed_calls, "failed call")}</span>
        ) : undefined
      }
    >
      <Loaded from={found}>
        {({ failures, groups }) =>
          groups === 0 ? (
            <Empty title="No failed tool call is recorded">
              Failed calls are grouped here by what went wrong, those in the most sessions first.
            </Empty>
          ) : (
            <>
              <ul class="rows">
                {failures.map(({ signature, sessions, count, tools, last_seen }) => (
                  <li key={signature}>
                    <a data-row class="covers mono clamp" href={to("failure", { signature })}>
                      {signature}
                    </a>
                    <div class="row small quiet">
                      <Badge tone={sessions > 1 ? "bad" : "plain"}>{counted(sessions, "session")}</Badge>
                      <span>
                        {count === 1 ? "once" : counted(count, "time")} in {tools.join(", ")}
                      </span>
                      <span class="end">
                        <When at={last_seen} />
                      </span>
                    </div>
                  </li>
                ))}
              </ul>
              <More shown={failures.length} total={groups} />
            </>
          )
        }
      </Loaded>
    </Card>
  )
}
