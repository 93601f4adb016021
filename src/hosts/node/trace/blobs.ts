import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { threadId } from "node:worker_threads"
import { imageSize } from "image-size"
import { sha256 } from "../../../platform/mod.ts"
import { blobPath, extensionOf, type KeepMedia, type Media } from "../../../trace/convert/media.ts"
import { type Disk, WriteFailure } from "../../../trace/reader/disk.ts"

/** Without a draft, it never writes over a file. */
export const writeDurably = (path: string, bytes: Uint8Array, draft = path): void => {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(draft, bytes, { mode: 0o600, flush: true, flag: draft === path ? "wx" : "w" })
    if (draft !== path) renameSync(draft, path)
  } catch (cause) {
    throw new WriteFailure(`cannot write ${path}: ${cause instanceof Error ? cause.message : cause}`)
  }
}

export const keepBlob: Disk["keepBlob"] = (root, bytes, extension) => {
  const blob = { sha256: sha256(bytes), extension }
  const path = root && join(root, blobPath(blob))
  if (path && !existsSync(path)) writeDurably(path, bytes, `${path}.${threadId}.tmp`)
  return blob
}

const dimensionsOf = (bytes: Uint8Array): Pick<Media, "width" | "height"> => {
  try {
    const { width, height } = imageSize(bytes)
    return { width, height }
  } catch {
    return { width: null, height: null }
  }
}

export const mediaKeeper =
  (root: string | undefined): KeepMedia =>
  (base64, media_type) => {
    if (base64 === "" || /[^A-Za-z0-9+/=\r\n]/.test(base64)) return undefined
    const bytes = Buffer.from(base64, "base64")
    const blob = keepBlob(root, bytes, extensionOf(media_type))
    const size = media_type.startsWith("image/") ? dimensionsOf(bytes) : { width: null, height: null }
    return { sha256: blob.sha256, media_type, bytes: bytes.length, ...size, extension: blob.extension }
  }
