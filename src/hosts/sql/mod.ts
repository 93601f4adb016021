export { sqlClientOn } from "./client.ts"
export { sqliteClientOn } from "./sqlite.ts"
