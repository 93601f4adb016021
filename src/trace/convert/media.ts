/** A picture or document that was moved from a transcript to the blob store. */
export interface Media {
  readonly sha256: string
  readonly media_type: string
  readonly bytes: number
  readonly width: number | null
  readonly height: number | null
  readonly extension: string
}

/** Decodes and keeps base64 content. Gives nothing for text that is not base64. */
export type KeepMedia = (base64: string, mediaType: string) => Media | undefined

const EXTENSIONS = new Map([
  ["image/png", "png"],
  ["image/jpeg", "jpg"],
  ["image/gif", "gif"],
  ["image/webp", "webp"],
  ["application/pdf", "pdf"],
])

export const extensionOf = (mediaType: string): string => EXTENSIONS.get(mediaType) ?? "bin"

/** Relative to the corpus. */
export const blobPath = ({ sha256, extension }: Pick<Media, "sha256" | "extension">): string =>
  `blobs/sha256/${sha256.slice(0, 2)}/${sha256}.${extension}`

/** What stands in the text where the content was. */
export const placeholderOf = ({ sha256, media_type, bytes }: Media): string =>
  `[${media_type.startsWith("image/") ? "image" : "file"} sha256:${sha256} ${media_type} ${bytes} bytes]`

export const dataUrlParts = (url: string): readonly [base64: string, mediaType: string] | undefined => {
  const [header, mediaType] = /^data:([\w.+/-]{1,100});base64,/.exec(url) ?? []
  return header && mediaType ? [url.slice(header.length), mediaType] : undefined
}
