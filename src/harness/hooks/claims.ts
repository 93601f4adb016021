import { sessionAdd } from "../../task/mod.ts"

/** Apart from the hook, which seldom needs tasks loaded. */
export const linkSession = (id: string, session: string) => sessionAdd.serve({ id, session })
