import type { Disk } from "../../reader/disk.ts"

export interface Entry {
  readonly isFolder: boolean
  readonly size: number
  readonly mtime: number
  /** False just after a change: file times are coarse, so another change might leave the time as it is. */
  readonly isSettled: boolean
}

/** What following live transcripts needs of the host. It blocks, since awaiting hundreds of calls takes far longer. */
export interface LiveDisk {
  /** Nothing for what is missing or cannot be reached. */
  readonly stat: (path: string) => Entry | undefined
  readonly namesIn: (folder: string) => ReadonlyArray<string> | undefined
  readonly stampOf: (database: string) => { readonly text: string; readonly isSettled: boolean }
  readonly withDisk: <A>(use: (disk: Disk) => A) => A
}
