// Writes prompts, responses, tool calls and tokens into a piece, the same way for every agent that has a `Reader`.
import {
  asText,
  instantOf,
  isObject,
  isShellTool,
  type JsonObject,
  joined,
  objectOf,
  textOf,
  unpacked,
} from "../../platform/mod.ts"
import type { Origin } from "./agent.ts"
import { authorOf } from "./authors.ts"
import { IN_TOTAL, IS_TOTAL, LACKS_ALL } from "./caveats.ts"
import { addOnce, countType, type Facts, NO_OUTCOMES } from "./facts.ts"
import { ranLocally } from "./local-models.ts"
import { dataUrlParts, type Media } from "./media.ts"
import type { Draft, Fate, Outcome, Piece } from "./piece.ts"
import { dollarsOf, type Usage } from "./rows.ts"
import { isUsed, NO_USAGE } from "./usage.ts"

interface Bill {
  /** What the agent says that it cost. Agents write 0 for a model that they have no price for. */
  readonly usd?: unknown
  readonly provider?: unknown
  readonly caveats?: number
}

type Ending = Partial<Pick<Outcome, "isError" | "exitCode" | "interrupted" | "agentId">>

export const blocksIn = (content: unknown): ReadonlyArray<unknown> =>
  Array.isArray(content) ? content : content === undefined || content === null ? [] : [content]

/**
 * A step's id is also the key of its response. It must be the same in every copy of the step, as in a fork, and differ
 * from that of any other step in any session: the corpus then counts each once.
 */
export class Turns {
  /** The subagent whose records are being read. */
  subagent: string | null
  /** When the session began. A step from before then is a copy of another session's. */
  began: number | null
  readonly piece: Piece
  readonly facts: Facts
  private readonly agent: string
  private readonly exitCode: RegExp | undefined
  /** Those whose tokens are unknown, unless they are billed before the piece ends. */
  private readonly responses = new Set<Draft>()
  /** Those that were billed no token at all, and those that made a call. */
  private readonly unmetered = new Set<Draft>()
  private readonly callers = new Set<Draft>()
  /** The step that the record being read has begun. */
  private begun: Draft | undefined

  constructor(agent: string, piece: Piece, origin: Origin, remembered: JsonObject, exitCode: RegExp | undefined) {
    this.agent = agent
    this.piece = piece
    this.facts = piece.facts
    this.exitCode = exitCode
    this.subagent = origin.subagent
    this.began = instantOf(remembered.began)
    this.ranIn(origin.folder)
  }

  ranIn(folder: unknown, branch?: unknown): void {
    addOnce(this.facts.cwds, textOf(folder))
    addOnce(this.facts.branches, textOf(branch))
  }

  titled(title: unknown): void {
    if (this.subagent === null) this.facts.title = textOf(title) ?? this.facts.title
  }

  /** A newer version of the format is read all the same, and is named by `doctor`. */
  formatVersion(version: unknown, newestKnown: number): void {
    if (!(Number.parseInt(String(version), 10) > newestKnown)) return
    this.facts.unknown_records ??= {}
    countType(this.facts.unknown_records, `format version ${version}`)
  }

  /** Accounts for a record, after its steps were added. */
  seen(type: unknown, fate: Fate, ts: number | null): void {
    const edge = { type: String(type), ts, uuid: this.begun?.uuids[0], is_sidechain: this.subagent !== null }
    this.piece.record(fate === "unknown" ? "other" : edge.type, fate, edge)
    this.begun = undefined
  }

  /** Accounts for a record that is kept as an event. */
  event(type: string, payload: unknown, ts: number | null): void {
    this.piece.event(type, payload, { ts, is_sidechain: this.subagent !== null })
    this.seen(type, "captured", ts)
  }

  /** A step that is no request of its own to the model, or whose tokens are on another step. */
  step(source: Draft["source"], id: string, ts: number | null, content?: unknown): Draft {
    const step = this.piece.step(source, `${this.agent}/${id}`, ts)
    step.isSidechain = this.subagent !== null
    step.agentId = this.subagent
    step.isInherited = ts !== null && this.began !== null && ts < this.began
    this.say(step, content)
    this.begun ??= step
    return step
  }

  /** What the agent added to a person's message becomes a step of its own, after it. */
  prompt(id: string, ts: number | null, content: unknown, isAdded?: (text: string) => boolean): Draft | undefined {
    const blocks = blocksIn(content)
    const added = blocks.filter((block) => {
      const text = textOf(block) ?? textOf(objectOf(block).text)
      return text !== null && (authorOf(text) !== "human" || isAdded?.(text))
    })
    const typed = blocks.filter((block) => !added.includes(block))
    const step = typed.length > 0 ? this.step("user", id, ts, typed) : undefined
    if (added.length > 0) this.step("system", step ? `${id}:added` : id, ts, added)
    return step
  }

  response(id: string, ts: number | null, model: unknown): Draft {
    const step = this.step("agent", id, ts)
    step.model = textOf(model)
    step.llmCalls = 1
    this.responses.add(step)
    return step
  }

