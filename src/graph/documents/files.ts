import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Machine } from "../../platform/mod.ts"
import type { Kind } from "./kinds.ts"

export interface DocumentFile {
  /** From the repository's top, with forward slashes. For a link, it is the file that the link leads to. */
  readonly path: string
  readonly kind: Kind
  /** As it is on disk, with its secrets, its line ends and any byte-order mark. */
  readonly text: string
}

export interface Documents {
  /** In reading order, each once. */
  readonly files: ReadonlyArray<DocumentFile>
  /** What was left out, and why. */
  readonly warnings: ReadonlyArray<string>
}

/** The documents on the caller's machine. No server has this service. */
export class DocumentFiles extends Context.Tag("orlop/DocumentFiles")<
  DocumentFiles,
  {
    /** Reads those of some kinds under a repository's top. A folder that is no repository has only its instructions. */
    readonly read: (root: string, kinds: ReadonlyArray<Kind>) => Effect.Effect<Documents, never, Machine>
  }
>() {}

/** A repository's instruction files as they are now, those at its top first. A link and its target are one file. */
export const instructionFiles = (
  root: string,
): Effect.Effect<ReadonlyArray<DocumentFile>, never, DocumentFiles | Machine> =>
  Effect.flatMap(DocumentFiles, ({ read }) => Effect.map(read(root, ["instructions"]), ({ files }) => files))
