const TARGET = "my-depot.warehouse"
const FAMILY = "my-depot.transfer-bin"
const INCOMING = "my-depot:bin:incoming"
const RESERVE = "my-depot:bin:reserve"

/** @param {import("orlop/plugin").WorldView} world @param {string} bin */
const countIn = (world, bin) => Number(world.observations.find(({ entity_id }) => entity_id === bin)?.value)

/** @type {import("orlop/plugin").PluginFactory} */
export default ({ store }) => {
  // Stands in for the system that a real plugin would talk to.
  /** @typedef {{ bins: Record<string, number>, done: Record<string, import("orlop/plugin").Receipt> }} Floor */
  const load = async () =>
    /** @type {Floor} */ ((await store.get("floor")) ?? { bins: { [INCOMING]: 8, [RESERVE]: 0 }, done: {} })

  return {
    // Says what is so.
    providers: [
      {
        id: "my-depot.provider",
        target_id: TARGET,
        poll_seconds: 5,
        freshness_seconds: 30,
        discover: () => [FAMILY],
        observe: async () => {
          const bins = Object.entries((await load()).bins)
          return {
            target_id: TARGET,
            coverage: "complete",
            entities: bins.map(([id]) => ({ id, type: "bin" })),
            observations: bins.map(([entity_id, value]) => ({ entity_id, property: "bin.count", value })),
          }
        },
      },
    ],

    // Turns what is wanted into the exact request that policy judges and a person may approve.
    controllers: [
      {
        id: "my-depot.controller",
        families: [FAMILY],
        concretize: ({ proposal, world }) => {
          const count = Number(proposal.parameters.minimum_count) - countIn(world, proposal.entity_id)
          return {
            parameters: { count },
            idempotency_key: proposal.nonce,
            summary: `add ${count} to ${proposal.entity_id}`,
          }
        },
      },
    ],

    // Does it, at most once for each key. Slow work would answer "running" with a handle to poll.
    executors: [
      {
        id: "my-depot.executor",
        families: [FAMILY],
        dispatch: async ({ entity_id, parameters, idempotency_key }) => {
          const { bins, done } = await load()
          if (done[idempotency_key]) return done[idempotency_key]
          const moved = Math.min(Number(parameters.count), bins[INCOMING])
          bins[INCOMING] -= moved
          bins[entity_id] += moved
          done[idempotency_key] = { idempotency_key, status: moved === parameters.count ? "succeeded" : "partial" }
          await store.set("floor", { bins, done })
          return done[idempotency_key]
        },
        poll: (_handle, { idempotency_key }) => ({ idempotency_key, status: "unknown" }),
        cancel: (_handle, { idempotency_key }) => ({ idempotency_key, status: "unknown" }),
      },
    ],

    // Judges by the world, not by the receipt.
    oracles: [
      {
        id: "my-depot.oracle",
        families: [FAMILY],
        reconcile: ({ request: { entity_id, parameters }, before, after }) => ({
          achieved: countIn(after, entity_id) >= countIn(before, entity_id) + Number(parameters.count),
        }),
      },
    ],

    // Turns `engine setup --template` into a goal.
    goal_compilers: [
      {
        id: "my-depot.compiler",
        templates: ["my-depot.reserve-minimum"],
        compile: ({ entity_id, parameters }) => ({
          intent: `Keep ${entity_id} at ${parameters.minimum_count} or more`,
          desired_effects: [
            {
              id: "stocked",
              family: FAMILY,
              selector: { entity_ids: [entity_id] },
              condition: { op: "gte", path: "observation:bin.count", value: parameters.minimum_count },
              parameters,
            },
          ],
        }),
      },
    ],
  }
}
