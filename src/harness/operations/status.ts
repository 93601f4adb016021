import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { BadUsage, command, operation, optional, repeated } from "../../contract/mod.ts"
import { Graph, intents, MemoryCounts, views } from "../../graph/mod.ts"
import { counted, labelled, localTime, StringOrNull, Strings } from "../../platform/mod.ts"
import {
  callerRepository,
  changesText,
  chosenBackend,
  Projects,
  projectErrors,
  SharingStatus,
  sharingStatus,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { DaemonUnusable, InvalidSettingsFile, InvalidSkill } from "../errors.ts"
import { drafting } from "../install/draft.ts"
import { mendingCommand, needsSetup, SetupState, setupStatesOf, setupText } from "../install/setup-state.ts"
import { DaemonState, Installation } from "../installation.ts"
import { shippedSkills } from "../skills/folders.ts"
import { AgentChoice, chooseAgents, titleOf } from "../targets.ts"

const intent = optional(Schema.Literal(...Record.keys(intents)), "say whether memory has what this kind of work reads")

export const status = operation({
  path: "status",
  description: "say whether the project, its memory and your agents are ready; `doctor` looks for faults",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({
    intent,
    harness: repeated(AgentChoice, "the agent (default: each one found on this machine)"),
  }),
  output: Schema.Struct({
    project: Schema.NullOr(Schema.Struct({ id: Schema.String, name: Schema.String, source: Schema.String })),
    memory: MemoryCounts,
    /** The families of memory that the intent reads, else all of them. */
    coverage: Schema.Struct({ intent: StringOrNull, held: Strings, empty: Strings }),
    backend: Schema.Struct({ name: Schema.String, location: Schema.String }),
    daemon: DaemonState,
    /** Null unless the project is shared through git. */
    sync: Schema.NullOr(SharingStatus),
    agents: Schema.Array(SetupState),
  }),
  errors: [...projectErrors, BadUsage, DaemonUnusable, InvalidSettingsFile, InvalidSkill],
  cli: { aliases: { harness: ["agent"] } },
  run: Effect.fnUntraced(function* (input) {
    const resolved = Option.getOrUndefined(yield* (yield* Projects).current)
    const { counts, families } = yield* Graph.status()
    const wanted = input.intent ? intents[input.intent] : Record.keys(views).filter((name) => name !== "raw_graph")
    const root = (yield* callerRepository)?.root
    const skills = yield* shippedSkills
    const setups = yield* Effect.forEach(yield* chooseAgents(input.harness), (agent) =>
      setupStatesOf(agent, root, skills),
    )
    const { location } = yield* Store
    return {
      project: resolved ? { id: resolved.project.id, name: resolved.project.name, source: resolved.source } : null,
      memory: counts,
      coverage: {
        intent: input.intent ?? null,
        held: wanted.filter((family) => families.includes(family)),
        empty: wanted.filter((family) => !families.includes(family)),
      },
      backend: { name: (yield* chosenBackend).value, location },
      daemon: yield* (yield* Installation).daemon.status,
      sync: yield* sharingStatus,
      agents: setups.flat(),
    }
  }, drafting),
  render: ({ project, memory, coverage, backend, daemon, sync, agents }, style) => {
    const unready = agents.find(needsSetup)
    const next = () => {
      if (!project) return command`setup`
      if (unready) return mendingCommand(unready)
      if (sync && (sync.untold > 0 || Object.values(sync.unsent).some(Boolean))) return command`sync`
      if (memory.inbox > 0) return command`graph inbox list --status pending`
      return memory.claims === 0 ? command`setup --scan` : command`prime`
    }
    const showsCoverage = coverage.intent !== null
    return [
      ...labelled(style, [
        ["project", project ? `${style.bold(project.name)} ${style.dim(`(${project.source})`)}` : "none yet"],
        ["backend", `${backend.name} ${style.dim(`(${backend.location})`)}`],
        ["daemon", daemon.running ? `running on ${daemon.url}` : "not running, and not needed"],
        [
          "sync",
          sync &&
            `${sync.remote} ${style.dim(`(${sync.synced_at ? `last at ${localTime(sync.synced_at)}` : "not yet"})`)}`,
        ],
        ["  unsent", sync && changesText(sync.unsent)],
        ["  to read", sync !== null && sync.untold > 0 && `${counted(sync.untold, "finding")} from earlier syncs`],
        ["memory", `${counted(memory.claims, "claim")}, ${counted(memory.inbox, "inbox item")} waiting`],
        ["  holds", showsCoverage && coverage.held.length > 0 && coverage.held.join(", ")],
        ["  lacks", showsCoverage && coverage.empty.length > 0 && coverage.empty.join(", ")],
        ...agents.map((each) => [titleOf(each.agent), setupText(each)] as const),
      ]),
      style.next(next()),
    ]
  },
})
