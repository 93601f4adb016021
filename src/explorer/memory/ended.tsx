import { factOf } from "../../graph/mod.ts"
import type { Output } from "../client.ts"
import { Badge, When } from "../parts/layout.tsx"
import { withParams } from "../router.ts"

export type Changes = Output<"explorer memory">

/** The claims that no longer hold, which the graph does not draw. */
export const EndedClaims = ({ changes }: { readonly changes: Changes | undefined }) =>
  changes?.ended[0] ? (
    <>
      <h3>Ended claims</h3>
      <ul class="rows" aria-label="Ended claims">
        {changes.ended.map((claim) => (
          <li key={claim.claim_key}>
            <a data-row class="covers clamp ended" href={withParams({ claim: claim.claim_key })}>
              {factOf(claim)}
            </a>
            <div class="row tight small quiet unwrapped">
              <Badge>{claim.superseded_by_object ? "superseded" : "ended"}</Badge>
              <span class="clip">
                {claim.superseded_by_object ? `by ${claim.superseded_by_object}` : claim.supersession_reason}
              </span>
              <span class="end">
                <When at={claim.invalid_at} />
              </span>
            </div>
          </li>
        ))}
      </ul>
      {changes.has_more && <p class="quiet small">Go back in time for those that ended earlier.</p>}
    </>
  ) : null
