import { sha256 as portable } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"

/** A runtime's own hash, if it has one, is far quicker on a file, but takes longer to load than a text takes to hash. */
const ofFile = (bytes: Uint8Array): Uint8Array =>
  globalThis.process?.getBuiltinModule?.("node:crypto")?.createHash("sha256").update(bytes).digest() ?? portable(bytes)

/** The first hex digits of the SHA-256 of a file's bytes, or of a text's UTF-8. */
export const sha256 = (data: string | Uint8Array, digits = 64): string =>
  bytesToHex(typeof data === "string" ? portable(utf8ToBytes(data)) : ofFile(data)).slice(0, digits)

/** FNV-1a: a quick 32-bit number for a text. Two texts may share one. */
export const fnv1a = (text: string): number => {
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return hash
}
