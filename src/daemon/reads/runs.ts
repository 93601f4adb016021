import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { NoArguments, NonBlank, operation } from "../../contract/mod.ts"
import { asCaller, RunReport } from "../../loop/mod.ts"
import { GitRefused, ProgramMissing, withoutSecrets } from "../../platform/mod.ts"
import { NotARepository, projectErrors } from "../../project/mod.ts"
import { LiveSession, Run, runNamed, standingOf } from "../../run/mod.ts"
import { BranchNotFound, lookupErrors, TaskService } from "../../task/mod.ts"
import { corpusErrors } from "../../trace/mod.ts"
import { ListedProcesses } from "../listed-processes.ts"
import { pageRead, repositoryOfProject } from "./shared.ts"

export const ps = operation({
  ...pageRead,
  path: "explorer ps",
  description: "give what `ps` gives",
  input: NoArguments,
  output: Schema.Struct({ sessions: Schema.Array(LiveSession) }),
  errors: [...corpusErrors, ...projectErrors],
  run: Effect.fnUntraced(function* () {
    const [{ sessions }, listed] = [yield* Run.ps({ refresh: false }), yield* ListedProcesses]
    for (const { pid } of sessions) if (pid !== null) listed.add(pid)
    return { sessions }
  }),
})

export const run = operation({
  ...pageRead,
  path: "explorer run",
  description: "give a run's report as it is stored, which unlike `run report` never ends the run",
  input: Schema.Struct({ id: Schema.optional(NonBlank) }),
  output: Schema.Struct({ run: Schema.NullOr(Schema.Struct({ ...RunReport.fields, unattended: Schema.Boolean })) }),
  errors: lookupErrors,
  run: ({ id }) =>
    Effect.flatMap(runNamed(id), standingOf).pipe(
      Effect.catchTag("run_not_found", () => Effect.succeed(null)),
      Effect.map((run) => ({ run })),
    ),
})

const MOST_PATCH_LINES = 20_000

export const diff = operation({
  ...pageRead,
  path: "explorer diff",
  description: "give what `task diff` gives in the project's repository, with secrets redacted",
  input: Schema.Struct({ id: NonBlank }),
  output: Schema.Struct({ patch: Schema.String, is_cut: Schema.Boolean }),
  errors: [...lookupErrors, NotARepository, BranchNotFound, GitRefused, ProgramMissing],
  run: Effect.fnUntraced(function* ({ id }) {
    const repository = Effect.succeed(yield* repositoryOfProject)
    const { patch = "" } = yield* asCaller({ repository })(TaskService.diff({ id }))
    const lines = (yield* withoutSecrets(patch)).split("\n")
    return { patch: lines.slice(0, MOST_PATCH_LINES).join("\n"), is_cut: lines.length > MOST_PATCH_LINES }
  }),
})
