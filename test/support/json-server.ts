import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { onTestFinished } from "vitest"

/** A JSON server on loopback. `reply` gets `{method, url, headers, body}` and gives `[status, answer, headers]`. */
export const jsonServer = async (reply) => {
  const mock = { url: "", requests: [], override: undefined }
  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming
    const request = { method, headers, url: new URL(incoming.url, mock.url), body: await text(incoming) }
    mock.requests.push(request)
    const [status, answer, extra] = mock.override?.(request) ?? reply(request)
    response.writeHead(status, { "content-type": "application/json", ...extra })
    response.end(typeof answer === "string" ? answer : JSON.stringify(answer))
  })
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return Object.assign(mock, { url: `http://127.0.0.1:${server.address().port}` })
}
