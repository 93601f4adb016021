const PATTERNS: ReadonlyArray<RegExp> = [
  /(?<=\bBearer )[\w.~+/=-]{16,}/g,
  /(?<=\b\w{0,40}(?:PASSWORD|SECRET|TOKEN|API_KEY)=)\S+/g,
  /\b(?:gh[pousr]_|sk-ant-)[\w-]{20,}/g,
]

/** Replaces each secret with `[redacted]`. Applying it twice changes nothing more. */
export const redactSecrets = (text: string): string =>
  PATTERNS.reduce((safe, pattern) => safe.replace(pattern, "[redacted]"), text)
