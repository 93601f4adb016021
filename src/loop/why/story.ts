// What was said around a tool call: the request that it answered, and the agent's own words.
import * as Effect from "effect/Effect"
import { clipped, groupBy, loadRedact, oneLine } from "../../platform/mod.ts"
import { authorOf, openViews } from "../../trace/mod.ts"
import type { Call } from "./attribution.ts"

interface Step {
  readonly session: string
  readonly source_id: number
  readonly seq: number
  readonly step_id: number
  readonly source: string
  readonly subagent: string | null
  readonly message: string
}

/** How Claude Code starts a session on a plan that the person approved. */
const APPROVED_PLAN = "Implement the following plan"

/** A message is cut far beyond what is shown of it, so that no secret is halved before it is redacted. */
const STEPS = `
  select session_id as session, source_id, seq, step_id, source,
    if(is_sidechain, coalesce(agent_id, 'sidechain'), null) as subagent,
    if(is_compact_summary, '', left(message, 20000)) as message
  from _steps
  where (message <> '' and (source <> 'system' or starts_with(message, '${APPROVED_PLAN}')) and not is_abandoned)
    or concat(source_id, ' ', seq) in (select unnest(from_json(?, '["VARCHAR"]')))
  order by step_id`

const SHOWN_CHARACTERS = 600
/** "Yes, go ahead" says nothing without what came before it. */
const SHORTEST_REQUEST = 25

const requestIn = ({ source, subagent, message }: Step): string | undefined => {
  if (source === "agent" || subagent !== null) return undefined
  if (authorOf(message) === "human") return message
  const [name, args = ""] = ["name", "args"].map((tag) => new RegExp(`<command-${tag}>([^<]*)`).exec(message)?.[1])
  return name === undefined || /^\/(?:clear|compact|model|effort|config|resume)$/.test(name)
    ? undefined
    : `${name} ${args}`
}

const storyIn = (steps: ReadonlyArray<Step>, call: Call) => {
  const at = steps.findIndex(({ source_id, seq }) => source_id === call.source_id && seq === call.step_seq)
  const step = steps[at]
  const [before, after] = [steps.slice(0, at + 1), step ? steps.slice(at + 1) : []]
  const isRequest = (each: Step) => requestIn(each) !== undefined
  const isOwn = ({ source, subagent, message }: Step) =>
    source === "agent" && subagent === step?.subagent && message.trim() !== ""
  const requests = before.flatMap((each) => requestIn(each) ?? [])
  const request = requests.at(-1)
  const next = after.findIndex(isRequest)
  const said = before.slice(before.findLastIndex(isRequest) + 1).findLast(isOwn)?.message
  const closing = (next < 0 ? after : after.slice(0, next)).findLast(isOwn)?.message
  const isTelling = (text: string) => text.trim().length >= SHORTEST_REQUEST
  return {
    step,
    request,
    earlier: request === undefined || isTelling(request) ? undefined : requests.findLast(isTelling),
    explanation: said ?? closing,
    conclusion: said === undefined ? undefined : closing,
  }
}

/** Reads the sessions of some calls, and gives what tells the story of each. */
export const storiesOf = Effect.fnUntraced(function* (calls: ReadonlyArray<Call>) {
  const views = yield* openViews([STEPS], { sessions: calls.map(({ session }) => session) })
  const places = JSON.stringify(calls.map(({ source_id, step_seq }) => `${source_id} ${step_seq}`))
  const stepsOf = groupBy(yield* views.rows<Step>(STEPS, [places]), ({ session }) => session)
  const redact = yield* loadRedact
  const shown = (text: string | undefined) => (text ? clipped(oneLine(redact(text)), SHOWN_CHARACTERS) : null)
  return (call: Call) => {
    const { step, request, earlier, explanation, conclusion } = storyIn(stepsOf.get(call.session) ?? [], call)
    return {
      step_id: step?.step_id ?? null,
      subagent: step?.subagent ?? null,
      request: shown(request),
      earlier_request: shown(earlier),
      explanation: shown(explanation),
      conclusion: shown(conclusion),
    }
  }
}, Effect.scoped)
