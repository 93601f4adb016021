import * as http from "node:http"
import * as https from "node:https"
import { HttpClient } from "@effect/platform/HttpClient"
import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import * as Effect from "effect/Effect"
import type { Send } from "../../contract/mod.ts"
import { currentLogin, sendTo } from "../../team/mod.ts"

/** Node's `fetch` takes longer to load than a whole command takes to run, so this client is on `node:http`. */
const client = Effect.provideService(NodeHttpClient.make, NodeHttpClient.HttpAgent, {
  [NodeHttpClient.HttpAgentTypeId]: NodeHttpClient.HttpAgentTypeId,
  http: http.globalAgent,
  https: https.globalAgent,
})

export const connect = Effect.zipWith(currentLogin, client, (login, client) => {
  const send: Send = (operation, input) => Effect.provideService(sendTo(login)(operation, input), HttpClient, client)
  return { url: login.url, send }
})
