export * from "./agent-host.ts"
export { agentsSetting } from "./settings.ts"
export { choresPlugin, layerChoresSetup } from "./setup.ts"
