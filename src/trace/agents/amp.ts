// Amp keeps threads on its server. This reads what `amp threads export` prints, and the files that it used to keep.
import { instantOf, integerOf, isObject, type JsonObject, objectOf, objectsOf, textOf } from "../../platform/mod.ts"
import { folderOfUrl, type Reader } from "../convert/reader.ts"
import type { Usage } from "../convert/rows.ts"
import { blocksIn, type Turns } from "../convert/turns.ts"
import { cacheApart, countsOf } from "../convert/usage.ts"

const isThread = ({ id, messages }: JsonObject): boolean => /^T-\w/.test(String(id)) && Array.isArray(messages)

const treeOf = ({ env }: JsonObject): JsonObject => objectOf(objectsOf(objectOf(objectOf(env).initial).trees)[0])

const usageOf = (counts: JsonObject, model: unknown): Usage => {
  const { inputTokens, outputTokens, cacheReadInputTokens, cacheCreationInputTokens } = counts
  const usage = cacheApart({
    input: inputTokens,
    output: outputTokens,
    reads: cacheReadInputTokens,
    writes: cacheCreationInputTokens,
  })
  // Amp reports a GPT model's ordinary input as written to the cache.
  return /^gpt-/.test(String(model))
    ? { ...usage, input: usage.input + usage.cache_creation, cache_creation: 0 }
    : usage
}

const addResult = (turns: Turns, { toolUseID, run }: JsonObject, ts: number | null): void => {
  const { status, result, error, reason } = objectOf(run)
  const isStopped = status === "cancelled" || status === "rejected-by-user"
  if (status !== "done" && status !== "error" && !isStopped) return
  const { output, content, diff, exitCode, success } = objectOf(result)
  turns.result(toolUseID, ts, objectOf(error).message ?? output ?? content ?? diff ?? result ?? reason, {
    isError: status === "error" || status === "rejected-by-user" || success === false,
    exitCode: isStopped ? null : integerOf(exitCode),
    interrupted: isStopped || null,
  })
}

const addThread = (turns: Turns, thread: JsonObject): void => {
  const { uri, repository } = treeOf(thread)
  const initial = objectOf(objectOf(thread.env).initial)
  turns.ranIn(folderOfUrl(uri), textOf(objectOf(repository).ref)?.replace(/^refs\/heads\//, ""))
  turns.titled(thread.title)
  turns.facts.remote = textOf(objectOf(repository).url) ?? undefined
  turns.facts.version = textOf(objectOf(initial.platform).clientVersion) ?? undefined
  // The ledger repeats the messages' tokens. It only fills in the model and time that old threads lack.
  const ledger = new Map(objectsOf(objectOf(thread.usageLedger).events).map((event) => [event.toMessageId, event]))
  let ts = instantOf(thread.created)

  for (const [at, { role, messageId = at, content, meta, usage: given }] of objectsOf(thread.messages).entries()) {
    const counts = objectOf(given)
    const ownTime = instantOf(counts.timestamp ?? objectOf(meta).sentAt ?? ledger.get(messageId)?.timestamp)
    ts = ownTime ?? ts
    // A fork copies messages with their times, so one that has a time is known without its thread.
    const id = `${ownTime ?? thread.id}:${messageId}`
    if (role === "assistant") {
      const model = counts.model ?? ledger.get(messageId)?.model
      const usage = usageOf(counts, model)
      // The output grows while the response is being written, so it is no part of the id.
      const step = turns.response(`${id}:${countsOf({ ...usage, output: 0 })}`, ts, model)
      turns.blocks(step, content)
      if (isObject(given)) turns.bill(step, usage)
    } else {
      const blocks = blocksIn(content)
      const results = objectsOf(blocks).filter(({ type }) => type === "tool_result")
      for (const result of results) addResult(turns, result, null)
      const said = blocks.filter((block) => objectOf(block).type !== "tool_result")
      if (role === "user") turns.prompt(id, ts, said)
      else if (said.length > 0) turns.step("system", id, ts, said)
    }
    turns.seen(role, role === "assistant" || role === "user" || role === "info" ? "converted" : "unknown", ts)
  }
}

export const reader: Reader = {
  coverage: { tokens: "each response, but no subagent's", cache: "yes", failures: "yes", checked: "samples" },
  files: [/\/(?<session>T-[\w-]+)\.json$/],
  wrote: isThread,
  sessionIn: (record) => (isThread(record) ? textOf(record.id) : null),
  folderIn: (record) => folderOfUrl(treeOf(record).uri),
  running: { program: "amp", mayRunUnseen: true, resume: (session) => ["threads", "continue", session] },
  reading: (turns) => ({ read: (thread) => addThread(turns, thread) }),
}
