import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { currentLogin, sendTo, type Transport } from "../../team/mod.ts"

/** Node's `fetch` takes longer to load than a whole command takes to run. */
const nodeTransport: Transport = async ({ url, headers, body, signal }) => {
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"))
  return new Promise((resolve, reject) => {
    request(url, { method: "POST", headers, signal }, (response) =>
      text(response).then((read) => resolve({ status: response.statusCode ?? 0, text: read }), reject),
    )
      .on("error", reject)
      .end(body)
  })
}

export const connect = Effect.map(currentLogin, (login) => ({ url: login.url, send: sendTo(login, nodeTransport) }))
