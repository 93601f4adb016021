// What `orlop setup` has to tell each harness so that its events reach `orlop hook`.

export const HOOK_HARNESSES = ["claude", "codex", "cursor", "opencode"] as const
export type HookHarness = (typeof HOOK_HARNESSES)[number]

export interface HookEvent {
  /** As the harness's settings spell it. */
  readonly event: string
  /** The tools that it is wanted for. Default: every occurrence. */
  readonly matcher?: string
}

/** Codex and Cursor take no context when a turn ends, and Cursor none before a tool runs. */
export const hookEvents: Readonly<Record<HookHarness, ReadonlyArray<HookEvent>>> = {
  claude: [
    { event: "SessionStart" },
    { event: "PreToolUse", matcher: "Write|Edit|MultiEdit|NotebookEdit|Bash" },
    { event: "PostToolUse", matcher: "Bash" },
    { event: "PostToolUseFailure", matcher: "Bash" },
    { event: "Stop" },
  ],
  codex: [
    { event: "SessionStart" },
    { event: "PreToolUse", matcher: "Edit|Write|Bash" },
    { event: "PostToolUse", matcher: "Bash" },
  ],
  cursor: [
    { event: "sessionStart" },
    { event: "postToolUse", matcher: "Shell|Write" },
    { event: "postToolUseFailure", matcher: "Shell" },
    { event: "preCompact" },
  ],
  // The plugin sends these in Claude Code's shape, and gets `{"context": "…"}` or nothing. It can add context only
  // to a tool's result, so it reports an edit afterwards.
  opencode: [{ event: "SessionStart" }, { event: "PostToolUse", matcher: "bash|edit|write|patch" }],
}

/** The arguments of `orlop` that answer every event of a harness. */
export const hookArguments = (harness: HookHarness): ReadonlyArray<string> => ["hook", harness]

/** What to allow a hook. It gives up by itself before that. */
export const HOOK_TIMEOUT_SECONDS = 10

export const LARGEST_EVENT_BYTES = 32_000_000
