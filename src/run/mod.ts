export * from "./agent-host.ts"
export { agentsSetting } from "./settings.ts"
export { layerWorkspaceSetup, workspacePlugin } from "./setup.ts"
