import { testedText } from "../../task/mod.ts"
import type { Output } from "../client.ts"
import { Badge } from "../parts/layout.tsx"
import { Source } from "../parts/source.tsx"
import { LongText } from "../parts/text.tsx"
import { to } from "../router.ts"

type Evidence = Output<"task show">["evidence"]

const Reference = ({ kind, reference }: { readonly kind: Evidence[number]["kind"]; readonly reference: string }) => {
  if (kind === "session") return <Source reference={`session:${reference}`} />
  const text = <code>{reference}</code>
  return kind === "file" ? <a href={to("file", { path: reference })}>{text}</a> : text
}

export const EvidenceRows = ({ evidence }: { readonly evidence: Evidence }) => (
  <ul class="rows evidence">
    {evidence.map(({ kind, ref, exit_code, output, ...files }, at) => (
      <li key={at}>
        <div class="row">
          <Badge>{kind}</Badge>
          <Reference kind={kind} reference={ref} />
          {exit_code !== undefined && (
            <Badge tone={exit_code === 0 ? "good" : "bad"}>
              {exit_code === null ? "timed out" : `exit ${exit_code}`}
            </Badge>
          )}
        </div>
        {testedText(files) && <p class="quiet small">{testedText(files)}</p>}
        {output && <LongText as="output" text={output} lines={6} />}
      </li>
    ))}
  </ul>
)
