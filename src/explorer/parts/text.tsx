// Stored text. It never becomes HTML, and no link in it is made.
import type { ComponentChildren } from "preact"
import { useContext, useState } from "preact/hooks"
import { counted, stripControls } from "../../platform/mod.ts"
import { go, param, withParams } from "../router.ts"
import { Markdown } from "./markdown.tsx"
import { Marked, Marking } from "./marking.tsx"

const CHARACTERS_A_LINE = 160

interface LongTextProps {
  readonly text: string
  readonly as?: "prose" | "output" | "markdown"
  readonly lines?: number
}

/** Text cut to some lines until more is asked for, or unless what was searched for is in the rest. */
export const LongText = ({ text, as = "prose", lines = 24 }: LongTextProps) => {
  const [isAsked, setAsked] = useState<boolean>()
  const whole = stripControls(text).replace(/^\n+/, "").trimEnd()
  const start = whole
    .slice(0, lines * CHARACTERS_A_LINE)
    .split("\n", lines)
    .join("\n")
  const isLong = whole.length - start.length > CHARACTERS_A_LINE
  const pattern = useContext(Marking)
  const isWhole = isAsked ?? pattern?.test(whole.slice(Math.max(0, start.length - CHARACTERS_A_LINE))) ?? false
  const shown = isLong && !isWhole ? `${start}…` : whole
  return (
    <>
      {as === "markdown" ? (
        <Markdown text={shown} />
      ) : (
        <div class={as}>
          <Marked text={shown} />
        </div>
      )}
      {isLong && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setAsked(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${counted(whole.length, "character")}`}
        </button>
      )}
    </>
  )
}

/** One of Orlop's own sentences, which puts commands between backticks. */
export const Worded = ({ text }: { readonly text: string }) => (
  <>
    {text.split(/`([^`]+)`/).map((part, at) =>
      at % 2 === 1 ? (
        <code key={at} class="quoted">
          {part}
        </code>
      ) : (
        part
      ),
    )}
  </>
)

/** A path whose folders give way first, so that the file's name is always seen. */
export const PathText = ({ path }: { readonly path: string }) => {
  const cut = path.search(/[\\/][^\\/]*$/) + 1
  return (
    <code class="path" title={path}>
      <span class="clip">{path.slice(0, cut)}</span>
      <span class="clip">{path.slice(cut)}</span>
    </code>
  )
}

interface FoldProps {
  /** What the URL calls it. No other in the view may have the same. */
  readonly name: string
  readonly summary: ComponentChildren
  readonly class?: string
  /** How it is until the reader says otherwise. */
  readonly open?: boolean
  /** Not drawn until it is opened. */
  readonly children: () => ComponentChildren
}

const MOST_REMEMBERED = 60

const namesIn = (list: "folded" | "unfolded"): ReadonlyArray<string> => param(list)?.split(" ") ?? []

export const Fold = ({ name, summary, open = false, children, class: kind = "" }: FoldProps) => {
  const id = name.replace(/\s/g, "_")
  const isOpen = open ? !namesIn("folded").includes(id) : namesIn("unfolded").includes(id)
  const toggle = (event: Event) => {
    event.preventDefault()
    const listed = (list: "folded" | "unfolded", belongs: boolean) =>
      [...namesIn(list).filter((each) => each !== id), ...(belongs ? [id] : [])].slice(-MOST_REMEMBERED).join(" ")
    go(withParams({ folded: listed("folded", isOpen && open), unfolded: listed("unfolded", !isOpen) }), "replace")
  }
  return (
    <details class={`fold ${kind}`} open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button, and Enter clicks it */}
      <summary data-row onClick={toggle}>
        {summary}
      </summary>
      {isOpen && <div class="unfolded">{children()}</div>}
    </details>
  )
}
