import { costText } from "../../model/mod.ts"
import { counted, grouped } from "../../platform/mod.ts"
import { folderName, type SessionSummary, shortId } from "../../trace/mod.ts"
import { More, Search, Select } from "../parts/controls.tsx"
import { Badge, Page, When } from "../parts/layout.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Marked } from "../parts/text.tsx"
import { choice, countParam, param, to, withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { NoSessions, TranscriptFilters, transcriptFilters } from "./filters.tsx"

const MOST_HITS = 1000

const SessionRow = ({ session }: { readonly session: SessionSummary }) => (
  <tr>
    <td class="main">
      <a data-row class="covers clip" href={to("session", { id: session.session_id })}>
        {session.title ?? shortId(session.session_id)}
      </a>
      <span class="quiet small clip">
        {[folderName(session.cwd), session.git_branch, session.model].filter(Boolean).join(" · ")}
      </span>
    </td>
    <td class="wide">
      <Badge>{session.agent}</Badge>
    </td>
    <td class="wide number">{grouped(session.steps)}</td>
    <td class="number">{costText(session)}</td>
    <td class="number quiet">
      <When at={session.ended_at} />
    </td>
  </tr>
)

const Sessions = () => {
  const { input, options } = transcriptFilters()
  const list = useRead(
    "trace list",
    { ...input, sort: choice("sort", ["recent", "cost"]), limit: countParam("limit") ?? 50 },
    options,
  )
  return (
    <Loaded from={list}>
      {({ sessions, total }) =>
        total === 0 ? (
          <NoSessions />
        ) : (
          <>
            <table>
              <thead>
                <tr>
                  <th>{counted(total, "session")}</th>
                  <th class="wide">Agent</th>
                  <th class="wide number">Steps</th>
                  <th class="number">Cost</th>
                  <th class="number">Last step</th>
                </tr>
              </thead>
              <tbody>
                {sessions.map((session) => (
                  <SessionRow key={session.session_id} session={session} />
                ))}
              </tbody>
            </table>
            <More shown={sessions.length} total={total} />
          </>
        )
      }
    </Loaded>
  )
}

const KINDS = { message: "message", tool_call: "call", tool_result: "result" }

const Hits = ({ text }: { readonly text: string }) => {
  const { input, options } = transcriptFilters()
  const k = Math.min(MOST_HITS, countParam("limit") ?? 25)
  // By keywords, so that typing never calls a model.
  const found = useRead("trace search", { ...input, text, k, mode: "lexical" }, options)
  return (
    <Loaded from={found} waiting="Searching… In a long history, the daemon may still be building the index.">
      {({ hits }) =>
        hits.length === 0 ? (
          <Empty title="No message or tool call has these words">
            Try fewer words, or a longer period. Double quotes keep a phrase together.
          </Empty>
        ) : (
          <>
            <ul class="rows">
              {hits.map(({ session_id, step_id, snippet, agent, origin, kind, ts }, at) => (
                <li key={at}>
                  <div class="row small quiet">
                    <a data-row class="covers" href={to("session", { id: session_id, at: step_id ?? undefined })}>
                      Session {shortId(session_id)}
                      {step_id && `, step ${step_id}`}
                    </a>
                    <Badge>{agent}</Badge>
                    <span>
                      {origin ?? "tool"} {KINDS[kind]}
                    </span>
                    <span class="end">
                      <When at={ts} />
                    </span>
                  </div>
                  <p>
                    <Marked text={snippet} query={text} />
                  </p>
                </li>
              ))}
            </ul>
            {hits.length === k && k < MOST_HITS && <More shown={k} />}
          </>
        )
      }
    </Loaded>
  )
}

export const SessionsView = () => {
  const [text, from, until] = [param("q"), param("from"), param("until")]
  const agents = useRead("trace usage", { by: "agent" }, { everywhere: true }).data?.rows.map(({ key }) => key) ?? []
  const names = [...new Set([...agents, param("agent") ?? []].flat())]
  return (
    <Page title="Sessions" tools={<TranscriptFilters />}>
      <div class="row toolbar">
        <Search label="Search messages, commands and output" />
        {from && (
          <a
            class="chip"
            href={withParams({ from: undefined, until: undefined })}
            aria-label={`Stop showing only ${from} to ${until}`}
          >
            {from === until ? from : `${from} to ${until ?? "now"}`} ×
          </a>
        )}
        <Select
          name="agent"
          label="Agent"
          options={[["", "All agents"], ...names.map((name) => [name, name] as const)]}
        />
        {!text && (
          <Select
            name="sort"
            label="Order"
            options={[
              ["recent", "Newest first"],
              ["cost", "Costliest first"],
            ]}
          />
        )}
      </div>
      <div class="card flush">{text ? <Hits text={text} /> : <Sessions />}</div>
    </Page>
  )
}
