import type { Migration } from "../migrator.ts"
import { engine } from "./engine.ts"
import { forgottenTasks } from "./forgotten-tasks.ts"
import { graph } from "./graph.ts"
import { graphEnds } from "./graph-ends.ts"
import { graphMarks } from "./graph-marks.ts"
import { ledger } from "./ledger.ts"
import { linkKeys } from "./link-keys.ts"
import { loop } from "./loop.ts"
import { projects } from "./projects.ts"
import { rejectedTasks } from "./rejected-tasks.ts"
import { repositoryIdentities } from "./repository-identities.ts"
import { runs } from "./runs.ts"
import { sharing } from "./sharing.ts"
import { taskIdentity } from "./task-identity.ts"
import { tasks } from "./tasks.ts"
import { team } from "./team.ts"

/** The history of the `Store`'s schema, oldest first. */
export const storeMigrations: ReadonlyArray<Migration> = [
  projects,
  tasks,
  graph,
  engine,
  team,
  loop,
  ledger,
  graphEnds,
  taskIdentity,
  repositoryIdentities,
  forgottenTasks,
  graphMarks,
  rejectedTasks,
  linkKeys,
  runs,
  sharing,
]
