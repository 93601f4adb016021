import type { ComponentChildren } from "preact"
import { More } from "./controls.tsx"
import { When } from "./layout.tsx"

interface Moment {
  readonly key: string | number
  readonly at: string
  readonly heading: ComponentChildren
  readonly body: ComponentChildren
}

/** The latest `limit` events of a log, given oldest first and shown newest first. */
export const Timeline = ({ moments, limit }: { readonly moments: ReadonlyArray<Moment>; readonly limit: number }) => (
  <>
    <ol class="timeline">
      {moments.toReversed().map(({ key, at, heading, body }) => (
        <li key={key}>
          <div class="row small quiet">
            {heading}
            <span class="end">
              <When at={at} />
            </span>
          </div>
          {body}
        </li>
      ))}
    </ol>
    {moments.length === limit && <More shown={limit} />}
  </>
)
