// Which of an agent's saved totals and responses are a session's own, when it may have copied another's history.
// Both the corpus and the live meter go by this.
import type { CostState, ModelTotals } from "../convert/facts.ts"
import { isInTotals, type Reconciled, type Recorded, reconcile, tokensIn } from "./reconcile.ts"

export interface SessionState extends CostState {
  readonly session_id: string
}

export interface SessionResponse extends Recorded {
  readonly key: string
}

export interface Ancestry {
  /** The sessions that made the responses which this one has copies of. Others that have the same copies are not among them. */
  readonly ancestors: ReadonlyArray<string>
  /** The one that made the last of them, if the transcript says. */
  readonly parent: string | undefined
}

export const oldestFirst = (a: CostState, b: CostState): number =>
  a.at - b.at || tokensIn(a.totals) - tokensIn(b.totals)

/** What the counter stood at when a session began: nothing, or what the session that it goes on from had saved. */
const startOf = (
  first: SessionState,
  others: ReadonlyArray<SessionState>,
  { ancestors, parent }: Ancestry,
  { own, copiedUntil }: { readonly own: ReadonlyArray<Recorded>; readonly copiedUntil: number | undefined },
): ReadonlyArray<ModelTotals> | "unknown" => {
  const began = Math.min(own[0]?.ts ?? first.at, first.at)
  const room = tokensIn(first.totals) - tokensIn(own.filter(({ ts }) => ts <= first.at))
  const isSameCounter = ({ started }: SessionState) => started !== null && started === first.started
  const fitting = others.filter((state) => state.at <= began && tokensIn(state.totals) <= room)
  // Of a counter that several forks share, the state that counts is the one where the copied history ends.
  const isOnTheWay = (state: SessionState) =>
    ancestors.includes(state.session_id) || (isSameCounter(state) && first.opening.includes(state.at))
  // An earlier ancestor's totals lack what the parent went on to use.
  const lacksParent = ({ session_id, at }: SessionState) =>
    parent !== undefined && session_id !== parent && (at < (copiedUntil ?? at) || !first.opening.includes(at))
  const isAncestors = (state: SessionState) => isOnTheWay(state) && !lacksParent(state)
  const isFork = ancestors.length > 0 || copiedUntil !== undefined
  const saved = fitting.findLast(isFork ? isAncestors : isSameCounter)
  if (saved) return saved.totals
  const hasOwnCounter = first.started !== null && first.started > (copiedUntil ?? began) && first.started <= first.at
  return !isFork || hasOwnCounter ? [] : "unknown"
}

interface History<State, Response> {
  readonly ancestry: Ancestry
  /** The session's, its ancestors' and any others of the same counters, sorted by `oldestFirst`. */
  readonly states: ReadonlyArray<State>
  /** Those in the session's files, in order of time. */
  readonly responses: ReadonlyArray<Response>
  /** Whether one is part of another session's history. */
  readonly isCopy: (response: Response) => boolean
}

/** What a session's saved totals add: requests that have no record, and a cost for each response. */
export const reconcileSession = <State extends SessionState, Response extends SessionResponse>(
  session: string,
  { ancestry, states: all, responses, isCopy }: History<State, Response>,
): Reconciled<State, Response> => {
  const own = responses.filter((each) => !isCopy(each) && isInTotals(each.key))
  const copiedUntil = responses.findLast((each) => isCopy(each) && each.ts <= (own[0]?.ts ?? each.ts))?.ts
  const others = all.filter(({ session_id }) => session_id !== session)
  const inherited = others.filter(({ session_id }) => ancestry.ancestors.includes(session_id))
  // A copy of a whole file has the original's states too.
  const isInherited = (state: State) => inherited.some((other) => oldestFirst(other, state) === 0)
  const states = all.filter((state) => state.session_id === session && !isInherited(state))
  const start = states[0] ? startOf(states[0], others, ancestry, { own, copiedUntil }) : []
  return reconcile(start, states, own)
}
