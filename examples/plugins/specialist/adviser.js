/**
 * Advises on one family of actions. Advice is only a proposal: policy still judges it.
 * @param {string} family
 * @returns {import("orlop/plugin").Specialist}
 */
export const adviser = (family) => ({
  id: "my-depot.adviser",
  families: [family],
  advise: ({ effect, world }) =>
    world.observations.length === 0
      ? { parameters: null, reason: "it cannot see the bin" }
      : { parameters: effect.parameters, reason: "top up to the minimum, and no further" },
})

/** @type {import("orlop/plugin").PluginFactory} */
export default () => ({ specialists: [adviser("warehouse.transfer-bin")] })
