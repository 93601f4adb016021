import { type JsonObject, jsonText, objectOf, present, textOf } from "../../platform/mod.ts"
import { caveatFields, LACKS } from "./caveats.ts"
import { addOnce, countType, type Facts, MOST_BAD_LINE_SAMPLES, noFacts, noteSteps } from "./facts.ts"
import { folderArgumentIn, type GitClue, gitClueIn, joinClues } from "./git-clues.ts"
import { type KeepMedia, type Media, placeholderOf } from "./media.ts"
import { type Entry, entriesOf, PICTURE_CHARACTERS, type Sign } from "./outline.ts"
import {
  type CallRow,
  type EdgeRow,
  type EventRow,
  promptOf,
  type ResponseRow,
  type ResultRow,
  type Rows,
  type StepRow,
  type Usage,
} from "./rows.ts"
import { eventPayload, storedInput, storedText } from "./size-limits.ts"
import { subjectOf } from "./subjects.ts"
import { claimedTask } from "./task-claims.ts"

/** A step that later records may still add to. */
export interface Draft {
  readonly seq: number
  readonly source: "system" | "user" | "agent"
  ts: number | null
  position: number
  /** Its records' edge ids. The first is the step's own. */
  readonly uuids: Array<string>
  parent?: string | null
  message: string
  reasoning?: string
  model?: string | null
  agentId?: string | null
  isSidechain?: boolean
  isCompactSummary?: boolean
  isForeign?: boolean
  isInherited?: boolean
  /** A subagent's step as its parent's file reports it. The subagent's own file has more of it. */
  isRelayed?: boolean
  llmCalls?: number | null
  media?: Array<Media>
  billed?: Billed
  /** Tells its response from others with the same id, and is the same in every copy. */
  instance?: string
  /** An earlier response in the file had the same id. */
  isIdReused?: boolean
  /** Web searches that its tool calls ran. The response's usage may report the same ones. */
  searches?: number
  /** ATIF fields that have no column. */
  detail?: JsonObject
  extra?: JsonObject
}

export interface Billed {
  readonly key: string
  readonly parentKey?: string | null
  readonly tier?: string | null
  readonly usage: Usage
  /** Web searches that the provider ran, which cost extra. */
  readonly searches?: number
  /** Where inference was asked to stay, as the transcript spells it. */
  readonly region?: string | null
  /** What the agent itself says that this response cost, in dollars. */
  readonly recordedUsd?: number | null
  /** What is not known of its tokens. */
  readonly caveats?: number
  /** ATIF metrics that have no column. */
  readonly metrics?: JsonObject
}

/** What a result needs to know of its call, which may be in an earlier piece. */
interface OpenCall {
  readonly id: string
  readonly scope: string | null
  readonly step_seq: number
  readonly ts: number | null
  readonly tool: string
  readonly command: string | null
  /** Where the command was told to run. */
  readonly folder?: string
  /** What its output is of. Null for a subagent's call. */
  readonly subject?: string | null
}

export interface Outcome {
  readonly content: string
  readonly ts: number | null
  readonly isError: boolean | null
  readonly exitCode?: number | null
  readonly interrupted?: boolean | null
  readonly isForeign?: boolean
  readonly agentId?: string | null
  readonly media?: ReadonlyArray<Media>
  readonly detail?: JsonObject
}

/** What one piece hands to the next. */
export interface Handover {
  readonly seq: number
  readonly position: number
  readonly openCalls: ReadonlyArray<OpenCall>
}

export interface Converted extends Rows {
  readonly responses: ReadonlyArray<ResponseRow>
  readonly media: ReadonlyArray<Media>
  readonly facts: Facts
  readonly outline: ReadonlyArray<Entry>
}

/** What became of a record: part of a step, an event, or neither. An `unknown` one is dropped, and its type reported. */
export type Fate = "converted" | "captured" | "dropped" | "unknown"

const MOST_OPEN_CALLS = 256
const COMMAND_CHARACTERS = 1000

const jsonOrNull = (value: unknown): string | null => (value === undefined ? null : jsonText(value))
const mediaJson = (media: ReadonlyArray<Media> | undefined) => (media?.length ? jsonText(media) : null)

/** The shell command in a tool's arguments, under any of the names that agents give it. */
const commandIn = (input: JsonObject): string | null => {
  if (Array.isArray(input.commands)) return input.commands.filter(textOf).join("\n") || null
  const given = input.command ?? input.cmd
  if (typeof given === "string") return given
  if (!Array.isArray(given)) return null
  return given.length === 3 && /^-l?c$/.test(String(given[1])) ? String(given[2]) : given.join(" ")
}

const metricsOf = ({ metrics, caveats, usage }: Billed): JsonObject | undefined =>
  caveats ? { ...metrics, extra: { ...objectOf(metrics?.extra), ...caveatFields(caveats, usage.cache_read) } } : metrics

