import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { command, NoArguments, operationWithLocalStep, optional } from "../contract/mod.ts"
import { labelled, Machine, StringOrNull } from "../platform/mod.ts"
import { Actor, Caller, Projects, projectErrors, Repository } from "../project/mod.ts"
import { Store } from "../store/mod.ts"
import { CurrentTask, callersBranch, currentTask } from "../task/mod.ts"

export const contextShow = operationWithLocalStep({
  path: "context show",
  description: "show the project, actor, store and task that commands would use here, and why",
  effect: "reads",
  access: { reach: "project", sandbox: "whole" },
  input: Schema.Struct({
    branch: optional(StringOrNull, "the branch that the caller has checked out"),
  }),
  output: Schema.Struct({
    project: Schema.NullOr(Schema.Struct({ id: Schema.String, name: Schema.String, source: Schema.String })),
    actor: Actor,
    store: Schema.Struct({ location: Schema.String, source: Schema.String }),
    repository: Schema.NullOr(Repository),
    task: Schema.NullOr(CurrentTask),
  }),
  errors: projectErrors,
  local: {
    args: NoArguments,
    run: Effect.fnUntraced(function* (_, send) {
      const context = yield* send({ branch: yield* callersBranch })
      const { env } = yield* Machine
      const { location, server } = yield* Store
      const store = server?.url
        ? { location, source: env.ORLOP_URL ? "ORLOP_URL" : "login" }
        : { location, source: env.ORLOP_HOME ? "ORLOP_HOME" : "default" }
      return { ...context, store }
    }),
  },
  run: Effect.fnUntraced(function* ({ branch = null }) {
    const caller = yield* Caller
    const resolved = yield* (yield* Projects).current
    return {
      project: Option.getOrNull(Option.map(resolved, ({ project: { id, name }, source }) => ({ id, name, source }))),
      actor: caller.actor,
      store: { location: "this server", source: "the request" },
      repository: Option.getOrNull(yield* caller.repository),
      task: yield* currentTask(branch),
    }
  }),
  render: ({ project, actor, store, repository, task }, style) => {
    const from = (value: string, source: string) => `${value} ${style.dim(`(${source})`)}`
    return [
      ...labelled(style, [
        ["project", project ? from(project.name, project.source) : from("none", "the first write creates one")],
        ["actor", from(actor.name, actor.source)],
        ["store", from(store.location, store.source)],
        ["repository", repository ? from(repository.root, repository.remote ?? "no remote") : "none"],
        ["task", task ? from(`${task.id} ${task.title}`, task.source) : "none"],
      ]),
      style.next(task ? command`task show ${task.id}` : command`project info`),
    ]
  },
})
