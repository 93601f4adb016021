import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { command, didYouMean, nearMatches, shellQuote } from "../../contract/mod.ts"
import { builtIn, ChoresSetup, type EnrollmentAsk, type GoalAsk, pluginStore, UnknownId } from "../../engine/mod.ts"
import { callerRepository, NotARepository, Projects, Settings } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import { agentsSetting, type Slot, slotsOf } from "../settings.ts"
import { type ChoreSpec, choreSpecs, choresManifest, PLUGIN, START_AGENT, slotEntity, TARGETS } from "./catalog.ts"
import { memoryIn } from "./memory.ts"

/** What makes a known harness take its task from stdin, for the hint that sets it up. */
const HEADLESS = new Map(Object.entries({ claude: ["-p"], codex: ["exec", "-"] }))

const enrollmentFor = ({ family, entity, target }: ChoreSpec): EnrollmentAsk => ({
  plugin_id: PLUGIN,
  strategy_id: family,
  target_ids: [target],
  entity_ids: [entity],
  families: [family],
  template_ids: [family],
  context_plugin_ids: [],
  privacy: [],
  cognition_route: undefined,
  limits: {},
  // A queue is one entity, so the default for an entity would hold a backlog to six items an hour.
  budget: { actions_per_entity_per_hour: 30 },
  hours: 30 * 24,
  control_existing_goals: false,
  instantiate_goal_templates: true,
  promote_proven_routines: false,
})

const goalFor = ({ number }: Slot): GoalAsk => ({
  plugin_id: PLUGIN,
  target_id: TARGETS.tasks,
  entity_id: slotEntity(number),
  family: START_AGENT,
  from: { template: START_AGENT, parameters: {} },
  intent: undefined,
  learning: undefined,
  privacy: [],
  budget: { actions_per_entity_per_hour: 30 },
})

export const layerChoresSetup: Layer.Layer<ChoresSetup, never, Settings | Projects | Store> = Layer.effect(
  ChoresSetup,
  Effect.gen(function* () {
    const [settings, projects] = yield* Effect.all([Settings, Projects])
    const { served } = memoryIn(yield* pluginStore(builtIn(choresManifest, () => ({})).manifest))
    const root = Effect.map(callerRepository, (repository) => repository?.root ?? null)

    const ask = Effect.fnUntraced(function* (agent: string | undefined) {
      if (agent === undefined)
        return {
          allows: choreSpecs.map(({ allows }) => allows),
          enrollments: choreSpecs.map(enrollmentFor),
          goals: [],
        }
      const agents = yield* settings.get(agentsSetting)
      const slots = slotsOf(agents).filter((slot) => slot.agent === agent)
      if (!slots[0]) {
        const example = JSON.stringify({ ...agents, [agent]: { command: [agent, ...(HEADLESS.get(agent) ?? [])] } })
        return yield* new UnknownId({
          message: `engine.agents has no agent ${agent}${didYouMean(nearMatches(agent, Object.keys(agents)))}`,
          hint: command`config set engine.agents ${example}`,
        })
      }
      if ((yield* root) === null) {
        return yield* new NotARepository({ message: "an agent works in a git worktree, so run this in a repository" })
      }
      const allows = [
        `ask to run \`${slots[0].command.map(shellQuote).join(" ")}\` on a ready task labelled agent, ${slots.length} at a time`,
        "start it, in a worktree of its own, only when you approve that task; it never merges or pushes",
      ]
      return { allows, enrollments: [], goals: slots.map(goalFor) }
    })

    return ChoresSetup.of({
      ask,
      serve: Effect.fnUntraced(function* (agent, isServed) {
        const project = yield* isServed ? projects.write(Effect.succeed) : projects.get(undefined)
        const entry = { project: project.id, root: yield* root, agent: agent ?? null }
        yield* served.update((all) => [
          ...all.filter((each) => each.project !== entry.project || each.agent !== entry.agent),
          ...(isServed ? [entry] : []),
        ])
        return project.name
      }),
    })
  }),
)
