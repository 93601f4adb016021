import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { same } from "../../platform/mod.ts"
import { RoleFailed } from "../errors.ts"
import { toRequest } from "../rules/admission.ts"
import { isRunning } from "../rules/lifecycle.ts"
import { Receipt } from "../rules/records.ts"
import { accept, type Seen, unseen } from "../rules/report.ts"
import { Report } from "../rules/world-records.ts"
import type { Provider } from "./api.ts"
import { ask } from "./call.ts"
import type { Capability } from "./manifest.ts"
import { Concretized } from "./protocol.ts"
import { type Loaded, serving } from "./registry.ts"

const MOST_POLLS = 50

const failing = (message: string) => new RoleFailed({ message })

const look = Effect.fnUntraced(function* ({ manifest }: Loaded, provider: Provider, last: Seen) {
  const report = yield* ask(provider, null, () => provider.observe(), Report)
  const seen = accept(last, report, manifest.declarations, yield* Clock.currentTimeMillis)
  return yield* Either.mapLeft(seen, (why) => failing(`${provider.id}: ${why}`))
})

/** Sends the test case's request to its end, sends it again, and checks that the second changed nothing. */
const checkIdempotency = Effect.fnUntraced(function* (
  plugin: Loaded,
  provider: Provider,
  start: Seen,
  capability: Capability,
) {
  const { family, test_case } = capability
  const { content } = start
  if (!test_case || !content?.entities.some(({ id }) => id === test_case.entity_id)) return false
  const { entity_id, parameters } = test_case
  const controller = yield* serving(plugin.roles.controllers, family)
  const executor = yield* serving(plugin.roles.executors, family)
  const identity = { plugin_id: plugin.manifest.id, family, target_id: provider.target_id, entity_id }
  const input = { proposal: { ...identity, parameters, nonce: `test-${family}` }, world: content }
  const answer = yield* ask(controller, input, (copy) => controller.concretize(copy), Concretized)
  const request = yield* Either.mapLeft(
    toRequest(identity, answer, capability, yield* Clock.currentTimeMillis),
    (why) => failing(`${controller.id}: ${why.join("; ")}`),
  )
  const sendToTheEnd = Effect.gen(function* () {
    let receipt = yield* ask(executor, request, (copy) => executor.dispatch(copy), Receipt)
    for (let polls = 0; isRunning(receipt) && polls < MOST_POLLS; polls++) {
      const { handle = "" } = receipt
      if (polls > 0) yield* Effect.sleep(100)
      receipt = { handle, ...(yield* ask(executor, request, (copy) => executor.poll(handle, copy), Receipt)) }
    }
    if (receipt.idempotency_key !== request.idempotency_key) yield* failing(`${executor.id} answered with another key`)
    return [receipt.status, receipt.result, (yield* look(plugin, provider, start)).target.fingerprint]
  })
  if (same(yield* sendToTheEnd, yield* sendToTheEnd)) return true
  return yield* failing(`${family} is not idempotent: a repeated key changed the world or got another answer`)
})

/** Exercises a loaded plugin's roles, and names the checks that it passed. Nothing is dispatched without a `test_case`. */
export const checkRoles = Effect.fnUntraced(function* (
  plugin: Loaded,
): Effect.fn.Return<ReadonlyArray<string>, RoleFailed> {
  const passed = ["its roles match its manifest"]
  const tested = new Set<Capability>()
  for (const provider of plugin.roles.providers ?? []) {
    const blank = { target: unseen(plugin.manifest.id, provider), content: undefined }
    let seen = yield* look(plugin, provider, yield* look(plugin, provider, blank))
    passed.push(`${provider.id} gives a valid report twice`)
    for (const capability of plugin.manifest.capabilities.filter(({ idempotent }) => idempotent)) {
      if (!(yield* checkIdempotency(plugin, provider, seen, capability))) continue
      tested.add(capability)
      passed.push(`${capability.family} answers a repeated key with the first result`)
      seen = yield* look(plugin, provider, seen)
    }
  }
  const missed = plugin.manifest.capabilities.find((each) => each.idempotent && each.test_case && !tested.has(each))
  return missed ? yield* failing(`no provider reports ${missed.test_case?.entity_id}, which a test_case names`) : passed
})
