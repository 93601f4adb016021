import type { Paint, Style } from "../contract/mod.ts"

export type { Style }

export const makeStyle = ({ width, colour }: { readonly width: number; readonly colour: boolean }): Style => {
  const paint =
    (on: number, off: number): Paint =>
    (text) =>
      colour && text !== "" ? `\x1b[${on}m${text}\x1b[${off}m` : text
  const dim = paint(2, 22)
  const cyan = paint(36, 39)
  return {
    width,
    bold: paint(1, 22),
    dim,
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    cyan,
    next: (line) => `${dim("next:")} ${cyan(line)}`,
  }
}

const CONTROLS =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the purpose
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

/** Removes escape sequences, control characters and direction overrides. Tabs and line feeds stay. */
export const stripControls = (text: string): string => text.replace(CONTROLS, "")

/** JSON and YAML leave these control characters as they are, and a terminal would obey them. */
const UNESCAPED_CONTROLS = /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

/** JSON text with the same value, which is safe to print. */
export const escapeControls = (json: string): string =>
  json.replace(UNESCAPED_CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** `stripControls` on every string and key of a JSON value. */
export function stripControlsDeep<A>(value: A): A
export function stripControlsDeep(value: unknown): unknown {
  if (typeof value === "string") return stripControls(value)
  if (Array.isArray(value)) return value.map(stripControlsDeep)
  if (typeof value !== "object" || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [stripControls(key), stripControlsDeep(item)]))
}
