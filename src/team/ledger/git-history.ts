import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { git, isoTime } from "../../platform/mod.ts"
import { blankPayload, type NewEvent, type Payload } from "./event.ts"

/** git takes any number for a commit's time, and times past this one no longer sort as text. */
const LAST_INSTANT = Date.UTC(9999, 11, 31)

const commitIn = (record: string, place: Pick<Payload, "repo" | "branch">): NewEvent => {
  const [sha = "", seconds, actor = null, title = "", body = null, ...names] = record.split("\0")
  // A newline parts the message from the first name.
  const paths = names.map((name, at) => (at === 0 ? name.slice(1) : name)).filter((name) => name !== "")
  const payload = { ...blankPayload, ...place, title, body, actor, sha, paths }
  const occurred_at = isoTime(Math.min(Number(seconds) * 1000 || 0, LAST_INSTANT))
  return { event_id: sha, kind: "commit", occurred_at, payload }
}

/** The commits of a range, oldest first. git writes them to a file, since they are more than a pipe keeps. */
export const commitsIn = Effect.fnUntraced(function* (
  root: string,
  range: ReadonlyArray<string>,
  place: Pick<Payload, "repo" | "branch">,
) {
  const fs = yield* FileSystem
  const file = yield* Effect.mapError(fs.makeTempFileScoped(), ioFailed("make a temporary file"))
  // No message or file name can hold it, so none can pose as a commit.
  const boundary = crypto.randomUUID()
  yield* git(
    root,
    ...["log", "-z", "--reverse", "--date-order", "--name-only", "--root", "--no-renames", "--no-show-signature"],
    ...["--encoding=UTF-8", `--format=${boundary}%H%x00%ct%x00%aN%x00%s%x00%b`, `--output=${file}`, ...range, "--"],
  )
  const log = yield* Effect.mapError(fs.readFileString(file), ioFailed("read git's log; take less of it with --since"))
  return log
    .split(boundary)
    .slice(1)
    .map((record) => commitIn(record, place))
}, Effect.scoped)
