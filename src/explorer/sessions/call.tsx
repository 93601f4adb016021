import { useMemo } from "preact/hooks"
import { isUnder, slashed } from "../../platform/mod.ts"
import { gistOf, type SessionSummary, type Turn } from "../../trace/mod.ts"
import { durationText, plainText } from "../format.ts"
import { Changed, changedIn, Diff } from "../parts/diff.tsx"
import { Badge } from "../parts/layout.tsx"
import { Marked } from "../parts/marking.tsx"
import { Fold, LongText, PathText } from "../parts/text.tsx"
import { to } from "../router.ts"
import { editedFiles, editIn } from "./edits.ts"

const GIST_CHARACTERS = 300

const Arguments = ({ input }: { readonly input: Turn["calls"][number]["input"] }) => (
  <dl class="arguments">
    {Object.entries(input).map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>
          <LongText as="output" text={plainText(value)} lines={16} />
        </dd>
      </div>
    ))}
  </dl>
)

const fromFolder = (path: string, cwd: string | null): string =>
  cwd && path !== cwd && isUnder(slashed(path), slashed(cwd)) ? path.slice(cwd.length + 1) : path

interface CallProps {
  readonly name: string
  readonly call: Turn["calls"][number]
  readonly session: Pick<SessionSummary, "session_id" | "cwd">
  readonly open: boolean
}

/** One line until it is opened. A call that failed starts open. */
export const Call = ({ name, call: { id, tool, input, result }, session, open }: CallProps) => {
  const edit = useMemo(() => editIn(input), [input])
  const hasFailed = result?.is_error === true
  const files = editedFiles(input, edit ?? [])
  const [file, ...others] = files.map((path) => fromFolder(path, session.cwd))
  const summary = (
    <>
      <b class="clip">{tool}</b>
      {file ? <PathText path={file} /> : <code class="clip">{gistOf(input).slice(0, GIST_CHARACTERS)}</code>}
      {others.length > 0 && <span class="quiet tally">and {others.length} more</span>}
      {edit && <Changed {...changedIn(edit)} />}
      {hasFailed && <Badge tone="bad">{result.exit_code ? `exit ${result.exit_code}` : "failed"}</Badge>}
      {result?.duration_ms && result.duration_ms >= 1000 ? (
        <span class="quiet tally wide">{durationText(result.duration_ms)}</span>
      ) : null}
    </>
  )
  return (
    <div data-call={id}>
      <Fold name={name} class={hasFailed ? "call failed" : "call"} summary={summary} open={open || hasFailed}>
        {() => (
          <>
            {edit ? <Diff lines={edit} /> : <Arguments input={input} />}
            <div class="result">
              {result?.content.trim() ? (
                <LongText as="output" text={result.content} lines={12} />
              ) : (
                <p class="quiet small">{result ? "No output." : "No result was recorded."}</p>
              )}
            </div>
            {files.map((path) => (
              <a key={path} class="result small" href={to("file", { path, session: session.session_id })}>
                Who changed <Marked text={path} />
              </a>
            ))}
          </>
        )}
      </Fold>
    </div>
  )
}
