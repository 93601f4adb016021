import { command } from "../../contract/mod.ts"
import { staleness } from "../../graph/mod.ts"
import { dateText, minuteText, percent, words } from "../format.ts"
import { Command } from "../parts/command.tsx"
import { Badge, Card, Facts, When } from "../parts/layout.tsx"
import { Sources } from "../parts/source.tsx"
import { Empty, Loaded } from "../parts/states.tsx"
import { Fold, LongText } from "../parts/text.tsx"
import { withParams } from "../router.ts"
import { useRead } from "../use-read.ts"
import { entityUrl } from "./shared.ts"

export const ClaimPanel = ({ claimKey }: { readonly claimKey: string }) => (
  <Card
    title="Claim"
    tools={
      <a class="small" href={withParams({ claim: undefined })}>
        Close
      </a>
    }
  >
    <Loaded from={useRead("graph history", { claim: claimKey })}>
      {({ entries }) => {
        const revisions = entries.filter(({ kind }) => kind === "claim")
        const claim = revisions[0]?.claim
        if (!claim) return <Empty title="This claim was erased">{entries[0]?.summary}</Empty>
        const stale = claim.invalid_at === null && staleness(claim, new Date().toISOString())
        return (
          <>
            {claim.invalid_at && (
              <p class="notice">
                <strong>Ended</strong> on {dateText(claim.invalid_at)}.
              </p>
            )}
            {stale && (
              <p class="notice">
                <strong>Stale:</strong> {stale}.
              </p>
            )}
            <p class="triple">
              <a href={entityUrl(claim.subject_key)}>{claim.subject_key}</a>
              <Badge>{words(claim.predicate)}</Badge>
              <a href={entityUrl(claim.object_key)}>{claim.object_key}</a>
            </p>
            {claim.description && <LongText text={claim.description} lines={8} />}
            <h3>Evidence</h3>
            {claim.evidence.length > 0 ? (
              <Sources references={claim.evidence.map(({ source_ref }) => source_ref)} />
            ) : (
              <p class="quiet">None was given.</p>
            )}
            <Facts
              of={[
                [
                  "Truth",
                  `${words(claim.truth)}, ${percent(claim.confidence)} sure${stale || claim.invalid_at ? " when it was written" : ""}`,
                ],
                ["Environment", claim.environment],
                [
                  "Scope",
                  Object.entries(claim.code_scope)
                    .map((pair) => pair.join(": "))
                    .join(", "),
                ],
                ["True since", minuteText(claim.valid_at)],
                ["True until", claim.valid_until && minuteText(claim.valid_until)],
                ["Ended", claim.invalid_at && minuteText(claim.invalid_at)],
                ["Because", claim.supersession_reason],
                ["Written by", Object.values(claim.created_by).join(", ")],
              ]}
            />
            <h3>History</h3>
            <ol class="timeline">
              {revisions.map(({ action, at }, place) => (
                <li key={place} class="row small">
                  {action}
                  <span class="end quiet">
                    <When at={at} />
                  </span>
                </li>
              ))}
            </ol>
            {claim.invalid_at === null && (
              <Fold name="retract" class="aside" summary="No longer true?">
                {() => <Command line={command`graph retract ${claim.claim_key} -m "no longer true"`} />}
              </Fold>
            )}
          </>
        )
      }}
    </Loaded>
  </Card>
)
