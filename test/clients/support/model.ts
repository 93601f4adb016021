import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { protocols } from "./protocols.ts"

const NO_TOKENS = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, reasoning: 0 }

/** Different for each request, so that no wrong set of responses adds up to the right total by chance. */
const usageOf = (nth: number) => ({
  input: 1000 + 37 * nth,
  cacheRead: 2000 + 101 * nth,
  cacheWrite: 300 + 13 * nth,
  output: 50 + 7 * nth,
  reasoning: 10 + nth,
})

/** The sum of what these requests were billed. */
export const billed = (requests) =>
  Object.fromEntries(
    Object.keys(NO_TOKENS).map((kind) => [kind, requests.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0)]),
  )

const stringsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap((inner) => stringsIn(inner))

const streamed = ({ event, data }) =>
  `${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`

/**
 * A model on loopback that answers each request with the next step of a script.
 *
 * A step is `{say}` or `{call, input}`, or a function that makes one from the request. It may choose its `usage`,
 * name the step that comes `next`, or be a refusal, `{status, headers, body}`.
 * Its `subagent` is the script of the agent that it starts. The client's `purposeOf` says who asks: "main",
 * "subagent", or one of its `chores`, such as a title, which has a fixed reply and takes no step.
 */
export const startModel = async (client) => {
  const requests = []
  const faults = []
  const scripts = { main: [], subagent: [] }
  let stepsOfSession: ((request) => Array<unknown>) | undefined

  /** A session is known by the calls that it quotes, whose ids are those of the requests that they answered. */
  const scriptOf = (request) => {
    if (!stepsOfSession || request.purpose !== "main") return scripts[request.purpose]
    const earlier = requests.findLast(({ id, session }) => session && request.text.includes(id))
    request.session = earlier?.session ?? `session ${Object.keys(scripts).length - 1}`
    scripts[request.session] ??= stepsOfSession(request).flat()
    return scripts[request.session]
  }

  const stepFor = async (request) => {
    const next = client.chores[request.purpose] ?? scriptOf(request).shift()
    if (next) return typeof next === "function" ? next(request) : next
    faults.push(`the ${request.purpose} script has no step for a request that ends: ${request.text.slice(-600)}`)
    return { say: "The script has ended." }
  }

  const answer = async (incoming, response) => {
    const { pathname } = new URL(incoming.url, "http://localhost")
    const protocol = protocols.find(({ path }) => path.test(pathname))
    if (!protocol || incoming.method !== "POST") return response.writeHead(404).end()
    const body = await json(incoming)
    const { model = body.model, whole } = protocol.path.exec(pathname).groups ?? {}
    const request = { id: randomUUID().replaceAll("-", ""), model, headers: incoming.headers, body }
    request.text = stringsIn(body).join("\n")
    request.purpose = client.purposeOf(request)
    const nth = requests.push(request)

    request.step = await stepFor(request)
    scripts.subagent.push(...(request.step.subagent?.flat() ?? []))
    if (request.step.next) scripts[request.session ?? request.purpose].unshift(request.step.next)
    if (request.step.status) {
      const { status, headers, body: refusal } = request.step
      request.usage = NO_TOKENS
      return response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(refusal))
    }
    const usage = { ...usageOf(nth), ...request.step.usage }
    request.usage = { ...NO_TOKENS, ...Object.fromEntries(protocol.counts.map((kind) => [kind, usage[kind]])) }

    const events = protocol.events({ ...request.step, id: request.id, model, usage: request.usage })
    const type = whole ? "application/json" : "text/event-stream"
    response.writeHead(200, { "content-type": type, "request-id": `req_${request.id}` })
    response.end(whole ? JSON.stringify(events[0].data) : events.map(streamed).join(""))
  }

  const server = createServer((incoming, response) =>
    answer(incoming, response).catch((error) => {
      faults.push(error.stack)
      // Clients retry a 500 for minutes.
      response.writeHead(400).end()
    }),
  )
  await once(server.listen(0, "127.0.0.1"), "listening")

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far: `{purpose, model, headers, body, text, step, usage}`. `text` is all its strings. */
    requests,
    play: (steps) => {
      scripts.main = steps.flat()
      scripts.subagent = []
      stepsOfSession = undefined
    },
    /** For sessions that something else starts, even side by side. `choose` gives each its steps, from its first request. */
    playEach: (choose) => {
      stepsOfSession = choose
    },
    /** Ends the script, and says each way in which the client did not follow it. */
    finish: () => [
      ...faults.splice(0),
      ...Object.values(scripts).flatMap((steps) =>
        steps.splice(0).map((step) => `a step was never asked for: ${JSON.stringify(step) ?? step}`),
      ),
    ],
    close: () => {
      server.closeAllConnections()
      server.close()
    },
  }
}
