// Cursor's transcripts hold prompts, answers and calls, and no result, model or token. Its editor's database has
// results and models too, so a conversation that is in both is read from there.
import {
  DAY_MS,
  instantOf,
  integerOf,
  type JsonObject,
  listOf,
  MINUTE_MS,
  objectOf,
  objectsOf,
  parseJson,
  slashed,
  textOf,
  unpacked,
} from "../../platform/mod.ts"
import { type DatabaseSchema, isDatabaseName, type Origin, rowLine, type Surroundings } from "../convert/agent.ts"
import { LACKS_CACHE } from "../convert/caveats.ts"
import { NO_OUTCOMES } from "../convert/facts.ts"
import type { Draft } from "../convert/piece.ts"
import { folderOfUrl, type Reader, type Reading } from "../convert/reader.ts"
import { blocksIn, type Turns } from "../convert/turns.ts"
import { cacheApart, isUsed } from "../convert/usage.ts"

const PROJECT = /^(.*\/([^/]+))\/agent-transcripts\//
const TIME = /<timestamp>\w+, (\w+ \d+, \d{4}), (\d+:\d\d\s?[AP]M) \(UTC(?:([+-]\d+)(?::(\d\d))?)?\)<\/timestamp>/

const timeIn = (text: string): number | null => {
  const [, day, time, hours = "0", minutes = "0"] = TIME.exec(text) ?? []
  const local = Date.parse(`${day} ${time?.replace(/\s/, " ")} UTC`)
  const offset = Number(hours) * 60 + (hours.startsWith("-") ? -1 : 1) * Number(minutes)
  return Number.isNaN(local) ? null : local - offset * MINUTE_MS
}

const slugOf = (path: string): string =>
  path
    .replace(/[^a-z\d]+/gi, "-")
    .replace(/^-|-$/g, "")
    .toLowerCase()

/** The folders on this machine, under `folder`, whose paths from there give this slug. */
const foldersWith = (slug: string, folder: string, around: Surroundings): ReadonlyArray<string> =>
  around.namesIn(`${folder}/`).flatMap((name) => {
    const own = slugOf(name)
    if (own === slug) return `${folder}/${name}`
    return own !== "" && slug.startsWith(`${own}-`)
      ? foldersWith(slug.slice(own.length + 1), `${folder}/${name}`, around)
      : []
  })

/** A slug cannot be turned back into a path, but a path can be seen to give it. */
const folderAround = (path: string, around: Surroundings): string | null => {
  const [, project, name] = PROJECT.exec(path) ?? []
  if (name === undefined) return null
  const trusted = textOf(objectOf(parseJson(around.textAt(`${project}/.workspace-trusted`) ?? "")).workspacePath)
  if (trusted) return trusted
  const slug = slugOf(name)
  const isOnDrive = /^[a-z]:/i.test(path)
  const found = isOnDrive ? foldersWith(slug.slice(2), `${slug[0]}:`, around) : foldersWith(slug, "", around)
  return found.length === 1 ? (found[0] ?? null) : null
}

const folderAbove = (file: unknown, slug: string): string | undefined => {
  const parts = (textOf(file)?.slice(0, 1000) ?? "").split(/(?=[\\/])/)
  return parts.map((_, at) => parts.slice(0, at + 1).join("")).find((folder) => slugOf(folder) === slug)
}

