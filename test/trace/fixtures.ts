import { appendFileSync, mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { answer } from "../support/cli.ts"

export const SONNET = "claude-sonnet-4-20250514"

/** A time on the test clock's day. */
export const at = (second: number) => new Date(Date.UTC(2026, 0, 15, 9, 0, second)).toISOString()

let serial = 0
const envelope = (type, fields) => ({
  type,
  uuid: `record-${++serial}`,
  timestamp: at(serial % 3000),
  cwd: "/srv/app",
  ...fields,
})

/** Claude Code records. */
export const claude = {
  user: (content, fields = {}) => envelope("user", { message: { role: "user", content }, ...fields }),
  assistant: (id, content, usage = {}, { model = SONNET, ...fields } = {}) =>
    envelope("assistant", {
      message: {
        id,
        role: "assistant",
        model,
        content: typeof content === "string" ? [{ type: "text", text: content }] : content,
        usage: { input_tokens: 10, output_tokens: 5, ...usage },
      },
      ...fields,
    }),
  use: (id, name, input = {}) => ({ type: "tool_use", id, name, input }),
  result: (id, content, is_error = false, fields = {}) =>
    claude.user([{ type: "tool_result", tool_use_id: id, content, is_error }], fields),
  /** A call and its result. */
  run: (id, command, output, failed = false) => [
    claude.assistant(`msg_${id}`, [claude.use(`toolu_${id}`, "Bash", { command })]),
    claude.result(`toolu_${id}`, failed ? `Exit code 1\n${output}` : output, failed),
  ],
}

const wrapped = (type, payload) => ({ timestamp: at(++serial % 3000), type, payload })
const counts = ([input_tokens, output_tokens, cached_input_tokens = 0]) => ({
  input_tokens,
  output_tokens,
  cached_input_tokens,
})

/** Codex records. Counts are `[input, output, cached]`. */
export const codex = {
  record: wrapped,
  meta: (id, fields = {}) => wrapped("session_meta", { id, cwd: "/srv/app", cli_version: "0.130.0", ...fields }),
  context: (model = "gpt-5") => wrapped("turn_context", { model }),
  event: (type, fields = {}) => wrapped("event_msg", { type, ...fields }),
  item: (type, fields = {}) => wrapped("response_item", { type, ...fields }),
  say: (role, text) => codex.item("message", { role, content: [{ type: "input_text", text }] }),
  tokens: (total, last = total) =>
    codex.event("token_count", { info: { total_token_usage: counts(total), last_token_usage: counts(last) } }),
  call: (call_id, name, input) => codex.item("function_call", { call_id, name, arguments: JSON.stringify(input) }),
  output: (call_id, output) => codex.item("function_call_output", { call_id, output }),
}

/** Time-ordered ids, as Codex makes them. */
export const orderedId = (n: number) => `019e0000-${String(n).padStart(4, "0")}-7000-8000-000000000000`

export const jsonl = (records) =>
  records.map((record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`).join("")

export const put = (path: string, content) => {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, Array.isArray(content) ? jsonl(content) : content)
  return path
}

export const append = (path: string, content) => appendFileSync(path, Array.isArray(content) ? jsonl(content) : content)

export const claudePath = (env, name: string) => join(env.CLAUDE_CONFIG_DIR, "projects/-srv-app", name)
export const rolloutPath = (env, id: string, folder = "sessions/2026/01/15") =>
  join(env.CODEX_HOME, folder, `rollout-2026-01-15T09-00-00-${id}.jsonl`)

/** A test on a fresh machine. Its body gets ways to write that machine's transcripts. */
export const onMachine =
  (body, options = {}) =>
  () =>
    Effect.gen(function* () {
      const { env, cwd } = yield* Machine
      yield* body({
        env,
        cwd,
        session: (name, records) => put(claudePath(env, /\.\w+$/.test(name) ? name : `${name}.jsonl`), records),
        rollout: (id, records, folder) => put(rolloutPath(env, id, folder), records),
      })
    }).pipe(Effect.provide(layerTest(options)))

export const sync = (...flags) => answer(["trace", "materialize", ...flags])
export const sql = (query: string, ...flags) => answer(["trace", "query", query, ...flags])

/** The first column of each row. */
export const column = (query: string) => Effect.map(sql(query), (rows) => rows.map((row) => Object.values(row)[0]))

/** Reads what is new, then gives the usage rows by key. */
export const usageBy = (by: string, ...flags) =>
  Effect.map(Effect.zipRight(sync(), answer(["trace", "usage", "--by", by, ...flags])), ({ rows }) =>
    Object.fromEntries(rows.map((row) => [row.key, row])),
  )

export const total = Effect.map(Effect.zipRight(sync(), answer(["trace", "usage"])), (report) => report.total)
