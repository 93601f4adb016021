import { onTestFinished } from "vitest"
import { claudeCode } from "../drivers/claude-code.ts"
import { codex, codexWithPlainTools } from "../drivers/codex.ts"
import { copilotCli } from "../drivers/copilot-cli.ts"
import { geminiCli } from "../drivers/gemini-cli.ts"
import { openCode, openCodeWithPatches } from "../drivers/opencode.ts"
import { pi } from "../drivers/pi.ts"
import { qwenCode } from "../drivers/qwen-code.ts"
import { openMachine } from "./machine.ts"

export { billOf, tokensOf } from "./bill.ts"
export { endless, startHeadless } from "./headless.ts"
export { billed } from "./model.ts"
export { processesIn } from "./processes.ts"
export { refusalsUntil } from "./refusals.ts"
export { shop } from "./shop.ts"
export { claudeCode, codex, codexWithPlainTools, geminiCli, openCode, openCodeWithPatches, openMachine }

export const clients = [claudeCode, codex, openCode, geminiCli]

/** Orlop reads their transcripts, and has no `setup` for them. */
export const readClients = [copilotCli, pi, qwenCode]

/** For what depends on a client's tools, which differ with its model. */
export const toolSets = [...clients, codexWithPlainTools, openCodeWithPatches]

/** A machine that is closed when the test ends. */
export const machineWith = async (...args: Parameters<typeof openMachine>) => {
  const machine = await openMachine(...args)
  onTestFinished(machine.close)
  return machine
}

/** Steps after which the client finds its context full, and compacts it. Gemini CLI does so only after a second prompt. */
export const outgrowContext = (client) => [
  client.shell("echo one"),
  client.shell("echo two"),
  { ...client.shell("echo three"), usage: { input: client.fullContext } },
]

/** For each turn, whether the model had been sent `text` by then. */
export const hadSeen = ({ turns }, text: string) => turns.map((turn) => turn.text.includes(text))
