import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerHeadlessAgents } from "../../../src/harness/mod.ts"
import { layerPlatform } from "../../../src/hosts/node/core.ts"
import { layerCaller } from "../../../src/hosts/node/library.ts"
import { nodeMachine } from "../../../src/hosts/node/machine.ts"
import { IN_MEMORY } from "../../../src/hosts/node/sqlite.ts"
import { layerTranscripts } from "../../../src/hosts/node/trace/transcripts.ts"
import { Prices } from "../../../src/model/mod.ts"
import { HeadlessAgents } from "../../../src/run/mod.ts"
import { makeMeter } from "../../../src/trace/mod.ts"

const ALWAYS_PASSED = ["PATH", "HOME", "USER", "LANG", "TMPDIR", "TZ", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "ORLOP_*"]

const on = (machine, effect) =>
  Effect.runPromise(
    Effect.provide(
      effect,
      Layer.mergeAll(layerHeadlessAgents, layerTranscripts, Prices.layer).pipe(
        Layer.provideMerge(layerCaller(undefined)),
        Layer.provideMerge(layerPlatform(nodeMachine(machine.env, machine.cwd), { database: IN_MEMORY })),
      ),
    ),
  )

/** Starts the client as `orlop run` does, in a new worktree. `spent` reads the live meter. */
export const startHeadless = async (client, machine, { checks = [], briefing = "Do the task.", env = {} } = {}) => {
  const worktree = join(machine.env.ORLOP_HOME, "worktrees/shop-1")
  await machine.sh(`git worktree add -q ${worktree}`)
  const agent = (await on(machine, HeadlessAgents)).find(client.agent)
  const meter = await on(machine, makeMeter)
  const passes = [...ALWAYS_PASSED, ...agent.passes]
  const isPassed = (name) =>
    passes.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each))
  const withheld = ["PWD", ...Object.keys(machine.env)].filter((name) => !isPassed(name))
  const watched = [{ key: "task", folder: worktree, since: Date.now() }]
  const [program, ...args] = agent.command({ checks })
  const { child, done } = machine.start(program, args, {
    cwd: worktree,
    env: { ...Object.fromEntries(withheld.map((name) => [name, undefined])), ...agent.settings?.({ checks }), ...env },
  })
  child.stdin.end(briefing)
  return { worktree, child, done, spent: async () => (await Effect.runPromise(meter.read(watched))).get("task") }
}

/** The steps of a session that never ends. Each waits first, and writes a new file, so that no client sees a loop. */
export const endless = (client, { pauseMs = 300, usage = {} } = {}) => {
  let count = 0
  const step = async () => {
    const nth = ++count
    await sleep(pauseMs)
    return { ...client.write(`notes/${nth}.txt`, `Note ${nth}\n`), usage, next: step }
  }
  return [step]
}
