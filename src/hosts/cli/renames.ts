/** A spelling from another tool that still works, and says what it is now called. */
export interface Rename {
  readonly kind: "command" | "flag"
  readonly from: string
  readonly to: string
  /** For a flag: the one command that it applies to. */
  readonly within?: string
}

export const renames: ReadonlyArray<Rename> = [
  { kind: "command", from: "pot", to: "project" },
  { kind: "command", from: "context status", to: "context show" },
  { kind: "command", from: "graph inspect", to: "graph neighborhood" },
  { kind: "flag", from: "--pot", to: "--project" },
  { kind: "flag", from: "--actor", to: "--as", within: "task ready" },
]

export const renameNotice = ({ kind, from, to, within }: Rename): string => {
  const spell = (name: string) => (kind === "command" ? `orlop ${name}` : within ? `orlop ${within} ${name}` : name)
  return `${spell(from)} is deprecated\n  fix: use ${spell(to)} instead`
}
