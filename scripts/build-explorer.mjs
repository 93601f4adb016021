// Builds dist/ui/: the explorer's page, with every library that it uses bundled in.
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { root } from "./fingerprint.mjs"

const page = join(root, "src/explorer")
const dir = join(root, "dist/ui")

const packageOf = (id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/"))?.[0] ?? []

const licenceOf = (folder) => {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"))
  const file = ["LICENSE", "LICENSE.md", "license"].map((each) => join(folder, each)).find(existsSync)
  return `${name} ${version}\n\n${readFileSync(file, "utf8")}`
}

export const buildExplorer = async (build) => {
  const { output } = await build({
    cwd: root,
    input: { app: join(page, "main.tsx") },
    platform: "browser",
    external: [/^node:/],
    // The page borrows the systems' wording from modules that also define Schemas and Effects, which it leaves out.
    treeshake: {
      moduleSideEffects: false,
      propertyReadSideEffects: false,
      manualPureFunctions: ["Schema", "Effect", "NonBlank"],
    },
    transform: { target: "es2023" },
    output: { dir, format: "esm", minify: true },
  })
  const sheets = readdirSync(join(page, "styles"))
    .sort()
    .map((name) => join(page, "styles", name))
  const styles = [join(root, "node_modules/uplot/dist/uPlot.min.css"), ...sheets]
  writeFileSync(join(dir, "app.css"), styles.map((file) => readFileSync(file, "utf8")).join("\n"))
  for (const name of ["index.html", "icon.svg"]) cpSync(join(page, name), join(dir, name))

  const bundled = output.flatMap(({ modules = {} }) =>
    Object.keys(modules).filter((id) => modules[id].renderedLength > 0),
  )
  const packages = [...new Set(bundled.flatMap(packageOf))].sort()
  writeFileSync(join(dir, "licences.txt"), packages.map(licenceOf).join("\n\n"))
}
