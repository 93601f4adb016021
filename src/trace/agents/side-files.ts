import { type JsonObject, objectOf, parseJson } from "../../platform/mod.ts"
import type { Surroundings } from "../convert/agent.ts"

/** The object in a JSON file that only describes a session. It is empty if the file is missing or half written. */
export const objectAt = (around: Surroundings | undefined, path: string): JsonObject =>
  objectOf(parseJson(around?.textAt(path) ?? ""))
