// The database of Cursor's editor, which calls a conversation a composer and a message a bubble.
import {
  instantOf,
  integerOf,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  parseJson,
  slashed,
  textOf,
  unpacked,
} from "../../../platform/mod.ts"
import { type DatabaseSchema, type Origin, rowLine } from "../../convert/agent.ts"
import { LACKS_CACHE } from "../../convert/caveats.ts"
import type { Draft } from "../../convert/piece.ts"
import { folderOfUrl, type Reading } from "../../convert/reader.ts"
import type { Turns } from "../../convert/turns.ts"
import { cacheApart, isUsed } from "../../convert/usage.ts"
import { folderAround } from "./folders.ts"

const COMPOSER = "composerData:"
/** The range of keys that are one conversation's messages. */
const ofComposer = (id: string) => `key > 'bubbleId:' || ${id} || ':' and key < 'bubbleId:' || ${id} || ';'`

/** For a conversation that does not list its messages. */
const BUBBLES_BY_TIME = `select substr(key, length('bubbleId:' || ? || ':') + 1) as bubbleId from cursorDiskKV
  where ${ofComposer("?")} order by iif(json_valid(cast(value as text)), cast(value as text) ->> 'createdAt', null), rowid`

export const editorSchema: DatabaseSchema = {
  tables: ["cursorDiskKV"],
  // A row is replaced when it changes, and so gets a higher number.
  *threads(select) {
    const query = `select substr(key, ${COMPOSER.length + 1}) as id, rowid, octet_length(value) as size from cursorDiskKV listed
      where key > '${COMPOSER}' and key < 'composerData;'
        and exists (select 1 from cursorDiskKV where ${ofComposer(`substr(listed.key, ${COMPOSER.length + 1})`)})`
    for (const { id, rowid, size } of select(query))
      yield { id: String(id), parent: null, outline: `${rowid} ${size}`, recency: Number(rowid) }
  },
  measure: (select, id) => {
    const query = `select octet_length(value) + (select total(octet_length(value)) from cursorDiskKV where ${ofComposer("?")}) as size,
        iif(json_valid(cast(value as text)), cast(value as text) ->> 'lastUpdatedAt', 0) as mtime
      from cursorDiskKV where key = ?`
    const [found] = select(query, id, id, COMPOSER + id)
    return { size: integerOf(found?.size) ?? 0, mtime: instantOf(found?.mtime) ?? 0 }
  },
  *lines(select, id) {
    const valueAt = (key: string) =>
      textOf([...select("select cast(value as text) as text from cursorDiskKV where key = ?", key)][0]?.text)
    const { name, createdAt, modelConfig, workspaceIdentifier, fullConversationHeadersOnly } = objectOf(
      parseJson(valueAt(COMPOSER + id) ?? ""),
    )
    const { fsPath, external } = objectOf(objectOf(workspaceIdentifier).uri)
    yield JSON.stringify({
      table: "composer",
      name,
      createdAt,
      model: objectOf(modelConfig).modelName,
      cwd: fsPath ?? folderOfUrl(external),
    })
    const listed = objectsOf(fullConversationHeadersOnly)
    for (const { bubbleId } of listed.length > 0 ? listed : [...select(BUBBLES_BY_TIME, id, id, id)]) {
      const data = valueAt(`bubbleId:${id}:${bubbleId}`)
      if (data) yield rowLine("bubble", { id: bubbleId, data })
    }
  },
}

const addToolUse = (turns: Turns, step: Draft, id: string, tool: JsonObject): void => {
  const { name, toolCallId, rawArgs, params, status, result, error, userDecision } = tool
  const callId = textOf(toolCallId) ?? id
  turns.call(step, callId, name, { ...objectOf(unpacked(params)), ...objectOf(unpacked(rawArgs)) })
  const { output, contents, exitCode, exitCodeV2, rejected } = objectOf(unpacked(result))
  const isStopped = status === "cancelled" || userDecision === "rejected" || rejected === true
  if (status !== "completed" && status !== "error" && !isStopped) return
  const complaint = objectOf(unpacked(error)).modelVisibleErrorMessage ?? error
  turns.result(callId, null, complaint ?? output ?? contents ?? result, {
    isError: status === "error" || isStopped,
    exitCode: integerOf(exitCodeV2 ?? exitCode),
    interrupted: isStopped || null,
  })
}

/** A response is several bubbles: its thoughts, its text, and one for each call. */
export const editorReading = (turns: Turns, { around }: Origin, remembered: JsonObject): Reading => {
  let [model, ts] = [remembered.model, instantOf(remembered.ts)]
  let open: { readonly step: Draft; hasCalled: boolean } | undefined
  return {
    read: (record) => {
      const bubble = objectOf(record.data ?? record)
      const named = record.model ?? objectOf(bubble.modelInfo).modelName
      if (named) model = named === "default" ? null : named
      ts = instantOf(bubble.createdAt) ?? ts
      turns.ranIn(record.cwd ?? folderOfUrl(listOf(bubble.workspaceUris)[0]))
      // This is its folder among the transcripts.
      const project = textOf(bubble.workspaceProjectDir)
      if (around && project && turns.facts.cwds.length === 0)
        turns.ranIn(folderAround(`${slashed(project)}/agent-transcripts/`, around))
      if (record.table === "composer") turns.titled(record.name)
      else if (bubble.type === 1) {
        turns.prompt(String(record.id), ts, textOf(bubble.text))
        open = undefined
      } else {
        const tool = objectOf(bubble.toolFormerData)
        const { inputTokens, outputTokens } = objectOf(bubble.tokenCount)
        const usage = cacheApart({ input: inputTokens, output: outputTokens })
        if (!open || (open.hasCalled && !tool.name) || (open.step.billed && isUsed(usage)))
          open = { step: turns.response(String(record.id), ts, model), hasCalled: false }
        turns.say(open.step, textOf(bubble.text))
        turns.think(open.step, objectOf(bubble.thinking).text)
        if (tool.name) addToolUse(turns, open.step, String(record.id), tool)
        open.hasCalled ||= Boolean(tool.name)
        // Newer versions leave the counts at zero.
        if (isUsed(usage)) turns.bill(open.step, usage, { caveats: LACKS_CACHE })
      }
      turns.seen(record.table, "converted", ts)
    },
    mayCutBefore: ({ data }) => objectOf(data).type === 1,
    finish: () => ({ model, ts }),
  }
}
