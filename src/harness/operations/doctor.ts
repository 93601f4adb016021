import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { command, Feedback, NoArguments, operation } from "../../contract/mod.ts"
import { labelled, StringOrNull, version } from "../../platform/mod.ts"
import { callerRepository, linkedProjects, Projects } from "../../project/mod.ts"
import { inFreshCorpus } from "../../trace/mod.ts"
import { agentChecks } from "../agent-checks.ts"
import * as Checks from "../checks.ts"
import { Check, Installation } from "../installation.ts"

const { check, ok, warning } = Checks

/** The project that commands use here, and the one that the repository is bound to. */
const routing = Effect.gen(function* () {
  const projects = yield* Projects
  const repository = yield* callerRepository
  const [bound] = repository ? linkedProjects(yield* projects.registry, "default", repository) : []
  return { repository, bound, current: Option.getOrUndefined(yield* projects.current) }
})

const projectCheck = Effect.map(routing, ({ repository, bound, current }) => {
  if (!current)
    return repository ? warning("this repository has none, so hooks stay silent", command`setup`) : ok("none here")
  const { project, source } = current
  if (project.archived_at !== null)
    return warning(`${project.name} is archived`, command`project archive ${project.name} --undo`)
  return bound && bound.id !== project.id
    ? warning(`${source} chooses ${project.name}, but this repository's is ${bound.name}`, command`context show`)
    : ok(`${project.name} (${source})`)
})

/** A longer backlog is left for a command that is asked about transcripts. The checks say what was not read. */
const MOST_BYTES_READ = 200_000_000

const catchUp = inFreshCorpus({ refresh: true, mostBytes: MOST_BYTES_READ, patienceMs: 2000 })(Effect.succeed({})).pipe(
  Effect.provide(Feedback.layerSilent),
  Effect.ignore,
)

export const doctor = operation({
  path: "doctor",
  description:
    "look for faults in the installation, the store, each agent's hooks and the corpus, whose every file it reads",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({
    /** No check failed. A warning does not count. */
    ok: Schema.Boolean,
    version: Schema.String,
    effective_current_repo_project: StringOrNull,
    repo_default_project: StringOrNull,
    checks: Schema.Array(Check),
  }),
  errors: [],
  run: Effect.fnUntraced(function* () {
    const repository = yield* callerRepository
    yield* catchUp
    const found = yield* Effect.all([
      check("install", Checks.installCheck),
      check("home", Checks.homeCheck),
      check("config", Checks.configCheck),
      check("backend", Checks.backendCheck),
      check("project", projectCheck),
      agentChecks(repository),
      check("hook faults", Checks.hookFaultCheck),
      check("tasks", Checks.taskLogCheck),
      check("memory", Checks.memoryIndexCheck),
      check("corpus", Checks.corpusCheck),
      check("transcripts", Checks.transcriptCheck),
      check("daemon", Checks.daemonCheck),
      (yield* Installation).teamChecks,
    ])
    const checks = found.flat()
    const route = Option.getOrUndefined(yield* Effect.option(routing))
    return {
      ok: checks.every(({ status }) => status !== "failed"),
      version,
      effective_current_repo_project: route?.current?.project.name ?? null,
      repo_default_project: route?.bound?.name ?? null,
      checks,
    }
  }),
  isPartial: (output) => !output.ok,
  render: ({ checks }, style) => {
    const paint = { ok: (text: string) => text, warning: style.yellow, failed: style.red }
    const hints = ["failed", "warning"].flatMap((worst) => checks.filter(({ status }) => status === worst))
    const next = hints.find(({ hint }) => hint)?.hint
    return [
      ...checks.flatMap(({ name, status, detail, hint }) =>
        labelled({ ...style, dim: status === "ok" ? style.dim : paint[status] }, [
          [`${status.padEnd(8)}${name.padEnd(11)}`, hint && hint !== next ? `${detail}\nrun: ${hint}` : detail],
        ]),
      ),
      style.next(next ?? command`status`),
    ]
  },
})
