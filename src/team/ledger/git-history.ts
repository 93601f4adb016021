import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { ioFailed, isoTime } from "../../contract/mod.ts"
import { git } from "../../task/mod.ts"
import { blankPayload, type NewEvent } from "./event.ts"

/** The commits of a range, oldest first. git writes them to a file, since they are more than a pipe keeps. */
export const commitsIn = (root: string, range: ReadonlyArray<string>, place: { repo: string; branch: string | null }) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const file = yield* Effect.mapError(fs.makeTempFileScoped(), ioFailed("make a temporary file"))
    // No message or file name can hold it, so none can pose as a commit.
    const boundary = crypto.randomUUID()
    yield* git(
      root,
      ...["log", "-z", "--reverse", "--date-order", "--name-only", "--root", "--no-renames", "--no-show-signature"],
      ...["--encoding=UTF-8", `--format=${boundary}%H%x00%ct%x00%aN%x00%s%x00%b`, `--output=${file}`, ...range, "--"],
    )
    const log = yield* Effect.mapError(fs.readFileString(file), ioFailed("read git's log"))
    return log
      .split(boundary)
      .slice(1)
      .map((record): NewEvent => {
        const [sha = "", seconds, actor = null, title = "", body = null, ...names] = record.split("\0")
        const paths = names.map((name) => name.replace(/^\n/, "")).filter((name) => name !== "")
        const payload = { ...blankPayload, ...place, title, body, actor, sha, paths }
        return { event_id: sha, kind: "commit", occurred_at: isoTime(Number(seconds) * 1000), payload }
      })
  }).pipe(Effect.scoped)
