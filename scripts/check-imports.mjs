// Checks the imports of src/ against the layout in docs/contributing/architecture.md. Type imports and `import()` count too.
import { readdirSync, readFileSync } from "node:fs"
import { posix } from "node:path"
import { parseAst } from "rolldown/parseAst"

/** A folder may import those of earlier rows. Those of one row do not import each other. */
const ROWS = [
  ["contract"],
  ["platform"],
  ["store"],
  ["project"],
  ["model"],
  ["task", "graph", "trace", "engine"],
  ["loop"],
  ["run"],
  ["harness"],
  ["team"],
  ["backup", "daemon"],
  ["catalogue.ts"],
  ["hosts"],
  ["explorer", "mod.ts"],
]

const NODE_ONLY = /^(node:|better-sqlite3|pg$|@duckdb\/|@effect\/(platform-node|sql-sqlite-node|sql-pg))/

/** These are bundled apart, for threads and for the launcher, and a folder's mod.ts would bring Effect along. */
const SKIPS_FACES =
  /^(hosts\/node\/(trace\/|hook-gate|noted-sessions)|trace\/convert\/depth|loop\/(edits|reads)|harness\/(hooks\/events|agents\/))/

/** What a file under a `rules/` folder must not import: rules are given their state and the time. */
const IMPURE = /(^|\/)(storage|operations|store)\/|^effect\/Clock$|^@effect\/(platform|sql)/

const specifiersIn = (node) =>
  typeof node !== "object" || node === null
    ? []
    : [
        ...(typeof node.source?.value === "string" ? [node.source.value] : []),
        ...Object.values(node).flatMap(specifiersIn),
      ]

const folderOf = (file) => file.split("/")[0]
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)))

const faultOf = (file, target) => {
  if (rowOf(file) < 0) return "is in no row of the layout"
  if (folderOf(file) === folderOf(target)) return undefined
  if (rowOf(target) >= rowOf(file)) return `imports ${target}, which is not above it`
  const isFace = folderOf(target) === "hosts" || /^([^/]+\/mod|[^/]+)\.ts$/.test(target)
  return isFace || SKIPS_FACES.test(file) ? undefined : `imports ${target} past its folder's mod.ts`
}

const [source = "src"] = process.argv.slice(2)
const faults = []
const imports = new Map()
for (const found of readdirSync(source, { recursive: true }).filter((name) => /(?<!\.d)\.tsx?$/.test(name))) {
  const file = found.replaceAll("\\", "/")
  const all = specifiersIn(parseAst(readFileSync(`${source}/${file}`, "utf8"), { lang: file.split(".").at(-1) }))
  const targets = all.filter((each) => each.startsWith(".")).map((each) => posix.join(posix.dirname(file), each))
  const native = folderOf(file) === "hosts" ? [] : all.filter((each) => NODE_ONLY.test(each))
  faults.push(...native.map((each) => `${file} imports ${each}, which belongs under hosts/`))
  faults.push(...targets.flatMap((target) => faultOf(file, target) ?? []).map((fault) => `${file} ${fault}`))
  const impure = file.includes("/rules/") ? all.filter((each) => IMPURE.test(each)) : []
  faults.push(...impure.map((each) => `${file} imports ${each}, but rules are pure`))
  imports.set(file, new Set(targets))
}

const visited = new Set()
const visit = (file, trail) => {
  if (trail.includes(file)) faults.push(`a circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`)
  if (visited.has(file)) return
  visited.add(file)
  for (const target of imports.get(file) ?? []) visit(target, [...trail, file])
}
for (const file of imports.keys()) visit(file, [])

for (const fault of faults) console.error(fault)
process.exitCode = faults.length === 0 ? 0 : 1
