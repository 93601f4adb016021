import { type Style, wrap } from "../../platform/mod.ts"
import type { DocumentHit } from "../documents/hits.ts"

/** One section as a bullet: its file and line, its heading, then its text. */
export const documentLines = (
  { path, line, heading, status, text }: DocumentHit,
  style: Style,
): ReadonlyArray<string> => [
  ["-", style.cyan(`${path}:${line}`), style.bold(heading), status && style.yellow(`(${status})`)]
    .filter(Boolean)
    .join(" "),
  ...text
    .split("\n")
    .filter((each) => each.trim())
    .flatMap((each) => wrap(each, style.width - 2))
    .map((each) => `  ${each}`),
]
