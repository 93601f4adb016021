import assert from "node:assert/strict"
import { test } from "node:test"
import warehouse from "./warehouse.js"

const entity_id = "my-depot:bin:reserve"

const fresh = () => {
  const values = new Map()
  const store = {
    get: async (key) => structuredClone(values.get(key)),
    set: async (key, value) => void values.set(key, value),
  }
  const { providers, controllers, executors, oracles } = warehouse({ store })
  return { provider: providers[0], controller: controllers[0], executor: executors[0], oracle: oracles[0] }
}

const topUp = async ({ provider, controller, executor, oracle }, minimum_count) => {
  const before = await provider.observe()
  const proposal = { entity_id, parameters: { minimum_count }, nonce: "one" }
  const request = { entity_id, ...controller.concretize({ proposal, world: before }) }
  const receipt = await executor.dispatch(request)
  return { request, receipt, ...oracle.reconcile({ request, receipt, before, after: await provider.observe() }) }
}

test("a top-up is seen to work, and sending it again moves nothing", async () => {
  const plugin = fresh()
  const { request, receipt, achieved } = await topUp(plugin, 4)
  assert.equal(achieved, true)
  const stocked = await plugin.provider.observe()
  assert.deepEqual(await plugin.executor.dispatch(request), receipt)
  assert.deepEqual(await plugin.provider.observe(), stocked)
})

test("a top-up that runs short is not achieved", async () => {
  const { receipt, achieved } = await topUp(fresh(), 10)
  assert.equal(receipt.status, "partial")
  assert.equal(achieved, false)
})
