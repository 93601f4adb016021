import { switchTheme } from "./theme.ts"

const all = (selector: string) => Array.from(document.querySelectorAll<HTMLElement>(selector))

const moveAmongRows = (step: 1 | -1) => () => {
  const rows = all("main [data-row]").filter((row) => row.checkVisibility())
  const at = rows.findLastIndex((row) => row.contains(document.activeElement))
  rows[at < 0 ? 0 : at + step]?.focus()
}

const SECTIONS = ["1", "2", "3", "4", "5"]

const ACTIONS: Readonly<Record<string, () => void>> = {
  ...Object.fromEntries(SECTIONS.map((key, at) => [key, () => all("#sections a")[at]?.click()])),
  "/": () => all("input[type=search]")[0]?.focus(),
  j: moveAmongRows(1),
  k: moveAmongRows(-1),
  t: switchTheme,
  "?": () => document.querySelector("dialog")?.showModal(),
}

export const SHORTCUTS: ReadonlyArray<readonly [keys: ReadonlyArray<string>, does: string]> = [
  [SECTIONS, "Go to a section"],
  [["/"], "Search this view"],
  [["j", "k"], "Next or previous row"],
  [["Enter"], "Open or unfold the row"],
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
