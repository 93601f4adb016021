// An agent as it is known before its reader is loaded: its name, and where it keeps its sessions.
import type { Agent, Places } from "../convert/agent.ts"
import type { Reader } from "../convert/reader.ts"

export interface Format extends Pick<Agent, "name" | "shortName" | "variables"> {
  /** As they are written in `mod.ts`. Absent: its reader is always loaded, and knows them itself. */
  readonly places?: ReadonlyArray<string>
  load(): Promise<Agent>
}

/** Editors that are made from VS Code, by the name of their folder. */
const EDITORS = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"]
const SERVERS = [".vscode-server", ".vscode-server-insiders", ".cursor-server"]

const VARIABLE = /\$([A-Z_]+)/g
const ABSOLUTE = /^(?:[a-z]:)?[\\/]/i

/** Where applications keep their data: on Linux, on macOS and on Windows. */
export const appDataOf = ({ env, userHome }: Places): ReadonlyArray<string> => [
  env.XDG_CONFIG_HOME || `${userHome}/.config`,
  `${userHome}/Library/Application Support`,
  env.APPDATA || `${userHome}/AppData/Roaming`,
]

const pathsAt = (place: string, places: Places): ReadonlyArray<string> => {
  const { env, userHome } = places
  if (place.startsWith("APPS/")) return appDataOf(places).map((folder) => folder + place.slice("APPS".length))
  if (place.startsWith("VSCODE/")) {
    const local = appDataOf(places).flatMap((folder) => EDITORS.map((editor) => `${folder}/${editor}`))
    const remote = SERVERS.map((server) => `${userHome}/${server}/data`)
    return [...local, ...remote].map((folder) => `${folder}/User${place.slice("VSCODE".length)}`)
  }
  for (const choice of place.split(" | ")) {
    let isSet = true
    const path = choice
      .replace(VARIABLE, (_, name: string) => {
        isSet &&= Boolean(env[name])
        return env[name]?.replace(/(?<=.)[\\/]$/, "") ?? ""
      })
      .replace(/^~(?=[\\/]|$)/, () => userHome)
    if (isSet && ABSOLUTE.test(path)) return [path]
  }
  return []
}

/**
 * A place is a folder or a database. In `a | b`, the first that is absolute and has its variables set holds. `APPS` is
 * each system's folder for applications' data, and `VSCODE` the `User` folder of each editor of that family.
 */
export const pathsOf = (places: ReadonlyArray<string>, machine: Places): ReadonlyArray<string> =>
  places.flatMap((place) => pathsAt(place, machine))

/** Its reader is loaded only once one of its places is seen to exist, or its files are asked about. */
export const format = (
  name: string,
  places: ReadonlyArray<string>,
  load: () => Promise<{ readonly reader: Reader }>,
  shortName?: string,
): Format => ({
  name,
  shortName,
  places,
  get variables() {
    return places.flatMap((place) => Array.from(place.matchAll(VARIABLE), ([, variable = ""]) => variable))
  },
  load: async () => {
    const [{ agentFrom }, { reader }] = await Promise.all([import("../convert/reader.ts"), load()])
    return agentFrom(name, (machine) => pathsOf(places, machine), reader)
  },
})
