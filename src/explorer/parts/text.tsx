// Stored text. It only ever becomes text nodes: no markup in it is read, and no link in it is made.
import type { ComponentChildren } from "preact"
import { useState } from "preact/hooks"
import { counted, stripControls } from "../../platform/mod.ts"

const CHARACTERS_A_LINE = 160

interface LongTextProps {
  readonly text: string
  readonly as?: "prose" | "output"
  readonly lines?: number
}

/** Text as it was typed, cut to some lines until more is asked for. */
export const LongText = ({ text, as = "prose", lines = 24 }: LongTextProps) => {
  const [isWhole, setWhole] = useState(false)
  const whole = stripControls(text).replace(/^\n+/, "").trimEnd()
  const start = whole
    .slice(0, lines * CHARACTERS_A_LINE)
    .split("\n", lines)
    .join("\n")
  const isLong = whole.length - start.length > CHARACTERS_A_LINE
  return (
    <>
      <div class={as}>{isLong && !isWhole ? `${start}…` : whole}</div>
      {isLong && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${counted(whole.length, "character")}`}
        </button>
      )}
    </>
  )
}

interface FoldProps {
  readonly summary: ComponentChildren
  readonly class?: string
  readonly open?: boolean
  /** Not drawn until it is opened. */
  readonly children: () => ComponentChildren
}

export const Fold = ({ summary, open = false, children, class: kind = "" }: FoldProps) => {
  const [toggled, setToggled] = useState<boolean>()
  const isOpen = toggled ?? open
  return (
    <details
      class={`fold ${kind}`}
      open={isOpen}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setToggled(currentTarget.open)}
    >
      <summary data-row>{summary}</summary>
      {isOpen && <div class="unfolded">{children()}</div>}
    </details>
  )
}

/** Text with the words that were searched for marked. */
export const Marked = ({ text, query }: { readonly text: string; readonly query: string }) => {
  const terms = query.match(/[\p{L}\p{N}]{2,}/gu)
  const parts = terms ? text.split(new RegExp(`(${terms.join("|")})`, "iu")) : [text]
  return <>{parts.map((part, at) => (at % 2 === 1 ? <mark key={at}>{part}</mark> : part))}</>
}
