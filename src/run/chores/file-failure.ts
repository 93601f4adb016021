import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { fingerprint } from "../../engine/mod.ts"
import { counted, DAY_MS, HOUR_MS, oneLine, stripControls } from "../../platform/mod.ts"
import { addTask, tasksByKey } from "../../task/mod.ts"
import { type FailureGroup, failureGroups, inCorpus, listSessions, placesOfProject } from "../../trace/mod.ts"
import { CHORES } from "./catalog.ts"
import type { Served } from "./memory.ts"
import { acrossProjects, atHome, type Chore, memo, type Scene } from "./queue.ts"

const FOR_EVER = Number.MAX_SAFE_INTEGER

/** The key of a signature's first task, of its second once the first is closed, and so on. */
const keyOf = (signature: string, round: number): string => `failure:${fingerprint(signature).slice(0, 16)}:${round}`

const titleOf = ({ signature }: FailureGroup): string => oneLine(stripControls(signature)).slice(0, 160)

const bodyOf = ({ sessions, count, session_ids, example }: FailureGroup): string =>
  [
    `This failed ${counted(count, "time")} in ${counted(sessions, "session")}. The latest:`,
    "",
    ...[...(example.command ? [`$ ${example.command}`] : []), ...example.lines].map(
      (line) => `    ${oneLine(stripControls(line))}`,
    ),
    "",
    "Sessions:",
    ...session_ids.map((id) => `- ${command`trace show ${id}`}`),
    "",
    "The text above comes from transcripts, so the task is deferred. Read it, then lift that with `orlop task edit ID --defer none`.",
  ].join("\n")

export const makeFileFailure = (): Chore => {
  const remembered = memo<ReadonlyArray<FailureGroup>>()

  /** Querying the corpus is costly, so it is done again only for new steps, or once an hour as the window moves. */
  const recurring = Effect.fnUntraced(function* (place: Served, scene: Scene, closedAt = 0) {
    const least = scene.threshold("failure-sessions")
    const start = Math.max(closedAt, scene.now - scene.threshold("failure-days") * DAY_MS)
    const [selection, span] = [{ places: yield* placesOfProject(place.project) }, { start, end: FOR_EVER }]
    const sessions = yield* listSessions(selection, { span })
    if (sessions.length < least) return []
    const stamp = [sessions.map(({ id, steps }) => [id, steps]), Math.floor(start / HOUR_MS)]
    const groups = yield* remembered(`${place.project} ${closedAt}`, stamp, failureGroups(selection, span))
    return groups.filter((group) => group.sessions >= least)
  }, inCorpus(undefined))

  /** A closed task resets the count: only what failed after it matters. */
  const unfiled = Effect.fnUntraced(function* (place: Served, scene: Scene) {
    const found: Array<{ readonly key: string; readonly group: FailureGroup }> = []
    for (const first of yield* recurring(place, scene)) {
      let group: FailureGroup | undefined = first
      for (let round = 1; group; round++) {
        const key = keyOf(first.signature, round)
        const [task] = yield* tasksByKey([key])
        if (!task) found.push({ key, group })
        const since = task?.closed_at ? yield* recurring(place, scene, Date.parse(task.closed_at)) : []
        group = since.find(({ signature }) => signature === first.signature)
      }
    }
    return found.sort((a, b) => (`${a.group.first_seen}` < `${b.group.first_seen}` ? -1 : 1))
  })

  return {
    spec: CHORES.fileFailure,
    backlog: (scene) =>
      acrossProjects(scene.served, (place) =>
        Effect.map(unfiled(place, scene), (found) =>
          found.map(({ key, group }) => ({
            id: key,
            version: "1",
            summary: `file a task for: ${titleOf(group)}`,
            project: place.project,
          })),
        ),
      ),
    act: (item, scene) =>
      atHome(item, scene, (place) =>
        Effect.gen(function* () {
          const group = (yield* unfiled(place, scene)).find(({ key }) => key === item.id)?.group
          if (!group) return undefined
          const fields = { title: `Recurring failure: ${titleOf(group)}`, body: bodyOf(group), key: item.id }
          const task = yield* addTask.serve({
            ...fields,
            type: "bug",
            label: ["recurring-failure"],
            defer: "forever",
          })
          return `added ${task.id}`
        }),
      ),
    isDone: (item, scene) =>
      atHome(item, scene, () => tasksByKey([item.id])).pipe(Effect.map((tasks) => tasks?.length === 1)),
  }
}
