// `npm run bench` runs every *.bench.mjs here; `npm run bench -- startup` runs those named.
import { readdirSync } from "node:fs"
import { cpus } from "node:os"

const wanted = process.argv.slice(2).filter((word) => !word.startsWith("-"))
const suites = readdirSync(import.meta.dirname).flatMap((file) => /^(.+)\.bench\.mjs$/.exec(file)?.[1] ?? [])

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`)
for (const suite of suites.filter((name) => wanted.length === 0 || wanted.includes(name))) {
  console.log(`\n${suite}`)
  await import(`./${suite}.bench.mjs`)
}
