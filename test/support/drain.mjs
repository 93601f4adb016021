// Many clients claim and finish every task through several servers, one of which is killed halfway.
import { Agent, request } from "node:http"
import { text } from "node:stream/consumers"

const agent = new Agent({ keepAlive: true, maxSockets: 64 })

export const post = (url, key, path, input, headers = {}) =>
  new Promise((resolve, reject) => {
    const options = { method: "POST", agent, headers: { authorization: `Bearer ${key}`, ...headers } }
    request(`${url}/v1/${path}`, options, (response) =>
      text(response).then((body) => resolve({ status: response.statusCode, json: JSON.parse(body) }), reject),
    )
      .on("error", reject)
      .end(JSON.stringify(input))
  })

/** `kill` ends the first of `urls`. Gives every fault that the tasks' own log shows; a sound run has none. */
export const drain = async ({ urls, key, tasks, clients, kill }) => {
  let resent = 0
  /** As a load balancer would: a request with no answer goes to the next server, under the same id. */
  const send = async (first, path, input) => {
    const headers = { "idempotency-key": crypto.randomUUID() }
    for (let attempt = 0; attempt < 100; attempt++) {
      const answer = await post(urls[(first + attempt) % urls.length], key, path, input, headers).catch(() => undefined)
      if (answer && answer.status !== 503 && answer.status !== 429) return answer.json
      resent++
    }
    throw new Error(`no server answered ${path}`)
  }

  for (let from = 0; from < tasks; from += 500) {
    const length = Math.min(500, tasks - from)
    await Promise.all(Array.from({ length }, (_, n) => send(n, "task/add", { title: `Task ${from + n}` })))
  }

  const faults = []
  const claimed = []
  const work = async (client) => {
    const as = `agent${client}`
    for (;;) {
      const task = await send(client, "task/claim", { next: true, as })
      if (task.error) return task.error === "nothing_ready" || faults.push(`claim: ${task.message}`)
      if (claimed.push(task.id) === Math.floor(tasks / 2)) kill()
      for (const [path, input] of [
        ["task/note", { text: "worked" }],
        ["task/done", {}],
      ]) {
        const { error, message } = await send(client, path, { id: task.id, as, ...input })
        if (error) faults.push(`${path}: ${message}`)
      }
    }
  }
  await Promise.all(Array.from({ length: clients }, (_, client) => work(client)))

  const { events } = await send(1, "task/log", {})
  const count = (label, found) => found === tasks || faults.push(`${found} ${label} for ${tasks} tasks`)
  const becoming = (status) => events.filter(({ type, data }) => type === "transitioned" && data.new.status === status)
  count("claims answered", claimed.length)
  count("different tasks claimed", new Set(claimed).size)
  count("claims logged", becoming("in_progress").length)
  count("notes logged", events.filter(({ type }) => type === "noted").length)
  count("completions logged", becoming("done").length)
  return { faults, resent }
}
