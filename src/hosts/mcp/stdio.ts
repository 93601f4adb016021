import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as FiberMap from "effect/FiberMap"
import * as FiberSet from "effect/FiberSet"
import { Feedback } from "../../contract/mod.ts"
import { asAgent, mcpCallerIn, type Tool } from "../../harness/mod.ts"
import { inRealTime, Machine } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { Ids } from "../../store/mod.ts"
import { Terminal } from "../cli/terminal.ts"
import { agreedVersion, clientIn, invalid, isStateless, type Message, type Reply, receive } from "./messages.ts"
import { replyTo } from "./protocol.ts"

const LONGEST_LINE_BYTES = 16_000_000
const PROBE_EVERY = "1 second"

const TOO_LONG = invalid(`the message is over the limit of ${LONGEST_LINE_BYTES / 1e6} MB for one line`)

/** Asked for each call, since a server starts before its agent's first session and outlives it. */
const notedCaller = Effect.gen(function* () {
  const variables = yield* (yield* Machine).notedSession ?? Effect.succeed({})
  return Object.keys(variables).length > 0 ? { variables, isSandboxed: false } : undefined
})

/** Answers one message a line until stdin closes. Calls run side by side, so a long verify command holds up no other. */
export const serveStdio = <R>(tools: ReadonlyArray<Tool<R>>) =>
  Effect.gen(function* () {
    const terminal = yield* Terminal
    const lines = terminal.lines(LONGEST_LINE_BYTES)
    const running = yield* FiberMap.make<unknown, Reply | undefined, never>()
    const writing = yield* FiberSet.make<void, never>()
    const turn = yield* Effect.makeSemaphore(1)
    const write = (reply: Reply | ReadonlyArray<Reply> | undefined) =>
      reply ? turn.withPermits(1)(terminal.stdout.write(`${JSON.stringify(reply)}\n`)) : Effect.void
    const nextLine = Effect.promise(async () => lines.next())

    let caller: Caller["Type"] = { ...(yield* Caller), via: "mcp" }
    let version: string | undefined

    /** Starts on a message. Its result waits for the reply, of which a cancelled call has none. */
    const start = (message: Message) =>
      Effect.gen(function* () {
        if (message.method === "initialize") version = agreedVersion(message)
        // One connection is one agent, so two that gave no name still never share a claim. Without a handshake it
        // may carry several.
        if ((message.method === "initialize" || isStateless(message)) && !caller.actor.named) {
          const name = `${clientIn(message)}-${yield* (yield* Ids).hex(8)}`
          const shared = isStateless(message) || undefined
          caller = { ...caller, actor: { name, named: true, shared, source: "MCP connection" } }
        }
        if (message.method === "notifications/cancelled") yield* FiberMap.remove(running, message.params?.requestId)
        if (message.id === undefined) return Effect.succeed(undefined)
        const reply = asAgent(mcpCallerIn(message.params?._meta) ?? (yield* notedCaller))(replyTo(tools, message))
        const call = yield* FiberMap.run(running, message.id, Effect.provideService(reply, Caller, caller))
        return Effect.map(
          Fiber.await(call),
          Exit.getOrElse(() => undefined),
        )
      })

    for (let line = yield* nextLine; !line.done; line = yield* nextLine) {
      if (line.value?.trim() === "") continue
      const received = line.value === null ? { refusal: TOO_LONG } : receive(line.value.trim(), version)
      if ("refusal" in received) yield* write(received.refusal)
      else if ("message" in received)
        yield* FiberSet.run(writing, Effect.flatMap(yield* start(received.message), write))
      else {
        const started = yield* Effect.forEach(received.batch, (member) =>
          Either.isLeft(member) ? Effect.succeed(Effect.succeed(member.left)) : start(member.right),
        )
        const replies = Effect.map(Effect.all(started), (all) => all.filter((reply) => reply !== undefined))
        yield* FiberSet.run(
          writing,
          Effect.flatMap(replies, (all) => write(all.length > 0 ? all : undefined)),
        )
      }
    }
    // A script may close stdin and still wait for its answers. Only a write tells that from a client that has died, and
    // JSON may begin with spaces.
    const probe = turn.withPermits(1)(terminal.stdout.write(" ")).pipe(Effect.delay(PROBE_EVERY))
    const clientGone = inRealTime(Effect.repeat(probe, { until: () => terminal.stdout.isClosed?.() ?? false }))
    yield* Effect.raceFirst(FiberSet.awaitEmpty(writing), terminal.stdout.isClosed ? clientGone : Effect.never)
  }).pipe(Effect.scoped, Effect.provide(Feedback.layerSilent))
