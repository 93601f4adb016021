import * as Effect from "effect/Effect"
import { Totals } from "../../model/mod.ts"
import { factsOfOthers } from "../../project/mod.ts"
import { findValue, Text } from "../../store/mod.ts"
import { getTask } from "./tasks.ts"
import { TaskTransaction } from "./transaction.ts"

/** What a task of a shared project cost on each other machine. */
export const costsElsewhere = Effect.fnUntraced(function* (id: string) {
  const [{ project }, task] = [yield* TaskTransaction, yield* getTask(id)]
  const uid = yield* findValue(Text)`select uid from tasks where project_id = ${project.id} and id = ${task.id}`
  return yield* factsOfOthers(project.id, "task_cost", Totals, uid ?? "")
})
