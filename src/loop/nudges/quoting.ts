import { oneLine, stripControls, truncate, utf8Length } from "../../platform/mod.ts"

/** Stored text as one bounded line, so that it cannot pose as a part of the message around it. */
export const quoted = (text: string, width = 100): string => truncate(oneLine(stripControls(text)), width)

/** Four bytes a token, which also covers scripts that take several bytes a character. */
export const tokensIn = (line: string): number => (utf8Length(line) + 1) / 4
