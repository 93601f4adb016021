import type { Part } from "./tally.ts"

interface Block {
  readonly part: Part
  tokens: number
  /** `Context.rent` when it was last paid for. */
  paidUpTo: number
}

/**
 * What a prompt is made of, in order. Every token pays the price of a cache read at every response. That rent is kept
 * as one running sum and collected when a block changes, so a response takes no time for the blocks that it only carries.
 */
export class Context {
  tokens = 0
  private blocks: Array<Block> = []
  /** Dollars that one token would have paid since the start. */
  private rent = 0

  add(part: Part, tokens: number): void {
    if (tokens <= 0) return
    this.blocks.push({ part, tokens, paidUpTo: this.rent })
    this.tokens += tokens
  }

  chargeAll(usdPerToken: number): void {
    this.rent += usdPerToken
  }

  /** A cache holds the start of a prompt, so what it lacks is the end. */
  chargeLast(tokens: number, usdPerToken: number): void {
    let left = tokens
    for (let at = this.blocks.length - 1; left > 0; at--) {
      const block = this.blocks[at]
      if (!block) return
      block.part.usd += Math.min(left, block.tokens) * usdPerToken
      left -= block.tokens
    }
  }

  collect(): void {
    for (const block of this.blocks) {
      block.part.usd += block.tokens * (this.rent - block.paidUpTo)
      block.paidUpTo = this.rent
    }
  }

  openingTokens(): number {
    return this.blocks.reduce((sum, { part, tokens }) => sum + (part.kind === "opening" ? tokens : 0), 0)
  }

  /** A transcript does not say what was dropped, so all shrinks alike, and the opening prompt last. */
  shrinkTo(tokens: number): void {
    if (tokens >= this.tokens) return
    this.collect()
    const opening = this.openingTokens()
    const ofOpening = tokens < opening ? tokens / opening : 1
    const ofRest = tokens > opening ? (tokens - opening) / (this.tokens - opening) : 0
    for (const block of this.blocks) block.tokens *= block.part.kind === "opening" ? ofOpening : ofRest
    this.blocks = this.blocks.filter((block) => block.tokens > 0)
    this.tokens = tokens
  }
}
