import { homedir } from "node:os"
import { join, resolve } from "node:path"

type Variables = Readonly<Record<string, string | undefined>>

export const userHomeIn = (env: Variables): string => env.HOME || env.USERPROFILE || homedir()

/** `ORLOP_HOME`, else the platform's folder for a user's data. The launcher needs it before Effect is loaded. */
export const orlopHomeIn = (env: Variables): string => {
  if (env.ORLOP_HOME) return resolve(env.ORLOP_HOME.replace(/^~(?=$|\/)/, () => userHomeIn(env)))
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(userHomeIn(env), "AppData", "Local"), "orlop")
  if (process.platform === "darwin") return join(userHomeIn(env), "Library", "Application Support", "orlop")
  return join(env.XDG_DATA_HOME || join(userHomeIn(env), ".local", "share"), "orlop")
}
