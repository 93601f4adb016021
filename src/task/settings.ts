import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { NonBlank } from "../contract/mod.ts"
import { parseDuration } from "../platform/mod.ts"
import { PrivateUrl, type Setting, setting } from "../project/mod.ts"

export const requireReview: Setting<boolean> = setting({
  key: "task.require_review",
  description: "a task is done only after someone other than its author has reviewed it",
  schema: Schema.Boolean,
  fallback: false,
})

export const definitionOfDone: Setting<ReadonlyArray<string>> = setting({
  key: "task.definition_of_done",
  description: "criteria that every new task gets",
  schema: Schema.Array(NonBlank),
  fallback: [],
})

export const verifyTimeout: Setting<string> = setting({
  key: "task.verify_timeout",
  description: "how long a verify command may run",
  schema: Schema.String.pipe(
    Schema.filter((text) => Either.isRight(parseDuration(text)) || "must be a duration, such as 90s or 10m"),
  ),
  fallback: "10m",
})

export const githubApiUrl: Setting<string> = setting({
  key: "task.github.api_url",
  description: "the GitHub API that task sync and the github commands talk to",
  schema: PrivateUrl,
  fallback: "https://api.github.com",
})

export const taskSettings: ReadonlyArray<Setting> = [requireReview, definitionOfDone, verifyTimeout, githubApiUrl]