  /** The summary that took the place of the conversation, with the request that wrote it if that is recorded. */
  compaction(id: string, ts: number | null, summary: unknown, model?: unknown, usage?: Usage, bill?: Bill): void {
    if (usage && isUsed(usage)) this.bill(this.response(`${id}+compaction:0`, ts, model), usage, bill)
    if (textOf(summary)) this.step("user", id, ts, summary).isCompactSummary = true
  }

  /** Adds text, pictures or blocks of them to a step. */
  say(step: Draft, content: unknown): void {
    step.media ??= []
    step.message = joined(step.message, this.textIn(content, step.media))
  }

  think(step: Draft, text: unknown): void {
    step.reasoning = joined(step.reasoning, textOf(text))
  }

  /** Adds a response's blocks, in Anthropic's shapes or any of their near copies. */
  blocks(step: Draft, content: unknown): void {
    for (const [at, block] of blocksIn(content).entries()) {
      const { type, id, name, input, arguments: given, thinking, text } = objectOf(block)
      if (type === "tool_use" || type === "toolCall")
        this.call(step, textOf(id) ?? `${step.uuids[0]}:${at}`, name, input ?? given)
      else if (/thinking|reasoning/i.test(String(type))) this.think(step, thinking ?? text)
      else this.say(step, block)
    }
  }

  /** A response with no tokens at all failed, and is not billed. If it answered, its server reported none. */
  bill(step: Draft, usage: Usage, { usd, provider, caveats }: Bill = {}): void {
    this.responses.delete(step)
    if (!isUsed(usage) && !caveats) return void this.unmetered.add(step)
    step.billed = {
      key: step.uuids[0] ?? "",
      usage,
      caveats,
      recordedUsd: dollarsOf(usd) || null,
      tier: typeof provider === "string" && ranLocally(provider, step.model ?? "") ? "local" : null,
    }
  }

  /** Notes that a response has no tokens of its own to be missed. */
  waive(step: Draft): void {
    this.responses.delete(step)
  }

  /** Tokens that are known only as the sum over the `covered` responses. They are never shared out among them. */
  total(id: string, ts: number | null, model: unknown, usage: Usage, covered: Iterable<Draft>, bill?: Bill): void {
    if (!isUsed(usage)) return
    this.cover(covered)
    const step = this.step("agent", id, ts)
    step.model = textOf(model)
    this.bill(step, usage, { ...bill, caveats: IS_TOTAL })
  }

  /** Notes that what these responses lack is counted elsewhere. */
  cover(covered: Iterable<Draft>): void {
    for (const step of covered) {
      const { usage = NO_USAGE, caveats = step.billed ? 0 : LACKS_ALL } = step.billed ?? {}
      if (caveats) this.bill(step, usage, { caveats: caveats | IN_TOTAL })
    }
  }

  /** `input` may be JSON text, or the free text of a patch. */
  call(step: Draft, id: string, name: unknown, input: unknown): void {
    const given = unpacked(input)
    const fields = isObject(given) ? given : given === undefined || given === null ? {} : { input: given }
    const tool = textOf(name) ?? "unknown"
    const action = /_editor$/.test(tool) && /^\w{1,20}$/.exec(textOf(fields.command) ?? "")?.[0]
    this.callers.add(step)
    this.piece.call(step, {
      id,
      scope: step.uuids[0] ?? null,
      tool: action ? `${tool}:${action}` : tool,
      input: fields,
    })
  }

  /** A command with an exit code other than 0 has failed, whatever its agent says. A null `isError` is unknown. */
  result(id: unknown, ts: number | null, content: unknown, { isError = false, ...ending }: Ending = {}): void {
    const call = this.piece.openCall(String(id))
    const media: Array<Media> = []
    const text = this.textIn(content, media)
    const printed = call && isShellTool(call.tool) ? this.exitCode?.exec(text)?.slice(1).find(Boolean) : undefined
    const exitCode = ending.exitCode ?? (printed === undefined ? null : Number(printed))
    const failed = exitCode === null ? isError : isError === true || exitCode !== 0
    if (failed === null) this.piece.gap(NO_OUTCOMES)
    this.piece.result(call ?? { id: textOf(id) ?? undefined }, {
      ...ending,
      content: text,
      ts,
      isError: failed,
      exitCode,
      media,
    })
  }

  finish(): JsonObject {
    const answered = [...this.unmetered].filter((step) => step.message !== "" || this.callers.has(step))
    for (const step of [...this.responses, ...answered])
      if (!step.isInherited && !step.billed) this.bill(step, NO_USAGE, { caveats: LACKS_ALL })
    return this.began === null ? {} : { began: this.began }
  }

  private textIn(content: unknown, media: Array<Media>): string {
    const texts = blocksIn(content).map((block) => {
      if (!isObject(block)) return asText(block)
      if (typeof block.text === "string") return block.text
      const { data, mimeType, media_type, mediaType, url } = objectOf(
        block.source ?? block.inlineData ?? block.image_url ?? block,
      )
      const [base64, type] = dataUrlParts(textOf(url) ?? "") ?? [
        textOf(data),
        textOf(mimeType ?? media_type ?? mediaType),
      ]
      return (base64 && type && this.piece.attach(media, base64, type)) || asText(block)
    })
    return texts.reduce((all, text) => joined(all, text), "")
  }
}
