import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import {
  activeRemote,
  BadUsage,
  command,
  counted,
  labelled,
  operationWithLocalStep,
  optional,
  repeated,
} from "../../contract/mod.ts"
import { countMemory, findClaims, intents, MemoryCounts, readMemory, views } from "../../graph/mod.ts"
import { Caller, chosenBackend, Projects, projectErrors } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { AgentChoice, agentTitles, chooseAgents } from "../agents.ts"
import { InvalidSettingsFile, InvalidSkill } from "../errors.ts"
import { drafting } from "../install/draft.ts"
import { needsSetup, Standing, standingsOf, standingText } from "../install/standing.ts"
import { DaemonState, Installation } from "../installation.ts"
import { shippedSkills } from "../skills/folders.ts"

const intent = optional(Schema.Literal(...Record.keys(intents)), "say whether memory has what this kind of work reads")

const Families = Schema.Array(Schema.String)

export const status = operationWithLocalStep({
  path: "status",
  description: "say whether the project, its memory and your agents are ready; `doctor` looks for faults",
  effect: "reads",
  input: Schema.Struct({ intent }),
  output: Schema.Struct({
    project: Schema.NullOr(Schema.Struct({ id: Schema.String, name: Schema.String, source: Schema.String })),
    memory: MemoryCounts,
    /** The families of memory that the intent reads, else all of them. */
    coverage: Schema.Struct({ intent: Schema.NullOr(Schema.String), held: Families, empty: Families }),
    /** These three are the caller's machine's, which a server cannot know. */
    backend: Schema.optional(Schema.Struct({ name: Schema.String, location: Schema.String })),
    daemon: Schema.optional(DaemonState),
    agents: Schema.optional(Schema.Array(Standing)),
  }),
  errors: [...projectErrors, BadUsage, InvalidSettingsFile, InvalidSkill],
  cli: { aliases: { harness: ["agent"] } },
  local: {
    args: Schema.Struct({
      intent,
      harness: repeated(AgentChoice, "the agent (default: each one found on this machine)"),
    }),
    run: (args, send) =>
      Effect.gen(function* () {
        const root = Option.getOrUndefined(yield* (yield* Caller).repository)?.root
        const skills = yield* shippedSkills
        const standings = yield* Effect.forEach(yield* chooseAgents(args.harness), (agent) =>
          standingsOf(agent, root, skills),
        )
        const location = Option.getOrUndefined(yield* activeRemote)?.url ?? (yield* Store).location
        return {
          ...(yield* send({ intent: args.intent })),
          backend: { name: (yield* chosenBackend).value, location },
          daemon: yield* (yield* Installation).daemon.status,
          agents: standings.flat(),
        }
      }).pipe(drafting),
  },
  run: (input) =>
    Effect.gen(function* () {
      const resolved = yield* (yield* Projects).current
      const project = Option.getOrNull(
        Option.map(resolved, ({ project: { id, name }, source }) => ({ id, name, source })),
      )
      const families = input.intent ? intents[input.intent] : Record.keys(views).filter((name) => name !== "raw_graph")
      return yield* readMemory({}, (moment) =>
        Effect.gen(function* () {
          const held = yield* Effect.filter(families, (family) =>
            Effect.map(
              findClaims(moment, { predicates: views[family].predicates }, { limit: 1 }),
              (some) => some.length > 0,
            ),
          )
          const empty = families.filter((family) => !held.includes(family))
          const memory = yield* countMemory(moment.project, moment.asOf)
          return { project, memory, coverage: { intent: input.intent ?? null, held, empty } }
        }),
      )
    }),
  render: ({ project, memory, coverage, backend, daemon, agents = [] }, style) => {
    const unready = agents.find(needsSetup)
    const next = () => {
      if (unready)
        return command`setup --agent ${unready.agent} ${unready.scope === "project" ? ["--scope", "project"] : []}`
      if (!project) return command`setup`
      if (memory.inbox > 0) return command`graph inbox list --status pending`
      return memory.claims === 0 ? command`setup --scan` : command`prime`
    }
    const showsCoverage = memory.claims > 0 || coverage.intent !== null
    return [
      ...labelled(style, [
        ["project", project ? `${style.bold(project.name)} ${style.dim(`(${project.source})`)}` : "none yet"],
        ["backend", backend && `${backend.name} ${style.dim(`(${backend.location})`)}`],
        ["daemon", daemon && (daemon.running ? `running on ${daemon.url}` : "not running, and not needed")],
        ["memory", `${counted(memory.claims, "claim")}, ${counted(memory.inbox, "inbox item")} waiting`],
        ["  holds", showsCoverage && coverage.held.length > 0 && coverage.held.join(", ")],
        ["  lacks", showsCoverage && coverage.empty.length > 0 && coverage.empty.join(", ")],
        ...agents.map(
          (each) =>
            [
              agentTitles[each.agent],
              standingText(each) + (each.scope === "project" ? " (this repository)" : ""),
            ] as const,
        ),
      ]),
      style.next(next()),
    ]
  },
})
