// The public histories come without their repositories, so this makes one by replaying their edits and commits.
// It shares no code with `orlop why`, and knows which sessions had a hand in each commit, as a trailer would.
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

const MINUTE = 60_000

const patchEdits = (patch) =>
  patch.split(/^(?=\*\*\* \w+ File:)/m).flatMap((part) => {
    const [, verb, path] = /^\*\*\* (Update|Add) File: (.+)/.exec(part) ?? []
    return (path ? part.split(/^@@.*/m) : []).map((hunk) => {
      const side = (marks) => hunk.split("\n").flatMap((line) => (line && marks.includes(line[0]) ? line.slice(1) : []))
      const [before, after] = [side(" -").join("\n"), side(" +").join("\n")]
      return verb === "Add" ? { path, whole: `${after}\n` } : { path, before, after }
    })
  })

const eventsOfCall = ({ name, input }, output) => {
  if (name === "apply_patch") return patchEdits(input)
  if (name === "Write") return [{ path: input.file_path, whole: input.content }]
  if (name === "Edit")
    return [{ path: input.file_path, before: input.old_string, after: input.new_string, all: input.replace_all }]
  if (name === "Read" && !input.offset)
    return [
      { path: input.file_path, seen: Array.from(output.matchAll(/^ *\d+[→\t](.*)/gm), ([, line]) => `${line}\n`) },
    ]
  const command = name === "exec_command" ? JSON.parse(input).cmd : (input.command ?? "")
  const subject = /git commit[^\n]*?-\w*m +["'](?:\$\(cat <<'?EOF'?\n)?([^\n"]+)/.exec(command)?.[1]
  return subject ? [{ subject }] : []
}

const eventsOf = (file) => {
  const session = /([0-9a-f-]{36})\.jsonl$/.exec(file)?.[1]
  const [calls, events] = [new Map(), []]
  let [cwd, at] = []
  for (const line of readFileSync(file, "utf8").split("\n").filter(Boolean)) {
    const { timestamp, message, payload, ...record } = JSON.parse(line)
    cwd ??= record.cwd ?? payload?.cwd
    at = timestamp ? Date.parse(timestamp) : at
    for (const item of Array.isArray(message?.content) ? message.content : [payload ?? {}]) {
      if (item.name)
        calls.set(item.call_id ?? item.id, {
          id: item.call_id ?? item.id,
          name: item.name,
          input: item.input ?? item.arguments,
        })
      const call = /_result$|_output$/.test(item.type) && calls.get(item.tool_use_id ?? item.call_id)
      const output = String(item.content ?? item.output)
      if (!call || item.is_error || /^apply_patch verification failed|exited with code [1-9]/.test(output)) continue
      for (const [n, event] of eventsOfCall(call, output).entries()) {
        const path = event.path?.replace(/^.*(?:worktrees\/[^/]+)\//, "").replace(`${cwd}/`, "")
        if (!/^(?:\/|\.\.|\.git\/)/.test(path)) events.push({ ...event, path, session, at, id: `${call.id} ${n}` })
      }
    }
  }
  // What a session leaves is committed by hand soon after.
  return [...events, { subject: "Save the work", session, at: at + 5 * MINUTE, id: session, isByHand: true }]
}

export const transcriptsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name))
    .sort()

/** Gives the input of `git fast-import`, and every edit. A commit's author is the list of its sessions, or `person`. */
export const replay = (files) => {
  const all = files.flatMap(eventsOf).sort((a, b) => a.at - b.at)
  // A resumed session repeats the calls of the one before it.
  const met = new Set()
  const events = all.filter(({ id }) => !met.has(id) && met.add(id))
  const edited = new Set(events.flatMap(({ path, seen }) => (seen ? [] : (path ?? []))))
  const [working, committed, editors] = [new Map(), new Map(), new Map()]
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`
  let stream = ""
  const commit = (at, subject, sessions, changed) => {
    const stamp = `<${sessions.join("+") || "person"}> ${Math.floor(at / 1000)} +0000`
    stream += `commit refs/heads/main\nauthor dev ${stamp}\ncommitter dev ${stamp}\n${data(subject)}`
    for (const [path, text] of changed) {
      committed.set(path, text)
      stream += `M 644 inline ${path}\n${data(text)}`
    }
  }
  /** Text that no edit here made is a person's. */
  const supply = (at, path, text) => {
    working.set(path, (working.get(path) ?? "") + text)
    commit(at - MINUTE, "Write by hand", [], [[path, (committed.get(path) ?? "") + text]])
  }
  for (const { session, at, path, subject, seen, whole, before, after, all, isByHand } of events) {
    if (subject) {
      const paths = [...editors].flatMap(([each, sessions]) => (sessions.has(session) ? each : []))
      const sessions = new Set([...paths.flatMap((each) => [...editors.get(each)]), ...(isByHand ? [] : [session])])
      if (paths.length > 0)
        commit(
          at,
          subject,
          [...sessions],
          paths.map((each) => [each, working.get(each)]),
        )
      for (const each of paths) editors.delete(each)
    } else if (seen) {
      if (edited.has(path) && !working.has(path)) supply(at, path, seen.join(""))
    } else if (whole !== undefined || before !== after) {
      if (whole === undefined && !working.get(path)?.includes(before)) supply(at, path, `${before}\n`)
      working.set(path, whole ?? working.get(path)[all ? "replaceAll" : "replace"](before, () => after))
      editors.set(path, new Set([...(editors.get(path) ?? []), session]))
    }
  }
  return { stream, edits: events.filter(({ whole, after }) => whole ?? after), paths: [...committed.keys()].sort() }
}
