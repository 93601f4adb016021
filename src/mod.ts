// The public API. docs/embed-in-your-app.md describes every name here.
export { Backup } from "./backup/mod.ts"
export type { Services } from "./catalogue.ts"
export {
  type AnswerOf,
  type ArgsOf,
  BadUsage,
  type ErrorClass,
  errorClasses,
  type FailureOf,
  type Fault,
  type Problem,
  ProblemJson,
  problemJson,
  ServerUnreachable,
  StoreBusy,
} from "./contract/mod.ts"
export { Daemon } from "./daemon/mod.ts"
export { Engine } from "./engine/mod.ts"
export { Claim, Entity, Graph, Snapshot } from "./graph/mod.ts"
export { Harness } from "./harness/mod.ts"
export { layerNode, layerRemote, type NodeOptions, type OrlopHost, type RemoteOptions } from "./hosts/node/library.ts"
export { Loop, ProjectService as Project } from "./loop/mod.ts"
export { version } from "./platform/mod.ts"
export { Project as ProjectRecord, ProjectNotFound } from "./project/mod.ts"
export { Run } from "./run/mod.ts"
export {
  Blocked,
  Claimed,
  NothingReady,
  TaskEvent,
  TaskNotFound,
  TaskRow,
  TaskService as Task,
  TaskView,
  UncheckedCriteria,
  VerifyFailed,
} from "./task/mod.ts"
export { Team } from "./team/mod.ts"
export { Trace } from "./trace/mod.ts"
