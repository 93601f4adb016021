import { useMemo, useState } from "preact/hooks"
import { counted } from "../../platform/mod.ts"
import { gistOf, type Turn } from "../../trace/mod.ts"
import { durationText, plainText } from "../format.ts"
import { Badge } from "../parts/layout.tsx"
import { Fold, LongText } from "../parts/text.tsx"
import { type DiffLine, editIn, patchedFiles } from "./edits.ts"

const DIFF_LINES = 120
const GIST_CHARACTERS = 300
const TAGS = { added: "ins", removed: "del", same: "span", heading: "b" } as const

const Diff = ({ lines }: { readonly lines: ReadonlyArray<DiffLine> }) => {
  const [isWhole, setWhole] = useState(lines.length <= DIFF_LINES)
  return (
    <>
      <div class="output diff">
        {lines.slice(0, isWhole ? undefined : DIFF_LINES).map(({ kind, text }, at) => {
          const Tag = TAGS[kind]
          return <Tag key={at}>{text}</Tag>
        })}
      </div>
      {!isWhole && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show all {counted(lines.length, "line")}
        </button>
      )}
    </>
  )
}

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

/** One line until it is opened. A call that failed starts open. */
export const Call = ({
  call: { tool, input, result },
  open,
}: {
  readonly call: Turn["calls"][number]
  readonly open: boolean
}) => {
  const edit = useMemo(() => editIn(input), [input])
  const hasFailed = result?.is_error === true
  const count = (wanted: DiffLine["kind"]) => edit?.filter(({ kind }) => kind === wanted).length
  const summary = (
    <>
      <b>{tool}</b>
      <code class="clip">{patchedFiles(edit ?? []).join(", ") || gistOf(input).slice(0, GIST_CHARACTERS)}</code>
      {edit && (
        <span class="tally">
          <span class="good">+{count("added")}</span> <span class="bad">−{count("removed")}</span>
        </span>
      )}
      {hasFailed && <Badge tone="bad">{result.exit_code ? `exit ${result.exit_code}` : "failed"}</Badge>}
      {result?.duration_ms && result.duration_ms >= 1000 ? (
        <span class="quiet tally wide">{durationText(result.duration_ms)}</span>
      ) : null}
    </>
  )
  return (
    <Fold class={hasFailed ? "call failed" : "call"} summary={summary} open={open || hasFailed}>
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
        </>
      )}
    </Fold>
  )
}
