import { join } from "node:path"
import { onTestFinished } from "vitest"
import { childrenOf } from "../../support/processes.ts"

const descendantsOf = (pid: number) => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)])

const kill = (pid: number) => {
  try {
    process.kill(pid, "SIGKILL")
  } catch {
    // It has ended already.
  }
}

/** Runs a shell's command line in a terminal, as a person would. It ends with the test. */
export const inTerminal = (machine, line: string, cwd = machine.cwd) => {
  // Claude Code would first ask these questions.
  const answers = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [machine.env.ANTHROPIC_API_KEY], rejected: [] },
    projects: { [machine.cwd]: { hasTrustDialogAccepted: true } },
  }
  machine.write(join(machine.env.CLAUDE_CONFIG_DIR, ".claude.json"), JSON.stringify(answers))
  const how = { cwd, env: { TERM: "xterm-256color" } }
  const { child, done } = machine.start("script", ["-qfec", `stty cols 120 rows 40; ${line}`, "/dev/null"], how)
  let shown = ""
  child.stdout.on("data", (text) => {
    shown += text
  })
  onTestFinished(async () => {
    // They are in a group of their own, and would write their files as the machine is removed.
    if (child.exitCode === null) descendantsOf(child.pid).forEach(kill)
    child.kill("SIGKILL")
    await done
  })
  return { type: (keys: string) => child.stdin.write(keys), shown: () => shown }
}
