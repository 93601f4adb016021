export * from "./accounts.ts"
export { AGENT_SESSIONS } from "./agent-sessions.ts"
export * from "./backend.ts"
export * from "./caller.ts"
export * from "./checkouts.ts"
export * from "./erasure.ts"
export * from "./errors.ts"
export * from "./focus.ts"
export { reflogIn } from "./history.ts"
export * from "./home.ts"
export * from "./hosted.ts"
export { identifyRepositories, identifyRepository } from "./identity.ts"
export { holderAt, isLinkOf, type Link, tenureOf } from "./links.ts"
export * from "./projects.ts"
export { FORGOTTEN, withoutQuotations } from "./quotations.ts"
export { findFreeName, loadLinks, loadRegistry } from "./registry.ts"
export { commonDirOf, findRepository, normaliseRemote, Repository, repositoryNameOf } from "./repository.ts"
export {
  findProject,
  foldName,
  freeName,
  linkedProjects,
  Project,
  projectOfSession,
  type Registry,
  resolveProject,
} from "./resolution.ts"
export { chooseHosted } from "./saving.ts"
export * from "./service.ts"
export * from "./setting.ts"
export * from "./settings.ts"
export * from "./sharing.ts"
export * from "./staging.ts"
