/** A call that the harness made beside the conversation has a response's key, then `+KIND:NUMBER`. */
export const sideCallOf = (key: string): "compaction" | "inner" | null =>
  key.includes("+compaction:") ? "compaction" : /\+.*:\d/.test(key) ? "inner" : null
