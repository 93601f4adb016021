import { createHash } from "node:crypto"
import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

export const root = fileURLToPath(new URL("..", import.meta.url))
export const buildStamp = join(root, "dist", ".fingerprint")

/** A hash of everything that a build is made from. */
export const sourceFingerprint = () => {
  const under = (folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name))
  const files = ["package.json", "tsconfig.json", ...under("scripts"), ...under("src")].sort()
  return files
    .filter((file) => statSync(join(root, file)).isFile())
    .reduce((hash, file) => hash.update(file).update(readFileSync(join(root, file))), createHash("sha256"))
    .digest("hex")
}
