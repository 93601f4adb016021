// A task of Cline, or of Roo Code and the others made from it, is a folder of files that are rewritten whole: the
// messages that the model was sent, and those that the person saw, which have each request's tokens.
import { instantOf, type JsonObject, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"
import type { Origin } from "../../convert/agent.ts"
import { LACKS_ALL, LACKS_CACHE } from "../../convert/caveats.ts"
import type { Draft } from "../../convert/piece.ts"
import { jsonBeside, type Reader } from "../../convert/reader.ts"
import { blocksIn, type Turns } from "../../convert/turns.ts"
import { cacheApart, NO_USAGE } from "../../convert/usage.ts"
import { objectAt } from "../side-files.ts"
import { byMessage, type Request, requestsIn, type UsageOf } from "./requests.ts"
import { withCallsApart } from "./xml-calls.ts"

export const HISTORY = /\/(?<session>[^/]+)\/api_conversation_history\.json$/

/** These tools end a turn, and their results hold what the person then typed. */
const TO_THE_PERSON = /^(?:attempt_completion|ask_followup_question|plan_mode_respon\w+)$/
const TYPED = /<(task|feedback|answer|user_message)>\s*(.*?)<\/\1>/s
const RESULT = /^\[([\w.-]+)(?: .*?)?\] Result:\s*/s
const DENIED = /^(?:The user denied this operation|Skipping tool |\{"status":"denied")/
const FAILED =
  /^(?:The tool execution failed|Error executing |\{"status":"error"|Access to .* is blocked|<error_details>)/
const FOLDER = /# Current Work(?:ing|space) Directory \((.+)\) Files/

const typedIn = (text: string): string | undefined => TYPED.exec(text)?.[2]?.trimEnd()

const textsIn = (content: unknown): ReadonlyArray<string> =>
  blocksIn(content).flatMap((block) => textOf(block) ?? textOf(objectOf(block).text) ?? [])

/** What the agent told the model of its surroundings, in the first message. */
export const openingOf = ({ conversation }: JsonObject): string =>
  textsIn(objectsOf(conversation)[0]?.content).join("\n")

const addTask = (turns: Turns, origin: Origin, record: JsonObject, usageOf: UsageOf): void => {
  const messages = objectsOf(record.conversation)
  const shown = objectsOf(jsonBeside(origin, "ui_messages.json"))
  const metadata = objectOf(jsonBeside(origin, "task_metadata.json"))
  const requests = requestsIn(shown, /^api_req_started$/, usageOf)
  const [placed, unplaced] = [byMessage(requests, messages), new Set(requests)]
  const responses: Array<Draft> = []
  const models = objectsOf(metadata.model_usage)
  /** The calls of the last response that have no result yet. */
  let waiting: Array<JsonObject> = []
  let ts =
    instantOf(shown[0]?.ts) ?? (/^\d{13}$/.test(origin.session) ? Number(origin.session) : (origin.mtime ?? null))
  let stated: string | undefined
  turns.ranIn(folderIn(record))
  turns.facts.version = textOf(objectsOf(metadata.environment_history)[0]?.cline_version) ?? undefined

  const modelOf = ({ modelInfo }: JsonObject, at: number | null) => {
    const chosen = models.findLast((each) => Number(each.ts) <= (at ?? 0) + 1000) ?? models[0]
    const { modelId = stated ?? chosen?.model_id, providerId = chosen?.model_provider_id } = objectOf(modelInfo)
    return { model: modelId, provider: providerId }
  }

  const addResponse = (message: JsonObject, id: string, request: Request | undefined): void => {
    const { model, provider } = modelOf({ ...request?.shown, ...message }, ts)
    // A deleted message's place goes to another, so a response is known by the time of its request.
    const step = turns.response(request?.ts ? `${origin.session}:${request.ts}` : id, ts, model)
    responses.push(step)
    const given = blocksIn(message.content).map((block) =>
      typeof block === "string" ? { text: block } : objectOf(block),
    )
    const hasOwnCalls = given.some(({ type }) => type === "tool_use")
    const blocks = given.flatMap((block, at) =>
      !hasOwnCalls && typeof block.text === "string" && block.type !== "reasoning"
        ? withCallsApart(block.text, `${id}:${at}`)
        : [block],
    )
    turns.blocks(step, blocks)
    waiting = blocks.filter(({ type }) => type === "tool_use")
    const { tokens, cost } = objectOf(message.metrics)
    const { prompt, completion, cached } = objectOf(tokens)
    if (request && unplaced.delete(request)) turns.bill(step, request.usage, { usd: request.cost, provider })
    else if (tokens && requests.length === 0) {
      // `cached` is reads plus writes.
      const usage = cacheApart({ input: prompt, output: completion, reads: cached })
      turns.bill(step, usage, { usd: cost, provider, caveats: usage.cache_read > 0 ? LACKS_CACHE : 0 })
    }
  }

  /** Gives what the person typed in answer, if anything. */
  const addResult = (call: JsonObject, content: unknown, isError: boolean): string | undefined => {
    waiting = waiting.filter((each) => each !== call)
    const text = textsIn(content).join("\n").replace(RESULT, "")
    const isDenied = DENIED.test(text)
    turns.result(call.id, null, text, {
      isError: isError || isDenied || FAILED.test(text),
      interrupted: isDenied || null,
    })
    return isDenied || TO_THE_PERSON.test(String(call.name)) ? typedIn(text) : undefined
  }

  const addUserMessage = ({ content }: JsonObject, id: string): void => {
    const blocks = [...blocksIn(content)]
    const typed: Array<unknown> = []
    for (let block = blocks.shift(); block !== undefined; block = blocks.shift()) {
      const { type, tool_use_id, content: output, is_error } = objectOf(block)
      const [text = ""] = textsIn(block)
      const [header, tool] = RESULT.exec(text) ?? []
      if (type === "tool_result")
        typed.push(
          addResult(waiting.find((call) => call.id === tool_use_id) ?? { id: tool_use_id }, output, is_error === true),
        )
      else if (header) {
        // Older versions put a result's text in the block after its heading.
        const body =
          header === text && !textsIn(blocks[0])[0]?.startsWith("<environment_details>") ? blocks.shift() : text
        const call = waiting.find(({ name }) => name === tool) ?? (tool?.includes("mcp") ? waiting[0] : undefined)
        typed.push(call ? addResult(call, body, false) : typedIn(textsIn(body).join()))
      } else if (text.startsWith("<environment_details>")) {
        stated = /<model>(.+)<\/model>/.exec(text)?.[1] ?? stated
        turns.piece.added("environment details", text.length)
      } else typed.push(type === "image" ? block : typedIn(text))
    }
    turns.prompt(id, ts, typed.filter(Boolean))
  }

  for (const [at, message] of messages.entries()) {
    const id = `${origin.session}:${at}`
    ts = instantOf(message.ts) ?? placed.get(at)?.ts ?? placed.get(at + 1)?.ts ?? ts
    if (message.isSummary) turns.compaction(id, ts, textsIn(message.content).join("\n"))
    else if (message.role === "assistant") addResponse(message, id, placed.get(at))
    else if (message.role === "user") addUserMessage(message, id)
    turns.seen(message.role ?? message.type, message.role || message.type === "reasoning" ? "converted" : "unknown", ts)
  }
  // Where requests could not be matched to their messages, they are steps of their own, and nothing is missing.
  const unbilled = responses.filter(({ billed }) => !billed)
  if (unplaced.size >= unbilled.length) for (const step of unbilled) turns.waive(step)
  for (const { ts, usage, shown, cost } of unplaced) {
    const { model, provider } = modelOf(shown, ts)
    turns.bill(turns.response(`${origin.session}:${ts}+aside:0`, ts, model), usage, { usd: cost, provider })
  }
  // The sums of requests that a restored checkpoint took away, and of subagents'.
  for (const { ts, usage, shown: sum, cost } of requestsIn(
    shown,
    /^(?:deleted_api_reqs|api_req_deleted|subagent_usage)$/,
    usageOf,
  ))
    turns.total(`${origin.session}:${sum.say}:${ts}`, ts, modelOf(sum, ts).model, usage, [], { usd: cost })
  for (const each of shown) {
    const [{ cost }, at] = [objectOf(each.contextCondense), instantOf(each.ts)]
    const id = `${origin.session}:${at}+compaction:0`
    if (cost) turns.bill(turns.response(id, at, modelOf(each, at).model), NO_USAGE, { usd: cost, caveats: LACKS_ALL })
  }
}

const folderIn = (record: JsonObject): string | null => FOLDER.exec(openingOf(record))?.[1] ?? null

/** All but what tells one agent's tasks from another's. */
export const taskReader = (usageOf: UsageOf): Omit<Reader, "coverage" | "wrote"> => ({
  files: [HISTORY],
  leadsToFiles: (path) => /^[^/]+(?:\/[^/]+\.json)?$/.test(path),
  // One task may be in several editors' folders, or have been carried over to another of these agents.
  keyPrefix: "task",
  sideFiles: (path) => (HISTORY.test(path) ? [path.replace(/[^/]+$/, "ui_messages.json")] : []),
  deletesUndone: (path) => !path.endsWith(".messages.json"),
  folderIn,
  folderAround: (path, around) => textOf(objectAt(around, path.replace(/[^/]+$/, "history_item.json")).workspace),
  exitCode:
    /^Command (?:failed with|executed[^\n]*?) \(?exit code:? (-?\d+)|^(?:Command [^\n]*\n){1,2}Exit code: (-?\d+)/i,
  running: { mayRunUnseen: true },
  reading: (turns, origin) => ({ read: (record) => addTask(turns, origin, record, usageOf) }),
})