const stepRow = (draft: Draft): StepRow => {
  const { usage, caveats = 0 } = draft.billed ?? {}
  const known = (lack: number) => (caveats & lack ? undefined : usage)
  const prompt = known(LACKS.input)
  return {
    seq: draft.seq,
    uuid: draft.uuids[0] ?? "",
    parent_uuid: draft.parent ?? null,
    ts: draft.ts,
    position: draft.position,
    source: draft.source,
    model_name: draft.model ?? null,
    message: storedText(draft.message),
    reasoning: draft.reasoning ? storedText(draft.reasoning) : null,
    is_sidechain: draft.isSidechain ?? false,
    is_compact_summary: draft.isCompactSummary ?? false,
    is_foreign: draft.isForeign ?? false,
    is_inherited: draft.isInherited ?? false,
    agent_id: draft.agentId ?? null,
    llm_call_count: draft.llmCalls ?? null,
    prompt_tokens: prompt ? promptOf(prompt) : null,
    completion_tokens: known(LACKS.output)?.output ?? null,
    cached_tokens: known(LACKS.cache_read)?.cache_read ?? null,
    cache_creation: known(LACKS.cache_creation)?.cache_creation ?? null,
    source_uuids: jsonText(draft.uuids),
    images: mediaJson(draft.media),
    detail: jsonOrNull(
      present({
        ...draft.detail,
        metrics: draft.billed && metricsOf(draft.billed),
        extra: draft.extra && present(draft.extra),
      }),
    ),
  }
}

const responseRow = (
  draft: Draft,
  { key, parentKey, tier, usage, searches, region, recordedUsd, caveats }: Billed,
): ResponseRow => ({
  seq: draft.seq,
  key,
  instance: draft.instance ?? null,
  is_key_reused: draft.isIdReused ?? false,
  parent_key: parentKey ?? null,
  ts: draft.ts,
  model: draft.model ?? null,
  tier: tier ?? null,
  ...usage,
  searches: Math.max(searches ?? 0, draft.searches ?? 0),
  region: region ?? null,
  recorded_usd: recordedUsd ?? null,
  caveats: caveats ?? 0,
  is_foreign: draft.isForeign ?? false,
  is_sidechain: draft.isSidechain ?? false,
  is_inherited: draft.isInherited ?? false,
})

/** Collects the rows of one stretch of one transcript file. Every agent's converter writes into it. */
export class Piece {
  readonly facts: Facts = noFacts()
  /** The line being read, from 1. */
  line = 0
  private seq: number
  private position: number
  private readonly drafts: Array<Draft> = []
  private readonly calls: Array<CallRow> = []
  private readonly results: Array<ResultRow> = []
  private readonly edges: Array<EdgeRow> = []
  private readonly events: Array<EventRow> = []
  private readonly media: Array<Media> = []
  private readonly entries: Array<Entry> = []
  /** The length of each step's tool calls. */
  private readonly called = new Map<Draft, number>()
  private readonly openCalls: Map<string, OpenCall>
  private readonly keepMedia: KeepMedia

  constructor(keepMedia: KeepMedia, handover: Handover = { seq: 0, position: 0, openCalls: [] }) {
    this.keepMedia = keepMedia
    this.seq = handover.seq
    this.position = handover.position
    this.openCalls = new Map(handover.openCalls.map((call) => [call.id, call]))
  }

  /** Adds a step. It sorts by its time, or with `inFileOrder` never before the step that was added last. */
  step(source: Draft["source"], uuid: string, ts: number | null, inFileOrder = true): Draft {
    this.position = inFileOrder ? Math.max(this.position, ts ?? 0) : (ts ?? this.position)
    const draft: Draft = { seq: this.seq++, source, ts, position: this.position, uuids: [uuid], message: "" }
    this.drafts.push(draft)
    return draft
  }

  call(
    step: Draft,
    {
      id,
      scope,
      tool,
      input,
      extra,
    }: Pick<OpenCall, "id" | "scope" | "tool"> & { readonly input: JsonObject; readonly extra?: unknown },
  ): OpenCall {
    const whole = jsonText(input)
    this.calls.push({
      n: this.calls.length,
      step_seq: step.seq,
      ts: step.ts,
      tool_use_id: id,
      scope,
      is_foreign: step.isForeign === true || step.isInherited === true,
      tool_name: tool,
      input: storedInput(input, whole),
      extra: jsonOrNull(extra ?? undefined),
    })
    this.called.set(step, (this.called.get(step) ?? 0) + whole.length)
    // An editor's `command` is what it does to a file.
    const line = tool.includes("editor:") ? null : commandIn(input)
    const command = line?.slice(0, COMMAND_CHARACTERS) ?? null
    const call = {
      id,
      scope,
      step_seq: step.seq,
      ts: step.ts,
      tool,
      command,
      folder: folderArgumentIn(objectOf(input)),
      subject: step.isSidechain ? null : subjectOf(tool, input, line),
    }
    this.openCalls.set(id, call)
    return call
  }

  /** The call with this id, if it has no result yet. */
  openCall(id: string): OpenCall | undefined {
    return this.openCalls.get(id)
  }

