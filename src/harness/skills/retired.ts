// Skills that earlier versions shipped. Users' folders and scripts still have their names.

const SUCCESSORS: ReadonlyMap<string, string> = new Map([
  ["orlop-change-timeline", "orlop-memory"],
  ["orlop-cli", "orlop-memory"],
  ["orlop-debug-memory", "orlop-memory"],
  ["orlop-graph", "orlop-memory"],
  ["orlop-infrastructure", "orlop-memory"],
  ["orlop-preferences", "orlop-memory"],
  ["orlop-repo-baseline", "orlop-memory"],
  ["orlop-source-ingestion", "orlop-memory"],
  ["orlop-traces", "orlop-transcripts"],
])

/** The skill that has taken over from a retired one. */
export const successorOf = (id: string): string | undefined => SUCCESSORS.get(id)

export const isRetired = (id: string): boolean => SUCCESSORS.has(id)
