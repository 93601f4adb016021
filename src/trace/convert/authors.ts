const tags = (names: string): ReadonlyArray<string> => names.split(" ").map((name) => `<${name}>`)

/** Who wrote a user step, by how its text begins. Anything else is a person's. */
export const authorPrefixes: ReadonlyArray<readonly [author: string, prefixes: ReadonlyArray<string>]> = [
  ["audit_prompt", ["You are auditing an agent turn"]],
  ["stop_hook", ["Stop hook feedback", "SubagentStop hook feedback"]],
  ["task_notification", ["<task-notification>", "[SYSTEM NOTIFICATION"]],
  [
    "harness",
    [
      ...tags("system-reminder user-prompt-submit-hook fork-boilerplate command-name command-message command-args"),
      ...tags("local-command-stdout local-command-stderr local-command-caveat bash-input bash-stdout bash-stderr"),
      ...tags("environment_context user_instructions turn_aborted subagent_notification"),
      ...tags(
        "ide_opened_file ide_selection ide_diagnostics user_action user_shell_command session_context hook_context",
      ),
      ...["<teammate-message", "<cross-session-message", "<agent-message", "<hook_prompt", "<state_snapshot>"],
      ...["<system_notification>", "<system-notification>", "<system_reminder>", "<skill-context", "<skill name="],
      "<channel source=",
      "<codex_internal_context",
      "Tool loaded.",
      "Unknown skill: ",
      "Unknown slash command: ",
      "[Image: source: ",
      "[Image source: ",
      "This session is being continued from another machine",
      "This is the Gemini CLI. We are setting up the context",
      "System: Please continue.",
      // Orlop's own hooks, whose words some agents record in the user's role.
      "Orlop memory for this ",
      "Orlop: a check that failed earlier",
      "Orlop: if this work settled",
      "[Request interrupted",
      "[Image: original ",
      '{"type": "image"',
      "[Workflow harness",
      "[structured-output-enforce]",
      "Continue from where you left off",
      "Your previous attempt hit a transient",
      "This session is being continued from a previous conversation",
      "Base directory for this skill:",
      "UserPromptSubmit operation blocked by hook",
      "Another Claude session sent a message",
      "The coordinator sent a message",
      "A session-scoped Stop hook is now active",
      "Goal check-in:",
      "Caveat: The messages below were generated",
      "# AGENTS.md instructions",
      "The following is the Codex agent history",
    ],
  ],
]

export const authorOf = (message: string): string => {
  const text = message.trimStart()
  if (text === "") return "harness"
  return authorPrefixes.find(([, prefixes]) => prefixes.some((prefix) => text.startsWith(prefix)))?.[0] ?? "human"
}
