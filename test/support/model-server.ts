import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { answer } from "./cli.ts"

/**
 * A model server on loopback, closed with the scope. `respond` gets `{ path, headers, body }` and the number of
 * earlier requests, and gives `{ status?, headers?, body }`, or "hang up".
 */
export const modelServer = (respond) =>
  Effect.acquireRelease(
    Effect.async((resume) => {
      const requests = []
      const server = createServer(async (incoming, outgoing) => {
        const body = await json(incoming).catch(() => undefined)
        if (body === undefined) return
        const request = { path: incoming.url, headers: incoming.headers, body }
        const reply = await respond(request, requests.push(request) - 1)
        if (reply === "hang up") return void incoming.socket.destroy()
        outgoing.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers })
        outgoing.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body))
      })
      const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections())
      server.listen(0, "127.0.0.1", () =>
        resume(Effect.succeed({ url: `http://127.0.0.1:${server.address().port}`, requests, close })),
      )
    }),
    ({ close }) => Effect.promise(close),
  )

/** OpenAI's chat completion. An answer that is not a string is sent as JSON. */
export const chatReply = (content, { input = 100, output = 20, finish = "stop", refusal = null } = {}) => ({
  body: {
    id: "chatcmpl-1",
    object: "chat.completion",
    created: 1,
    model: "served",
    choices: [
      {
        index: 0,
        finish_reason: finish,
        message: {
          role: "assistant",
          content: refusal ? null : typeof content === "string" ? content : JSON.stringify(content),
          refusal,
        },
      },
    ],
    usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
  },
})

/** OpenAI's embeddings list. */
export const embeddingsReply = (vectors, tokens = 10) => ({
  body: {
    object: "list",
    model: "served",
    data: vectors.map((embedding, index) => ({ object: "embedding", index, embedding: Array.from(embedding) })),
    usage: { prompt_tokens: tokens, total_tokens: tokens },
  },
})

/** OpenAI's error, to be retried at once if at all. */
export const errorReply = (status, message = "no") => ({
  status,
  headers: { "retry-after": "0" },
  body: { error: { message, type: "error", param: null, code: null } },
})

/** Points the `model` or `embedder` settings at a server. */
export const chooseServer = (kind, { url }, id = "local") =>
  Effect.all([answer(["config", "set", `${kind}.base_url`, url]), answer(["config", "set", `${kind}.id`, id])])
