import { switchTheme } from "./theme.ts"

const all = (selector: string) => Array.from(document.querySelectorAll<HTMLElement>(selector))

const moveAmongRows = (step: 1 | -1) => () => {
  const rows = all("main [data-row]").filter((row) => row.checkVisibility())
  // The focus may be on no row, as it is on a step that a link led to.
  const from = document.activeElement?.closest("main *")
  const lies = (side: number) => (row: HTMLElement) => !from || (from.compareDocumentPosition(row) & side) !== 0
  const next =
    step === 1 || !from
      ? rows.find(lies(Node.DOCUMENT_POSITION_FOLLOWING))
      : rows.findLast(lies(Node.DOCUMENT_POSITION_PRECEDING))
  next?.focus()
}

const SECTIONS = ["1", "2", "3", "4", "5", "6", "7"]

const ACTIONS: Readonly<Record<string, () => void>> = {
  ...Object.fromEntries(SECTIONS.map((key, at) => [key, () => all("#sections a")[at]?.click()])),
  "/": () => all("input[type=search]")[0]?.focus(),
  j: moveAmongRows(1),
  k: moveAmongRows(-1),
  t: switchTheme,
  "?": () => document.querySelector("dialog")?.showModal(),
}

export const SHORTCUTS: ReadonlyArray<readonly [keys: ReadonlyArray<string>, does: string]> = [
  [["1", "…", "7"], "Go to a section"],
  [["/"], "Search this view"],
  [["j", "k"], "Next or previous row"],
  [["Enter"], "Open or unfold the row"],
  [["←", "→"], "Move along a chart"],
  [["Esc"], "Leave a field, or close this"],
  [["t"], "Switch between light and dark"],
  [["?"], "Show these keys"],
]

export const listenForKeys = (): void =>
  addEventListener("keydown", (event) => {
    const { target, key } = event
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      if (key !== "Escape") return
      event.preventDefault()
      return target.blur()
    }
    const action = ACTIONS[key]
    if (!action || event.metaKey || event.ctrlKey || event.altKey || document.querySelector("dialog[open]")) return
    event.preventDefault()
    action()
  })
