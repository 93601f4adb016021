import * as Schema from "effect/Schema"
import { counted, recordOf } from "../../platform/mod.ts"
import { type GoalDraft, observed, type Plugin, type PluginFactory } from "../plugin/api.ts"
import { builtIn, type Installed } from "../plugin/sources.ts"
import { Receipt, type Request } from "../rules/records.ts"
import type { WorldView } from "../rules/world-records.ts"
import {
  FAMILY,
  GRID,
  INCOMING,
  PREFERENCE,
  RESERVE,
  ROUTINE,
  STRATEGY,
  TARGET,
  TEMPLATE,
  warehouseManifest,
} from "./manifest.ts"

/** One value, so that crates and the receipt that tells of them are stored together. */
const Floor = Schema.Struct({
  revision: Schema.Number,
  bins: recordOf(Schema.Number),
  transfers: recordOf(Receipt),
})
type Floor = typeof Floor.Type

const OPENING: Floor = { revision: 1, bins: { [INCOMING]: 8, [RESERVE]: 0 }, transfers: {} }

const transferOf = Schema.decodeUnknownSync(
  Schema.Struct({ from: Schema.String, to: Schema.String, count: Schema.Number }),
)
const readFloor = Schema.decodeUnknownSync(Floor)
const countIn = (world: WorldView, bin: string): number => Number(observed(world, bin, "bin.count"))
const clock = (hour: number): string => `${String(hour % 24).padStart(2, "0")}:00`

const keepAtLeast = (bin: string, count: unknown): GoalDraft => ({
  intent: `Keep ${bin} stocked`,
  preferences: { [PREFERENCE]: count },
  desired_effects: [
    {
      id: "stocked",
      family: FAMILY,
      selector: { entity_ids: [bin] },
      condition: { op: "gte", path: "observation:bin.count", value: { preference: PREFERENCE }, unit: "crate" },
      parameters: { minimum_count: { preference: PREFERENCE } },
    },
  ],
})

const moved = (floor: Floor, { parameters, idempotency_key }: Request): readonly [Floor, Receipt] => {
  const { from, to, count } = transferOf(parameters)
  const { [from]: source = 0, [to]: destination = 0 } = floor.bins
  const crates = Math.min(count, source)
  const bins = { ...floor.bins, [from]: source - crates, [to]: destination + crates }
  const status = crates === count ? "succeeded" : "partial"
  return [
    { ...floor, bins, revision: floor.revision + 1 },
    { idempotency_key, status, message: `moved ${counted(crates, "crate")}`, result: { moved: crates } },
  ]
}

const families = [FAMILY]

/** The roles that decide from what they are given, and never touch the store. */
const advisers: Plugin = {
  specialists: [
    {
      id: "warehouse.specialist",
      families,
      advise: ({ effect }) => ({ parameters: effect.parameters, reason: "top up to the minimum, and no further" }),
    },
  ],
  strategies: [
    {
      id: STRATEGY,
      evaluate: ({ entity_ids, limits, world, goals }) => {
        const owners = goals.find(({ enrollment_id }) => enrollment_id === null)
        if (owners) return { kind: "PROPOSE_EFFECT", goal_id: owners.id }
        const minimum_count = limits.reserve_minimum_count ?? 4
        // The limit is where a bin's goal starts. Once that is set, its owner may have corrected it.
        const wantedIn = (bin: string) =>
          goals.find(({ desired_effects }) =>
            desired_effects.some(({ selector }) => selector.entity_ids?.includes(bin)),
          )?.preferences[PREFERENCE] ?? minimum_count
        const entity_id = entity_ids.find((id) => countIn(world, id) < Number(wantedIn(id)))
        if (entity_id === undefined) return { kind: "NOOP", reason: "no enrolled bin is short" }
        return {
          kind: "PROPOSE_GOAL_CANDIDATE",
          candidate: { template: TEMPLATE, entity_id, parameters: { minimum_count } },
        }
      },
    },
  ],
  goal_compilers: [
    {
      id: "warehouse.goal-compiler",
      templates: [TEMPLATE],
      compile: ({ entity_id, parameters }) => keepAtLeast(entity_id, parameters.minimum_count),
    },
  ],
  routine_compilers: [
    {
      id: "warehouse.routine-compiler",
      templates: [ROUTINE],
      compile: ({ entity_id, pattern: { minimum_count, hour } }) => ({
        goal: {
          ...keepAtLeast(entity_id, minimum_count),
          intent: `Top up ${entity_id} daily at ${clock(Number(hour))}`,
        },
        guard: { op: "gte", path: "observation:bin.count", value: 1, selector: { entity_ids: [INCOMING] } },
        recurrence: { from: clock(Number(hour)), until: clock(Number(hour) + 1) },
        cooldown_seconds: 3600,
      }),
    },
  ],
}

export const warehouse: PluginFactory = ({ store }) => {
  const load = async () => readFloor((await store.get("floor")) ?? OPENING)
  const save = async ([floor, receipt]: readonly [Floor, Receipt]) => {
    await store.set("floor", { ...floor, transfers: { ...floor.transfers, [receipt.idempotency_key]: receipt } })
    return receipt
  }
  const finish = async (key: string, end: (floor: Floor) => readonly [Floor, Receipt]): Promise<Receipt> => {
    const floor = await load()
    const known = floor.transfers[key] ?? { idempotency_key: key, status: "unknown" }
    return known.status === "running" ? save(end(floor)) : known
  }

  return {
    providers: [
      {
        id: "warehouse.provider",
        target_id: TARGET,
        poll_seconds: 2,
        freshness_seconds: 10,
        discover: () => families,
        observe: async () => {
          const { revision, bins } = await load()
          const ids = Object.keys(bins)
          return {
            target_id: TARGET,
            revision,
            coverage: "complete",
            entities: [
              { id: GRID, type: "warehouse.grid" },
              ...ids.map((id) => ({ id, type: "warehouse.bin", attributes: { role: id.split(":").at(-1) } })),
            ],
            relations: ids.map((to) => ({ type: "contains", from: GRID, to })),
            observations: ids.map((id) => ({ entity_id: id, property: "bin.count", value: bins[id], unit: "crate" })),
          }
        },
      },
    ],
    controllers: [
      {
        id: "warehouse.controller",
        families,
        concretize: ({ proposal: { entity_id: to, parameters, nonce }, world }) => {
          const count = Number(parameters.minimum_count) - countIn(world, to)
          return {
            parameters: { from: INCOMING, to, count },
            idempotency_key: `transfer-${nonce}`,
            summary: `move ${counted(count, "crate")} from ${INCOMING} to ${to}`,
          }
        },
      },
    ],
    executors: [
      {
        id: "warehouse.executor",
        families,
        dispatch: async ({ idempotency_key: key }) => {
          const floor = await load()
          const started: Receipt = { idempotency_key: key, status: "running", handle: key, poll_after_ms: 100 }
          return floor.transfers[key] ?? save([floor, started])
        },
        poll: (key, request) => finish(key, (floor) => moved(floor, request)),
        cancel: (key) => finish(key, (floor) => [floor, { idempotency_key: key, status: "cancelled" }]),
      },
    ],
    oracles: [
      {
        id: "warehouse.oracle",
        families,
        reconcile: ({ request, before, after }) => {
          const { to, count } = transferOf(request.parameters)
          const [was, is] = [countIn(before, to), countIn(after, to)]
          return { achieved: is >= was + count, reason: `${to} went from ${was} to ${is}` }
        },
      },
    ],
    ...advisers,
  }
}

export const referenceWarehouse: Installed = /* @__PURE__ */ builtIn(warehouseManifest, warehouse)
