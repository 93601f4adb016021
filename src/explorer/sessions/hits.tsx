import type { Hit, SessionSummary } from "../../trace/mod.ts"
import { More } from "../parts/controls.tsx"
import { Badge, When } from "../parts/layout.tsx"
import { Marked, Marking, patternFor } from "../parts/marking.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { countParam, to } from "../router.ts"
import { useRead } from "../use-read.ts"
import { transcriptFilters } from "./filters.tsx"
import { titleOf, whereOf } from "./naming.ts"

const MOST_HITS = 1000
const KINDS = { message: "message", tool_call: "call", tool_result: "result" }
const LOOKS_LIKE_FILE = /^[^\s:"]+\.[a-z]{1,5}$/

const Titled = ({ session }: { readonly session: SessionSummary }) => (
  <li>
    <a data-row class="covers clamp" href={to("session", { id: session.session_id })}>
      <Marked text={titleOf(session)} />
    </a>
    <div class="row small quiet">
      <Badge>{session.agent}</Badge>
      <span>{[whereOf(session), "its title"].filter(Boolean).join(" · ")}</span>
      <span class="end">
        <When at={session.ended_at} />
      </span>
    </div>
  </li>
)

interface FoundProps {
  readonly hit: Hit
  readonly session: SessionSummary | undefined
  readonly text: string
}

const Found = ({ hit: { session_id, step_id, snippet, agent, origin, kind, ts }, session, text }: FoundProps) => (
  <li>
    <a data-row class="covers clip" href={to("session", { id: session_id, at: step_id ?? undefined, mark: text })}>
      {titleOf(session ?? { session_id, title: null })}
    </a>
    <p class="snippet">
      <Marked text={snippet} />
    </p>
    <div class="row small quiet">
      <Badge>{agent}</Badge>
      <span>
        {[session && whereOf(session), `${origin ?? "tool"} ${KINDS[kind]}`, step_id && `step ${step_id}`]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <span class="end">
        <When at={ts} />
      </span>
    </div>
  </li>
)

export const Hits = ({ text }: { readonly text: string }) => {
  const { input, options } = transcriptFilters()
  const k = Math.min(MOST_HITS, countParam("limit") ?? 25)
  const found = useRead("explorer search", { ...input, text, k }, options)
  return (
    <Loaded from={found} waiting="Searching… In a long history, the daemon may still be building the index.">
      {({ titled, hits, sessions }) =>
        titled.length + hits.length === 0 ? (
          <Empty title="No title, message or tool call has these words">
            Try fewer words, or a longer period. Double quotes keep a phrase together.
          </Empty>
        ) : (
          <Marking.Provider value={patternFor(text)}>
            <ul class="rows">
              {LOOKS_LIKE_FILE.test(text) && (
                <li>
                  <a data-row href={to("file", { path: text })}>
                    See the sessions and tasks that changed <code>{text}</code>
                  </a>
                </li>
              )}
              {titled.map((session) => (
                <Titled key={session.session_id} session={session} />
              ))}
              {hits.map((hit) => (
                <Found
                  key={[hit.session_id, hit.step_id, hit.kind, hit.snippet].join()}
                  {...{ hit, text }}
                  session={sessions.find(({ session_id }) => session_id === hit.session_id)}
                />
              ))}
            </ul>
            {hits.length === k && k < MOST_HITS && <More shown={k} />}
          </Marking.Provider>
        )
      }
    </Loaded>
  )
}
