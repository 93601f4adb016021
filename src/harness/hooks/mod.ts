export { HookFault, hookFaultLog, readHookFaults } from "./fault-log.ts"
export * from "./registration.ts"
