export { agentsSetting } from "./settings.ts"
export { choresPlugin, layerChoresSetup } from "./setup.ts"
