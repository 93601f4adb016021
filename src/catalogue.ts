// The one list of operations, from which every host and the library derive. Each is loaded when it is first needed.
import { Backup } from "./backup/mod.ts"
import type { Listed } from "./contract/mod.ts"
import { Daemon } from "./daemon/mod.ts"
import { Engine } from "./engine/mod.ts"
import { Graph } from "./graph/mod.ts"
import { Harness } from "./harness/mod.ts"
import { Loop, ProjectService } from "./loop/mod.ts"
import { projectSteps } from "./project/mod.ts"
import { Run } from "./run/mod.ts"
import { TaskService, taskSteps } from "./task/mod.ts"
import { Team } from "./team/mod.ts"
import { Trace } from "./trace/mod.ts"

/** Each lists its commands in its folder's `service.ts`. */
export const services = {
  Task: TaskService,
  Graph,
  Trace,
  Engine,
  Project: ProjectService,
  Loop,
  Run,
  Harness,
  Team,
  Backup,
  Daemon,
}

export type ServiceName = keyof typeof services

/** Every one of Orlop's services, as an Effect requires them. */
export type Services = (typeof services)[ServiceName]["Identifier"]

/** The store's share of other commands: served, but neither commands nor methods. */
export const steps = { ...projectSteps, ...taskSteps }

export type ListingOf<Name extends ServiceName> = (typeof services)[Name]["derived"]["operations"]

type Every<Union> = (Union extends unknown ? (each: Union) => void : never) extends (each: infer All) => void
  ? All
  : never

type Catalogue = Every<{ [Name in ServiceName]: ListingOf<Name> }[ServiceName]>

export type CommandPath = keyof Catalogue

/** The type of the operation at a path. */
export type OperationAt<Path extends CommandPath> = Listed<Catalogue, Path>
