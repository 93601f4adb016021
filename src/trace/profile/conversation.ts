import type { Entry } from "../convert/outline.ts"
import type { Chargeable } from "../rules/charge.ts"

export interface Response extends Chargeable {
  readonly seq: number
  /** Another file has the copy that is billed. This one only tells how the context grew. */
  readonly isCopy: boolean
  /**
   * Set if it is no turn of the main conversation: a subagent's, or a call that the harness made on the side.
   * It is `lumped` if too little is recorded of its request to split its cost.
   */
  readonly aside: "subagent" | "compaction" | "inner" | "unrecorded" | "lumped" | null
}

/** One transcript file's responses and outline, both in order. */
export interface Conversation {
  readonly session: string
  readonly agent: string
  readonly cwd: string | null
  /** The type of the subagent whose file it is, if that is known. */
  readonly subagentType: string | null
  readonly responses: ReadonlyArray<Response>
  readonly outline: ReadonlyArray<Entry>
}

/** It is parsed only when it is called for, so that a large corpus is not in memory twice over. */
export interface StoredConversation {
  readonly session: string
  readonly parse: () => Conversation
}
