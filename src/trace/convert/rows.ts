import { type JsonObject, objectOf, textOf, tokensOf } from "../../platform/mod.ts"

/** `time` is epoch milliseconds and `json` is JSON text. A `prose` column is long and rarely repeats. */
export type ColumnType = "text" | "prose" | "json" | "integer" | "time" | "flag"

/**
 * The corpus's Parquet tables. Each also has `piece` and `session_id`. `seq` numbers a source file's steps, and
 * `step_seq` points at one; `n` numbers a piece's rows.
 */
export const tables = {
  steps: {
    seq: "integer",
    uuid: "prose",
    parent_uuid: "prose",
    ts: "time",
    /** Where it sorts among the steps of the session's other files. */
    position: "integer",
    source: "text",
    model_name: "text",
    message: "prose",
    reasoning: "prose",
    is_sidechain: "flag",
    is_compact_summary: "flag",
    /** Written under another session's id. */
    is_foreign: "flag",
    /** History that the file itself shows to be another session's. */
    is_inherited: "flag",
    agent_id: "text",
    llm_call_count: "integer",
    prompt_tokens: "integer",
    completion_tokens: "integer",
    cached_tokens: "integer",
    cache_creation: "integer",
    source_uuids: "json",
    images: "json",
    /** The fields of the ATIF step that have no column. */
    detail: "json",
  },
  calls: {
    n: "integer",
    step_seq: "integer",
    ts: "time",
    tool_use_id: "prose",
    /** Set where the id is only a counter, to tell it from the same id elsewhere. */
    scope: "text",
    is_foreign: "flag",
    tool_name: "text",
    input: "json",
    extra: "json",
  },
  results: {
    n: "integer",
    /** Null when the call was never seen. */
    step_seq: "integer",
    ts: "time",
    result_ts: "time",
    tool_use_id: "prose",
    scope: "text",
    is_foreign: "flag",
    tool_name: "text",
    command: "prose",
    /** A failure's text is in `error_text` instead, so that reading failures skips the bulk of the corpus. */
    content: "prose",
    error_text: "prose",
    is_error: "flag",
    exit_code: "integer",
    interrupted: "flag",
    /** The subagent that the call started. */
    agent_id: "text",
    images: "json",
    detail: "json",
  },
  edges: {
    line: "integer",
    uuid: "prose",
    parent_uuid: "prose",
    message_id: "prose",
    type: "text",
    ts: "time",
    is_sidechain: "flag",
    is_compact_summary: "flag",
    tool_use_ids: "json",
  },
  events: {
    line: "integer",
    ts: "time",
    event_type: "text",
    subtype: "text",
    uuid: "prose",
    parent_uuid: "prose",
    tool_use_id: "prose",
    is_sidechain: "flag",
    payload: "json",
    payload_bytes: "integer",
    payload_truncated: "flag",
  },
} as const satisfies Record<string, Record<string, ColumnType>>

export type TableName = keyof typeof tables

export const tableNames: ReadonlyArray<TableName> = ["steps", "calls", "results", "edges", "events"]

type Value<Type> = Type extends "flag" ? boolean : Type extends "integer" | "time" ? number : string

type Row<Table extends TableName, Required extends keyof (typeof tables)[Table]> = {
  -readonly [Column in keyof (typeof tables)[Table]]:
    | Value<(typeof tables)[Table][Column]>
    | (Column extends Required ? never : null)
}

export type StepRow = Row<"steps", "seq" | "uuid" | "position" | "source" | "message" | "source_uuids">
export type CallRow = Row<"calls", "n" | "step_seq" | "tool_use_id" | "tool_name" | "input">
export type ResultRow = Row<"results", "n">
export type EdgeRow = Row<"edges", "line" | "type">
export type EventRow = Row<"events", "line" | "event_type" | "payload">

export interface Rows {
  readonly steps: ReadonlyArray<StepRow>
  readonly calls: ReadonlyArray<CallRow>
  readonly results: ReadonlyArray<ResultRow>
  readonly edges: ReadonlyArray<EdgeRow>
  readonly events: ReadonlyArray<EventRow>
}

/** Token counts that do not overlap, but for `cache_creation_1h`, which is part of `cache_creation`. */
export interface Usage {
  readonly input: number
  readonly output: number
  readonly cache_read: number
  readonly cache_creation: number
  readonly cache_creation_1h: number
}

/** All the tokens that a request sent, cached or not. */
export const promptOf = ({ input, cache_read, cache_creation }: Usage): number => input + cache_read + cache_creation

/** One billed model response. These go to the catalog, so that a usage report needs no Parquet reader. */
export interface ResponseRow extends Usage {
  readonly seq: number
  /** The same in every copy of the response. */
  readonly key: string
  /** Tells it from other responses, should its key prove not to be unique. */
  readonly instance: string | null
  /** Its file has another response with the same key. */
  readonly is_key_reused: boolean
  /** How its key would begin in the session that this one was forked from. */
  readonly parent_key: string | null
  readonly ts: number | null
  readonly model: string | null
  readonly tier: string | null
  readonly searches: number
  readonly region: string | null
  readonly recorded_usd: number | null
  /** See `caveats.ts`. */
  readonly caveats: number
  readonly is_foreign: boolean
  readonly is_sidechain: boolean
  readonly is_inherited: boolean
}

/** The tier that a response is priced at, from its usage. Claude's fast mode is reported apart from the tier. */
export const tierOf = ({ speed, service_tier }: JsonObject): string | null =>
  speed === "fast" ? "fast" : textOf(service_tier)

/** Where inference was asked to stay, from a response's usage. */
export const regionOf = ({ inference_geo }: JsonObject): string | null =>
  /^(?:global|not_available)$/i.test(String(inference_geo)) ? null : textOf(inference_geo)

export const dollarsOf = (value: unknown): number | null =>
  typeof value === "number" && value >= 0 && Number.isFinite(value) ? value : null

/** The web searches that a response's usage reports. */
export const searchesOf = ({ server_tool_use }: JsonObject): number =>
  tokensOf(objectOf(server_tool_use).web_search_requests)

/** The tokens written to the cache, under Anthropic's name or OpenAI's. */
export const cacheWritesOf = (usage: JsonObject): number =>
  tokensOf(usage.cache_creation_input_tokens ?? usage.cache_write_input_tokens)
