import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, operationWithLocalStep, toggle } from "../../contract/mod.ts"
import { counted, loadRedact, Strings, unique } from "../../platform/mod.ts"
import {
  currentProject,
  erasedTextsField,
  eraseForGood,
  erasing,
  OUT_OF_REACH,
  type Project,
  Projects,
  withoutQuotations,
} from "../../project/mod.ts"
import { findValue, Store, Text } from "../../store/mod.ts"
import { lookupErrors, TaskNotForgotten } from "../errors.ts"
import { foldId } from "../rules/task.ts"
import { type Copy, copiesOf, eraseTask, eraseWords, ownWordsOf, wasForgotten } from "../storage/forgetting.ts"
import { getTask } from "../storage/tasks.ts"
import { inTransaction, type Query, query, reading } from "../storage/transaction.ts"
import { as, id, message, short } from "./shared.ts"

const uidOf = (taskId: string) =>
  query(
    ({ project }) =>
      findValue(Text)`select uid from tasks where project_id = ${project.id} and folded_id = ${foldId(taskId)}`,
  )

/** Where the task's words are outside Orlop's own files. */
const remainsOf = ({ task: { workspace, branch, binding, plan } }: Copy) =>
  [
    workspace && `Its workspace stays, with your files: ${workspace}`,
    branch && `Its branch stays in git: ${branch}`,
    binding && `Its issue stays on GitHub: ${binding}`,
    plan && `Take the key ${plan.key} out of the plan ${plan.name}, or the next apply makes it again.`,
  ].flatMap((line) => line || [])

const forgetArgs = {
  id,
  text_only: toggle("erase all that it says, and keep the task with its status and dependencies"),
  force: toggle("erase it; without this, only name what would go"),
  message,
  as,
}

export const forget = operationWithLocalStep({
  ...erasing(forgetArgs),
  path: "task forget",
  description: "erase a task for good, with its history, links and copies; `task cancel` keeps them",
  cli: { positionals: ["id"], short },
  output: Schema.Struct({
    /** The task, and its copies in other projects. */
    forgotten: Schema.Array(Schema.Struct({ project: Schema.String, id: Schema.String })),
    unblocked: Strings,
    /** What may still hold its words. */
    kept: Strings,
    ...erasedTextsField,
  }),
  errors: [...lookupErrors, TaskNotForgotten],
  run: Effect.fnUntraced(function* ({ id, text_only, force, message, as, with_texts }) {
    const [store, own] = [yield* Store, yield* currentProject]
    const all = (yield* (yield* Projects).registry).projects
    const uid = yield* reading({}, () => uidOf(id))
    const why = force ? message?.trim() : undefined
    const missing = reading({}, () => getTask(id))
    if (!own || (uid === undefined && !why)) yield* missing

    // A task that a restore has taken from the store is still in the copy that it set aside, and known only by its id.
    const copiesIn = Effect.gen(function* () {
      const found = uid ?? (yield* uidOf(id))
      return found === undefined ? [] : yield* copiesOf(found)
    })
    if (!why) {
      const namedIn = (project: Project) =>
        Effect.map(inTransaction(project, {}, copiesIn), (copies) =>
          copies.map(({ task, events }) => `  ${task.id} in ${project.name}, with ${counted(events.length, "event")}`),
        )
      const named = (yield* store.read(Effect.forEach(all, namedIn))).flat()
      return yield* new TaskNotForgotten({
        message: [`this would erase ${text_only ? "all the text of " : ""}these for good:`, ...named].join("\n"),
        missing: [...(force ? [] : ["--force"]), ...(message?.trim() ? [] : ["-m WHY"])],
        hint: command`task forget ${id} ${text_only ? ["--text-only"] : []} --force -m ${message?.trim() || "no longer wanted"}`,
      })
    }

    const redacted = (yield* loadRedact)(why)
    const find = Effect.fnUntraced(function* (project: Project) {
      const within = <A>(body: Query<A>) => inTransaction(project, { as }, body)
      const copies = yield* within(copiesIn)
      if (copies.length === 0) return undefined
      const texts = yield* within(ownWordsOf(copies))
      const reason = withoutQuotations(texts)(redacted)
      const eraseOne = (copy: Copy) =>
        Effect.map(
          text_only ? Effect.as(eraseWords(copy, { reason }), []) : eraseTask(copy, { reason }),
          (unblocked) => ({
            forgotten: { project: project.name, id: copy.task.id },
            unblocked: project.id === own?.id ? unblocked : [],
            kept: remainsOf(copy),
          }),
        )
      return { texts, erase: within(Effect.forEach(copies, eraseOne)) }
    })
    const { here, inCopies, erased_texts } = yield* eraseForGood({
      projects: uid === undefined && own ? [own] : all,
      find,
    })
    const erased = (here.length > 0 ? here : inCopies).flat()
    // An earlier call may have been stopped before it had scrubbed the files.
    if (erased.length === 0 && !(yield* reading({}, () => wasForgotten(id)))) yield* missing
    return {
      forgotten: erased.map(({ forgotten }) => forgotten),
      unblocked: unique(erased.flatMap(({ unblocked }) => unblocked)),
      kept: erased.length === 0 ? [] : [...unique(erased.flatMap(({ kept }) => kept)), OUT_OF_REACH],
      ...(with_texts && { erased_texts }),
    }
  }),
  render: ({ forgotten, unblocked, kept }, style, { id, text_only }) => [
    forgotten.length === 0 && "It was erased before. The files are scrubbed.",
    ...forgotten.map((each) => `Erased ${text_only ? "the text of " : ""}${style.bold(each.id)} from ${each.project}.`),
    unblocked.length > 0 && `Now ready: ${unblocked.join(", ")}.`,
    ...kept,
    style.next(text_only && forgotten.length > 0 ? command`task edit ${id} --title TITLE` : command`task ready`),
  ],
})
