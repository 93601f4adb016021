import { keyCreate, keyList, keyRm, login, logout, whoami } from "../../../team/mod.ts"
import type { Command } from "../../cli/tree.ts"

export const commands: ReadonlyArray<Command> = [keyCreate, keyList, keyRm, login, logout, whoami]
