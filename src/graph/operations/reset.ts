import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, marked, NonBlank, operationWithLocalStep, optional, toggle } from "../../contract/mod.ts"
import { counted, isoNow } from "../../platform/mod.ts"
import {
  erasedTextsField,
  eraseForGood,
  erasing,
  NoProject,
  Project,
  Projects,
  projectErrors,
  requireOpen,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { ConfirmationRequired } from "../errors.ts"
import { countMemory, MemoryCounts } from "../storage/counts.ts"
import { doomedMemory, guardErasing } from "../storage/forgetting.ts"
import { confirmed } from "./shared.ts"

const contents = ({ entities, claims, inbox }: MemoryCounts) =>
  `${counted(entities, "entity", "entities")}, ${counted(claims, "live claim")} and ${counted(inbox, "open inbox item")}`

const resetArgs = {
  ref: optional(NonBlank, "the project's name or id (default: the selected one)"),
  confirm: toggle("confirm the reset"),
}

const resetting = erasing(resetArgs)

export const projectReset = operationWithLocalStep({
  ...resetting,
  path: "project reset",
  description: "erase all of a project's memory for good; its tasks and sources stay",
  input: marked("exact", resetting.input),
  cli: { positionals: ["ref"] },
  output: Schema.Struct({ project: Project, erased: MemoryCounts, ...erasedTextsField }),
  errors: [...projectErrors, NoProject, ConfirmationRequired],
  run: Effect.fnUntraced(function* ({ ref, confirm, with_texts }) {
    const store = yield* Store
    const project = yield* requireOpen(yield* (yield* Projects).get(ref))
    const count = countMemory(project.id, yield* isoNow)
    const erased = yield* store.read(count)
    yield* store.read(guardErasing(project.id))
    const what = `erases the memory of ${project.name} (${contents(erased)})`
    yield* confirmed(confirm, what, command`project reset ${project.name} --confirm`)
    const { erased_texts } = yield* eraseForGood({
      projects: [project],
      find: ({ id }) => doomedMemory(id),
      sparesLedger: true,
    })
    return { project, erased, ...(with_texts && { erased_texts }) }
  }),
  render: ({ project, erased }, style) => [
    `Erased the memory of ${style.bold(project.name)}: ${contents(erased)}.`,
    style.next(command`project info`),
  ],
})
