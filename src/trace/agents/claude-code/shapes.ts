// Newer versions record each request's system prompt and tools, its shape, once, and name it by a hash from then on.
import { type JsonObject, jsonText, objectOf, objectsOf, textOf } from "../../../platform/mod.ts"
import type { Piece } from "../../convert/piece.ts"
import { serverKeyOfTool } from "./attachments.ts"

/** Titles and compactions are requests too, with shapes of their own. */
const MAIN_SOURCE = /^(?:sdk|repl_main_thread)/
const MOST_REMEMBERED = 32

export const shapeReader = (piece: Piece, remembered: JsonObject) => {
  /** The length of each shape's tools, which tells one set from another. */
  const lengths = new Map(Object.entries(objectOf(remembered.lengths)))
  const toolsOf = new Map<string, ReadonlyArray<JsonObject>>()
  let current = textOf(remembered.current)

  const addServers = (hash: string): void => {
    const byServer = new Map<string, number>()
    for (const tool of toolsOf.get(hash) ?? []) {
      const key = tool.defer_loading ? undefined : serverKeyOfTool(String(tool.name))
      if (key) byServer.set(key, (byServer.get(key) ?? 0) + jsonText(tool).length)
    }
    for (const [key, length] of byServer) piece.added(key, length)
  }

  return {
    read: ({ type, shapeHash, shape, querySource }: JsonObject): void => {
      const hash = textOf(shapeHash)
      if (hash === null) return
      if (type === "api-request-shape") {
        const tools = objectsOf(objectOf(shape).tools)
        toolsOf.set(hash, tools)
        lengths.set(hash, jsonText(tools).length)
      } else if (type === "api-request" && MAIN_SOURCE.test(String(querySource))) {
        if (current === null) addServers(hash)
        else if (lengths.get(hash) !== lengths.get(current)) piece.sign("tools_change")
        current = hash
      }
    },
    remembered: (): JsonObject => ({ current, lengths: Object.fromEntries([...lengths].slice(-MOST_REMEMBERED)) }),
  }
}
