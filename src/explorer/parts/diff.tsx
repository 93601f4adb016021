import { useContext, useState } from "preact/hooks"
import { counted, stripControls } from "../../platform/mod.ts"
import type { DiffLine } from "../sessions/edits.ts"
import { Marked, Marking } from "./marking.tsx"

const DIFF_LINES = 120
const TAGS = { added: "ins", removed: "del", same: "span", heading: "b" } as const

export const Diff = ({ lines }: { readonly lines: ReadonlyArray<DiffLine> }) => {
  const [isAsked, setAsked] = useState(false)
  const pattern = useContext(Marking)
  const isWhole =
    isAsked || lines.length <= DIFF_LINES || lines.slice(DIFF_LINES).some(({ text }) => pattern?.test(text))
  return (
    <>
      <div class="output diff">
        {lines.slice(0, isWhole ? undefined : DIFF_LINES).map(({ kind, text }, at) => {
          const Tag = TAGS[kind]
          return (
            <Tag key={at}>
              <Marked text={stripControls(text)} />
            </Tag>
          )
        })}
      </div>
      {!isWhole && (
        <button type="button" class="link" onClick={() => setAsked(true)}>
          Show all {counted(lines.length, "line")}
        </button>
      )}
    </>
  )
}

export const Changed = ({ added, removed }: { readonly added: number; readonly removed: number }) => (
  <span class="tally">
    <span class="good">+{added}</span> <span class="bad">−{removed}</span>
  </span>
)

export const changedIn = (lines: ReadonlyArray<DiffLine>) => ({
  added: lines.filter(({ kind }) => kind === "added").length,
  removed: lines.filter(({ kind }) => kind === "removed").length,
})