  /** Adds a result. Its call may be unknown, in whole or in part. */
  result(call: Partial<OpenCall>, outcome: Outcome): void {
    if (call.id !== undefined) this.openCalls.delete(call.id)
    const text = outcome.content === "" ? null : storedText(outcome.content)
    const task = outcome.isError ? undefined : claimedTask(call.command ?? "", outcome.content)
    if (task) this.facts.task_claims = [...(this.facts.task_claims ?? []), { task, at: call.ts ?? outcome.ts ?? 0 }]
    if (!outcome.isError) this.addClue(gitClueIn(call.command ?? "", call.folder, outcome.content))
    if (call.subject !== null) {
      const length = outcome.content.length + (outcome.media?.length ?? 0) * PICTURE_CHARACTERS
      this.entries.push([this.seq, "tool_output", call.subject ?? `tool: ${call.tool ?? "unknown"}`, length])
    }
    this.results.push({
      n: this.results.length,
      step_seq: call.step_seq ?? null,
      ts: call.ts ?? outcome.ts,
      result_ts: outcome.ts,
      tool_use_id: call.id ?? null,
      scope: call.scope ?? null,
      is_foreign: outcome.isForeign ?? false,
      tool_name: call.tool ?? null,
      command: call.command ?? null,
      content: outcome.isError ? null : text,
      error_text: outcome.isError ? text : null,
      is_error: outcome.isError,
      exit_code: outcome.exitCode ?? null,
      interrupted: outcome.interrupted ?? null,
      agent_id: outcome.agentId ?? null,
      images: mediaJson(outcome.media),
      detail: jsonOrNull(outcome.detail),
    })
  }

  /** Notes text that the harness put in the main conversation, and that no step holds. */
  added(key: string, characters: number): void {
    this.entries.push([this.seq, "harness", key, characters])
  }

  sign(sign: Sign): void {
    this.entries.push([this.seq, "sign", sign, 0])
  }

  addClue(clue: GitClue | undefined): void {
    if (clue) this.facts.git_clues = joinClues(this.facts.git_clues, [clue])
  }

  /** Moves base64 content to the blob store, adds it to `list`, and gives the text that stands in its place. */
  attach(list: Array<Media>, base64: string, mediaType: string): string | undefined {
    const media = this.keepMedia(base64, mediaType)
    if (!media) return undefined
    this.media.push(media)
    if (!list.some(({ sha256 }) => sha256 === media.sha256)) list.push(media)
    return placeholderOf(media)
  }

  event(type: string, payload: unknown, fields: Partial<EventRow>): void {
    this.events.push({
      line: this.line,
      ts: null,
      event_type: type,
      subtype: null,
      uuid: null,
      parent_uuid: null,
      tool_use_id: null,
      is_sidechain: false,
      ...fields,
      ...eventPayload(payload),
    })
  }

  /**
   * Accounts for a raw record. Each is given here exactly once, so that the loss report adds up.
   * `kind` is its name in that report. An unknown record is reported under its edge's `type`, which may say more.
   */
  record(kind: string, fate: Fate, edge: Partial<EdgeRow> & Pick<EdgeRow, "type">): void {
    this.facts[fate === "unknown" ? "dropped" : fate]++
    countType(this.facts.record_counts, kind)
    if (fate === "unknown") {
      this.facts.unknown_records ??= {}
      countType(this.facts.unknown_records, edge.type)
    }
    this.edges.push({
      line: this.line,
      uuid: edge.uuid ?? null,
      parent_uuid: edge.parent_uuid ?? null,
      message_id: edge.message_id ?? null,
      type: edge.type,
      ts: edge.ts ?? null,
      is_sidechain: edge.is_sidechain ?? false,
      is_compact_summary: edge.is_compact_summary ?? false,
      tool_use_ids: edge.tool_use_ids ?? null,
    })
  }

  /** Notes something in the source that the steps do not carry. */
  gap(name: string): void {
    addOnce(this.facts.gaps, name)
  }

  badLine(reason: string): void {
    if (this.facts.bad_lines++ < MOST_BAD_LINE_SAMPLES) this.facts.bad_line_samples.push({ line: this.line, reason })
  }

  handover(): Handover {
    return { seq: this.seq, position: this.position, openCalls: [...this.openCalls.values()].slice(-MOST_OPEN_CALLS) }
  }

  finish(): Converted {
    const { facts, drafts, calls, results, edges, events, media } = this
    const steps = drafts.map(stepRow)
    noteSteps(facts, steps)
    for (const { isRelayed, agentId } of drafts) {
      if (!isRelayed || !agentId) continue
      facts.relayed_steps ??= {}
      countType(facts.relayed_steps, agentId)
    }
    const responses = drafts.flatMap((draft) => (draft.billed ? [responseRow(draft, draft.billed)] : []))
    const outline = [...this.entries, ...drafts.flatMap((draft) => entriesOf(draft, this.called.get(draft) ?? 0))]
    outline.sort((a, b) => a[0] - b[0])
    return { steps, calls, results, edges, events, responses, media, facts, outline }
  }
}
