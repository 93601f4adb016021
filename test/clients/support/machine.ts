import { spawn } from "node:child_process"
import { once } from "node:events"
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { bin, scratchEnv } from "../../support/binary.ts"
import { withoutClients } from "../../support/path.ts"
import { newerNode } from "../newer-node.mjs"
import { installedProgram, requireLoopbackOnly, requireScratchHomes } from "./guard.ts"
import { startModel } from "./model.ts"

/** A process that has not ended by now is stuck. Far more than any needs, since the machine may be busy. */
const PATIENCE_MS = 240_000

const GIT_CONFIG = "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

const endGroup = (child) => {
  try {
    process.kill(-child.pid, "SIGKILL")
  } catch {
    // Every process in it has ended already.
  }
}

/**
 * A scratch machine with one client, the built `orlop`, a scripted model, and a repository of `files` in `cwd`.
 * `options` are the driver's, and hold for every session. Call `close` at the end.
 */
export const openMachine = async (client, { files = {}, env: extraEnv = {}, ...options } = {}) => {
  requireLoopbackOnly()
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "client-machine-")))
  const cwd = join(folder, "shop")
  const model = await startModel(client)
  const children = []
  const env = {
    ...scratchEnv(folder),
    PATH: `${join(folder, "bin")}:${withoutClients("/usr/local/bin:/usr/bin:/bin", folder)}`,
    // Codex's sandbox can write to TMPDIR, so no home is under it.
    TMPDIR: join(folder, "tmp"),
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    ...client.env({ folder, url: model.url }),
    ...extraEnv,
  }

  /** Starts a program of this machine. `done` resolves when it has exited. */
  const start = (program: string, args: Array<string>, { cwd: where = cwd, env: more = {} } = {}) => {
    const childEnv = { ...env, PWD: where, ...more }
    requireLoopbackOnly()
    requireScratchHomes(childEnv, folder)
    const child = spawn(program, args, { cwd: where, env: childEnv, detached: true })
    children.push(child)
    const printed = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => {
        printed[name] += text
      })
    child.stdin.on("error", () => {})
    const timer = setTimeout(() => endGroup(child), PATIENCE_MS)
    const done = once(child, "close")
      .then(([exitCode]) => ({ exitCode, ...printed }))
      .finally(() => clearTimeout(timer))
    return { child, done }
  }

  /** Runs a program to its end: `{exitCode, stdout, stderr}`. */
  const exec = (program: string, args: Array<string>, how = {}) => {
    const { child, done } = start(program, args, how)
    child.stdin.end(how.stdin)
    return done
  }

  const succeed = async (program: string, args: Array<string>, how = {}) => {
    const { exitCode, stdout, stderr } = await exec(program, args, how)
    if (exitCode !== 0) throw new Error(`${program} ${args.join(" ")} exited ${exitCode}\n${stdout}${stderr}`)
    return stdout
  }

  const machine = {
    folder,
    cwd,
    env,
    model,
    start,
    exec,
    /** Paths are from the repository. A file that is not there reads as undefined. */
    read: (path: string) => (existsSync(resolve(cwd, path)) ? readFileSync(resolve(cwd, path), "utf8") : undefined),
    write: (path: string, text: string, mode?: number) => {
      mkdirSync(dirname(resolve(cwd, path)), { recursive: true })
      writeFileSync(resolve(cwd, path), text, { mode })
    },
    /** What a shell command prints. It has to succeed. */
    sh: (command: string) => succeed("sh", ["-ec", command]),
    /** The JSON answer of an Orlop command. It has to succeed. */
    orlop: async (...args: Array<string>) => JSON.parse(await succeed("orlop", [...args, "--json"])),
    /** `orlop setup` for this client, and then what its user has to do by hand. */
    setup: async (...flags: Array<string>) => {
      const report = await machine.orlop("setup", "--agent", client.harness, "--yes", ...flags)
      await client.afterSetup?.(machine, options)
      return report
    },
    /**
     * One headless run, in which the model plays `steps`. It fails if the client does, or strays from the script,
     * unless `how.lenient`. `how` also takes `resume` or `fork` (a session's id), `cwd`, `env` and `args`.
     */
    session: async (prompt: string, steps, how = {}) => {
      const first = model.requests.length
      model.play(steps)
      const result = await exec(client.program, client.args(prompt, { ...options, ...how }, machine), how)
      const requests = model.requests.slice(first)
      const faults = [...(result.exitCode === 0 ? [] : [`exit ${result.exitCode}`]), ...model.finish()]
      if (faults.length > 0 && !how.lenient)
        throw new Error([`${client.name}:`, ...faults, result.stdout, result.stderr].join("\n"))
      const turns = requests.filter(({ purpose }) => purpose === "main")
      const id = requests.length > 0 ? await client.sessionId({ ...result, requests, turns }, machine) : undefined
      return { ...result, id, answer: result.stdout.trim(), requests, turns, faults }
    },
    /** With ORLOP_TEST_KEEP set, the folder stays, with the model's requests in requests.json. */
    close: () => {
      for (const child of children) endGroup(child)
      model.close()
      if (!process.env.ORLOP_TEST_KEEP) return rmSync(folder, { recursive: true, force: true, maxRetries: 20 })
      writeFileSync(join(folder, "requests.json"), JSON.stringify(model.requests, null, 1))
      console.error(`Kept ${folder}`)
    },
  }

  for (const made of [cwd, env.HOME, env.TMPDIR, join(folder, "bin")]) mkdirSync(made, { recursive: true })
  const programs = {
    node: process.execPath,
    npm: join(dirname(process.execPath), "npm"),
    orlop: bin,
    [client.program]: installedProgram(client.program),
  }
  // Orlop's addons are built for this Node, so only the client gets the newer one.
  if (client.needsNewerNode) {
    const script = `#!/bin/sh\nexec '${newerNode()}' '${programs[client.program]}' "$@"\n`
    machine.write(join(folder, "bin", client.program), script, 0o755)
    delete programs[client.program]
  }
  for (const [name, target] of Object.entries(programs)) symlinkSync(target, join(folder, "bin", name))
  machine.write(join(env.HOME, ".gitconfig"), GIT_CONFIG)
  for (const [path, text] of Object.entries({ "README.md": "# Shop\n", ...files })) machine.write(path, text)
  await machine.sh("git init -q; git add .; git commit -qm start")
  await client.configure(machine, options)
  return machine
}
