// Pi and Qwen Code need a newer Node than Orlop does.
import { existsSync } from "node:fs"
import { join } from "node:path"

/** Where `install.mjs` puts conda-forge's Node, if this one is too old. */
export const newerNodeFolder = join(import.meta.dirname, "node_modules/.newer-node")

const [major, minor] = process.versions.node.split(".").map(Number)

/** The path of Node 22.19 or later, if there is one. */
export const newerNode = () =>
  major > 22 || (major === 22 && minor >= 19) ? process.execPath : [join(newerNodeFolder, "bin/node")].find(existsSync)
