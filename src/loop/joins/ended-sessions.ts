// A file of its own, so that a task command loads this only when a claim is refused.
export { haveEnded } from "../../trace/mod.ts"
