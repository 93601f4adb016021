import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { OperationOn } from "../../contract/mod.ts"
import type { Core } from "../node/core.ts"
import type { Terminal } from "./terminal.ts"

export type Command = OperationOn<Core | Terminal | Scope>

/** A first word of the command line. Only the one that is called gets loaded. */
export interface Branch {
  readonly name: string
  /** Its heading in the root help. */
  readonly section: "Start here" | "Work" | "Set up"
  readonly summary: string
  /** Given the next word, it may leave out the commands that are not under that word. */
  readonly load: (verb?: string) => Promise<{ readonly commands: ReadonlyArray<Command> }>
}

const loop = () => import("../node/groups/loop.ts")
const recall = () => import("../node/groups/recall.ts")
const record = () => import("../node/groups/record.ts")
const graph = () => import("../node/groups/graph.ts")
const project = () => import("../node/groups/project.ts")
const config = () => import("../node/groups/config.ts")
const task = async (verb?: string) => (await import("../node/groups/task.ts")).load(verb)
const engine = () => import("../node/groups/engine.ts")
const trace = async (verb?: string) => (await import("../node/groups/trace.ts")).load(verb)
const digest = () => import("../node/groups/digest.ts")
const mcp = () => import("../node/groups/mcp.ts")
const serve = () => import("../node/groups/serve.ts")
const ui = () => import("../node/groups/ui.ts")
const team = () => import("../node/groups/team.ts")
const backup = () => import("../node/groups/backup.ts")
const learn = () => import("../node/groups/learn.ts")
const daemon = () => import("../node/groups/daemon.ts")
const ledger = () => import("../node/groups/ledger.ts")
const cloud = () => import("../node/groups/cloud.ts")
const accounts = () => import("../node/groups/accounts.ts")
const setup = () => import("../node/groups/setup.ts")
const doctor = () => import("../node/groups/doctor.ts")
const hook = () => import("../node/groups/hook.ts")
const meta = () => import("./meta.ts")

export const branches: ReadonlyArray<Branch> = [
  { name: "digest", section: "Start here", summary: "show what your agents did, cost and got wrong", load: digest },
  { name: "ui", section: "Start here", summary: "explore it all in your browser", load: ui },
  { name: "setup", section: "Start here", summary: "connect your coding agents", load: setup },
  { name: "prime", section: "Start here", summary: "brief an agent on its work", load: loop },
  { name: "learn", section: "Start here", summary: "turn past failures into lessons for the next agent", load: learn },
  { name: "task", section: "Work", summary: "plan, claim and finish work", load: task },
  { name: "resolve", section: "Work", summary: "gather what memory holds for a task", load: recall },
  { name: "search", section: "Work", summary: "look something up in memory", load: recall },
  { name: "record", section: "Work", summary: "remember a fix, decision, rule or note", load: record },
  { name: "graph", section: "Work", summary: "read, change and check project memory", load: graph },
  { name: "timeline", section: "Work", summary: "list what changed lately", load: graph },
  { name: "trace", section: "Work", summary: "see what agents did and what it cost", load: trace },
  { name: "engine", section: "Work", summary: "keep the workspace in order, within limits you set", load: engine },
  { name: "status", section: "Set up", summary: "say whether memory and agents are ready", load: setup },
  { name: "doctor", section: "Set up", summary: "look for faults in the installation", load: doctor },
  { name: "skills", section: "Set up", summary: "install and update agents' skills", load: setup },
  { name: "project", section: "Set up", summary: "create, list and bind projects", load: project },
  { name: "source", section: "Set up", summary: "register a project's repositories", load: project },
  { name: "use", section: "Set up", summary: "choose the active project", load: project },
  { name: "context", section: "Set up", summary: "show the project, actor and store in use", load: loop },
  { name: "config", section: "Set up", summary: "read and change settings", load: config },
  { name: "backend", section: "Set up", summary: "choose and check the store", load: config },
  { name: "hook", section: "Set up", summary: "answer an agent harness's hook event", load: hook },
  { name: "mcp", section: "Set up", summary: "offer Orlop to an agent as MCP tools", load: mcp },
  { name: "serve", section: "Set up", summary: "serve the store to a team", load: serve },
  { name: "daemon", section: "Set up", summary: "serve and watch transcripts in the background", load: daemon },
  { name: "key", section: "Set up", summary: "create and revoke a server's API keys", load: team },
  { name: "login", section: "Set up", summary: "use a server's tasks and memory", load: team },
  { name: "logout", section: "Set up", summary: "go back to this machine's store", load: team },
  { name: "whoami", section: "Set up", summary: "show who you act as", load: team },
  { name: "backup", section: "Set up", summary: "write everything to one file", load: backup },
  { name: "restore", section: "Set up", summary: "load a backup", load: backup },
  { name: "cloud", section: "Set up", summary: "merge memory and skills with a server's", load: cloud },
  { name: "ledger", section: "Set up", summary: "bring commits and GitHub's events to the inbox", load: ledger },
  { name: "auth", section: "Set up", summary: "check and forget your provider accounts", load: accounts },
  { name: "github", section: "Set up", summary: "log in to GitHub", load: accounts },
  { name: "linear", section: "Set up", summary: "log in to Linear and read its issues", load: accounts },
  { name: "jira", section: "Set up", summary: "log in to Jira and read its issues", load: accounts },
  { name: "confluence", section: "Set up", summary: "log in to Confluence and list its pages", load: accounts },
  { name: "migrate", section: "Set up", summary: "upgrade the database", load: project },
  { name: "commands", section: "Set up", summary: "list every command", load: meta },
  { name: "completions", section: "Set up", summary: "print shell completions", load: meta },
]

export const isUnder = (path: string, prefix: string): boolean => `${path} `.startsWith(`${prefix} `)

export const commandsOf = ({ name, load }: Branch, verb?: string): Effect.Effect<ReadonlyArray<Command>> =>
  Effect.map(
    Effect.promise(() => load(verb)),
    ({ commands }) => commands.filter(({ path }) => isUnder(path, name)).sort((a, b) => (a.path < b.path ? -1 : 1)),
  )

export const allCommands: Effect.Effect<ReadonlyArray<Command>> = Effect.suspend(() =>
  Effect.map(
    Effect.forEach(branches, (branch) => commandsOf(branch)),
    (lists) => lists.flat(),
  ),
)
