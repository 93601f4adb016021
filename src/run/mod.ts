export { type Errand, type Headless, HeadlessAgents } from "./agents/headless.ts"
export { Run } from "./service.ts"
export { agentsSetting } from "./settings.ts"
export { backlogPlugin, choresPlugin, layerChoresSetup } from "./setup.ts"
