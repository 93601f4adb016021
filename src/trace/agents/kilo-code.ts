// Kilo's older extension was made from Roo Code.
import type { Reader } from "../convert/reader.ts"
import { reader as rooCode } from "./roo-code.ts"

export const reader: Reader = {
  ...rooCode,
  layout: /\/kilocode\.kilo-code\/tasks\/[^/]+\/api_conversation_history\.json$/,
}