const transcriptReading = (turns: Turns, { session, subagent, path = "", mtime }: Origin): Reading => {
  const slug = slugOf(PROJECT.exec(path)?.[2] ?? "")
  const steps: Array<Draft> = []
  // Older transcripts have no times, and are dated by their file.
  let ts = mtime ?? null

  const addPrompt = (id: string, blocks: ReadonlyArray<unknown>): void => {
    const text = blocks.map((block) => textOf(block) ?? textOf(objectOf(block).text) ?? "").join("\n")
    const [start, end] = [text.indexOf("<user_query>"), text.lastIndexOf("</user_query>")]
    const stated = timeIn(start < 0 ? text : text.slice(0, start))
    // A transcript may have begun before Cursor wrote times.
    for (const step of stated !== null && ts === mtime ? steps : []) step.ts = stated
    ts = stated ?? ts
    const isTagged = start >= 0 && end > start
    const step = turns.step(isTagged || !text.startsWith("<") ? "user" : "system", id, ts)
    turns.say(step, isTagged ? text.slice(start + "<user_query>".length, end).trim() : text)
    steps.push(step)
  }

  const addResponse = (id: string, blocks: ReadonlyArray<unknown>): void => {
    const step = turns.response(id, ts, null)
    turns.blocks(step, blocks)
    step.message = step.message.replace(/\s*\[REDACTED\]\s*$/, "")
    for (const { input } of objectsOf(blocks).filter(({ type }) => type === "tool_use")) {
      turns.piece.gap(NO_OUTCOMES)
      const { path: file, working_directory, target_directory } = objectOf(input)
      if (slug && turns.facts.cwds.length === 0)
        turns.ranIn(folderAbove(file ?? working_directory ?? target_directory, slug))
    }
    steps.push(step)
  }

  return {
    read: (record) => {
      const { role, type, message } = record
      const id = `${subagent ?? session}:${turns.piece.line}`
      if (type === "turn_ended") return turns.event(type, record, ts)
      if (role === "user") addPrompt(id, blocksIn(objectOf(message).content))
      else if (role === "assistant") addResponse(id, blocksIn(objectOf(message).content))
      turns.seen(role ?? type, role === "user" || role === "assistant" ? "converted" : "unknown", ts)
    },
    finish: () => {
      const last = steps.at(-1)
      // The file's time is that of its last step, unless it was copied since.
      if (last?.ts && mtime && mtime > last.ts && mtime < last.ts + DAY_MS) last.ts = mtime
      return undefined
    },
  }
}

const COMPOSER = "composerData:"
/** The range of keys that are one conversation's messages. */
const ofComposer = (id: string) => `key > 'bubbleId:' || ${id} || ':' and key < 'bubbleId:' || ${id} || ';'`

/** For a conversation that does not list its messages. */
const BUBBLES_BY_TIME = `select substr(key, length('bubbleId:' || ? || ':') + 1) as bubbleId from cursorDiskKV
  where ${ofComposer("?")} order by iif(json_valid(cast(value as text)), cast(value as text) ->> 'createdAt', null), rowid`

const editorSchema: DatabaseSchema = {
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
const editorReading = (turns: Turns, { around }: Origin, remembered: JsonObject): Reading => {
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

export const reader: Reader = {
  coverage: { tokens: "no", cache: "no", failures: "only in the editor's database", checked: "samples" },
  files: [
    /\/agent-transcripts\/(?<session>[^/]+)\/subagents\/(?<subagent>[^/]+)\.jsonl$/,
    /\/agent-transcripts\/(?:[^/]+\/)?(?<session>[^/]+)\.jsonl$/,
  ],
  leadsToFiles: (path) => /^[^/]+(?:\/agent-transcripts(?:\/.+)?)?$/.test(path),
  subagentsFolder: (path) => path.replace(/[^/]+$/, "subagents"),
  keyPrefix: "cursor",
  database: { schemas: [editorSchema], names: /^state\.vscdb$/ },
  replacesItself: () => true,
  wrote: (record) =>
    record.table === "composer" ||
    (!("type" in record) && typeof record.role === "string" && Array.isArray(objectOf(record.message).content)),
  folderAround,
  mayHaveRunIn: (path, folder) => `${slugOf(PROJECT.exec(path)?.[2] ?? "")}-`.startsWith(`${slugOf(folder)}-`),
  running: {
    mayRunUnseen: true,
    turnIn: ({ type, role, message }) => {
      const hasCalls = objectsOf(objectOf(message).content).some((block) => block.type === "tool_use")
      if (type === "turn_ended" || (role === "assistant" && !hasCalls)) return "over"
      return role ? "open" : undefined
    },
  },
  reading: (turns, origin, remembered) =>
    isDatabaseName(origin.path ?? "") ? editorReading(turns, origin, remembered) : transcriptReading(turns, origin),
}
