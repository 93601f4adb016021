export interface Line {
  readonly text: string
  /** Byte offsets: of its first byte, and of the next line's. */
  readonly start: number
  readonly end: number
  /** False for a last line that has no line feed, which its writer may not have finished. */
  readonly complete: boolean
}

/** Past this, a line's long strings are cut as it is read, so that no line can use up memory. */
export const MOST_LINE_BYTES = 48_000_000
const KEPT_STRING_BYTES = 100_000

const [LINE_FEED, QUOTE, BACKSLASH, LETTER_U] = [0x0a, 0x22, 0x5c, 0x75]
const OMISSION = new TextEncoder().encode(" [the rest is too large to store]")

/** Passes JSON bytes through, keeping only the start of each long string. */
const stringCutter = (): ((bytes: Uint8Array) => Uint8Array) => {
  let length = -1
  let escapeLeft = 0
  let cutting = false
  return (bytes) => {
    const kept = new Uint8Array(bytes.length + OMISSION.length * (1 + Math.ceil(bytes.length / KEPT_STRING_BYTES)))
    let size = 0
    for (const byte of bytes) {
      if (length < 0) length = byte === QUOTE ? 0 : -1
      else if (escapeLeft === -1) escapeLeft = byte === LETTER_U ? 4 : 0
      else if (escapeLeft > 0) escapeLeft--
      else if (byte === QUOTE) {
        if (cutting) kept.set(OMISSION, size)
        if (cutting) size += OMISSION.length
        length = -1
        cutting = false
      } else {
        cutting = ++length > KEPT_STRING_BYTES
        if (byte === BACKSLASH) escapeLeft = -1
      }
      if (!cutting) kept[size++] = byte
    }
    return kept.slice(0, size)
  }
}

export const concatenated = (parts: ReadonlyArray<Uint8Array>): Uint8Array => {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0))
  parts.reduce((at, part) => {
    whole.set(part, at)
    return at + part.length
  }, 0)
  return whole
}

/** Splits a stream of chunks, each in a buffer of its own, into lines. */
export function* linesOf(chunks: Iterable<Uint8Array>, firstOffset: number): Generator<Line> {
  const decoder = new TextDecoder()
  let [start, offset] = [firstOffset, firstOffset]
  let held: Array<Uint8Array> = []
  let heldBytes = 0
  let cut: ((bytes: Uint8Array) => Uint8Array) | undefined

  const hold = (bytes: Uint8Array) => {
    if (!cut && heldBytes > MOST_LINE_BYTES) {
      cut = stringCutter()
      held = held.map(cut)
      heldBytes = held.reduce((size, part) => size + part.length, 0)
    }
    // Still too long without its strings: the rest is left out, so it counts as a bad line.
    if (cut && heldBytes > MOST_LINE_BYTES) return
    const kept = cut ? cut(bytes) : bytes
    held.push(kept)
    heldBytes += kept.length
  }

  const release = (last: Uint8Array): string => {
    if (held.length === 0) return decoder.decode(last)
    hold(last)
    const whole = concatenated(held)
    ;[held, heldBytes, cut] = [[], 0, undefined]
    return decoder.decode(whole)
  }

  for (const chunk of chunks) {
    let from = 0
    for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, from)) {
      const end = offset + at + 1
      yield { text: release(chunk.subarray(from, at)), start, end, complete: true }
      start = end
      from = at + 1
    }
    if (from < chunk.length) hold(chunk.subarray(from))
    offset += chunk.length
  }
  if (held.length > 0) yield { text: release(new Uint8Array()), start, end: offset, complete: false }
}
