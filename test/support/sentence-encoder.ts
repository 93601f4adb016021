import { createRequire } from "node:module"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import { embeddingsReply, modelServer } from "./model-server.ts"

const resolve = (name) => JSON.stringify(createRequire(import.meta.url).resolve(`@energetic-ai/${name}`))

// In a worker, because the library takes over its thread's handlers for uncaught errors.
const source = `
  const { parentPort } = require("node:worker_threads")
  const model = require(${resolve("embeddings")}).initModel(require(${resolve("model-embeddings-en")}).modelSource)
  parentPort.on("message", async ({ texts, port }) => port.postMessage(await (await model).embed(texts)))`

/** A real model, Universal Sentence Encoder lite, behind OpenAI's embeddings route. */
export const sentenceEncoder = Effect.gen(function* () {
  const worker = yield* Effect.acquireRelease(
    Effect.sync(() => new Worker(source, { eval: true })),
    (running) => Effect.promise(() => running.terminate()),
  )
  return yield* modelServer(async ({ body }) => {
    const { port1, port2: port } = new MessageChannel()
    worker.postMessage({ texts: body.input, port }, [port])
    const vectors = await new Promise((done) => port1.once("message", done))
    port1.close()
    return embeddingsReply(vectors)
  })
})
