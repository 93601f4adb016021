// The `orlop` bin. It loads the bundle's chunks through V8's code cache, which halves the time of a short command.
// A cache that is missing, stale, damaged or unwritable costs time and nothing else.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join, sep } from "node:path"
import { Script } from "node:vm"
import { orlopHomeIn } from "./home.ts"
import { isIdleHook } from "./hook-gate.ts"

/** Set by the build. Each chunk's name holds a hash of its text, since V8 itself checks only the length. */
declare const ENTRY_CHUNK: string

const chunks = join(__dirname, "chunks")
const home = orlopHomeIn(process.env)
/** V8 rejects a cache made under other flags, so each set of them gets its own. */
const flagsHash = [...process.execArgv.join(" "), ...(process.env.NODE_OPTIONS ?? "")].reduce(
  (hash, character) => (hash * 31 + character.charCodeAt(0)) >>> 0,
  0,
)
const engine = `${process.versions.v8}-${process.arch}-${flagsHash}`
const shippedCaches = join(__dirname, "cache")
const ownCaches = join(home, "code-cache")
const isTraining = process.env.ORLOP_TRAIN_CODE_CACHE === "1"

const loaded = new Map<string, { exports: unknown }>()
const toSave = new Map<string, Script>()

/** V8 runs damaged code unchecked, and crashes. So a cache of the user's own ends with its checksum. */
const checksum = (cache: Buffer): Buffer =>
  Buffer.from(Uint32Array.of(process.getBuiltinModule("node:zlib").crc32(cache)).buffer)

const readCache = (folder: string, chunk: string): Buffer | undefined => {
  const bytes = readFileSync(`${folder}${sep}${chunk}.${engine}`)
  if (folder === shippedCaches) return bytes
  const cache = bytes.subarray(0, -4)
  return checksum(cache).equals(bytes.subarray(-4)) ? cache : undefined
}

let ownNames: ReadonlyArray<string> | undefined

/** A cache of the user's own exists only where the shipped one would not do, so it goes first. */
const cacheFoldersOf = (chunk: string): ReadonlyArray<string> => {
  try {
    ownNames ??= existsSync(ownCaches) ? readdirSync(ownCaches) : []
  } catch {
    ownNames = []
  }
  return ownNames.includes(`${chunk}.${engine}`) ? [ownCaches, shippedCaches] : [shippedCaches]
}

/** The build has made each chunk one function expression. */
const compile = (chunk: string): Script => {
  const filename = `${chunks}${sep}${chunk}`
  const source = readFileSync(filename, "latin1")
  for (const folder of cacheFoldersOf(chunk)) {
    try {
      const cachedData = readCache(folder, chunk)
      const script = cachedData && new Script(source, { filename, cachedData })
      if (script && !script.cachedDataRejected) return isTraining ? remember(chunk, script) : script
    } catch {
      // No cache in this folder.
    }
  }
  return remember(chunk, new Script(source, { filename }))
}

const remember = (chunk: string, script: Script): Script => {
  toSave.set(chunk, script)
  return script
}

/** Stands for one of Node's modules, which is loaded when something of it is first read. */
const onFirstUse = (id: string): unknown => Object.create(new Proxy({}, { get: (_, name) => require(id)[name] }))

const load = (id: string): unknown => {
  // It takes 6 ms to load. The file system's layer imports it, and few commands use it.
  if (id === "node:crypto") return onFirstUse(id)
  if (!id.startsWith("./")) return require(id)
  const known = loaded.get(id)
  if (known) return known.exports
  // V8 keeps an object without a prototype as a table, which takes a thousand exports much sooner.
  const fresh = { exports: Object.create(null) }
  loaded.set(id, fresh)
  const chunk = id.slice(2)
  compile(chunk).runInThisContext()(fresh.exports, load, fresh, `${chunks}${sep}${chunk}`, chunks)
  return fresh.exports
}

const writeCache = (file: string, cache: Buffer): void => {
  try {
    if (isTraining) writeFileSync(file, cache, { mode: 0o644 })
    else writeFileSync(file, Buffer.concat([cache, checksum(cache)]), { mode: 0o600 })
  } catch {
    // Half a cache would only take the last of a full disk.
    rmSync(file, { force: true })
  }
}

// Saved on exit, when the cache also holds the functions that were compiled on first call.
process.once("exit", () => {
  if (toSave.size === 0 || !existsSync(home)) return
  const folder = isTraining ? shippedCaches : ownCaches
  try {
    mkdirSync(folder, { recursive: true, mode: isTraining ? 0o755 : 0o700 })
    for (const file of readdirSync(folder)) {
      if (!existsSync(join(chunks, file.replace(/\.cjs\..*/, ".cjs")))) rmSync(join(folder, file), { force: true })
    }
    for (const [chunk, script] of toSave) writeCache(join(folder, `${chunk}.${engine}`), script.createCachedData())
  } catch {
    // The next run compiles again.
  }
})

if (!isIdleHook(process.argv.slice(2), home)) {
  // Effect reads a stack trace as it loads, for which V8 would parse the whole chunk after all.
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 0
  load(`./${ENTRY_CHUNK}`)
  Error.stackTraceLimit = stackTraceLimit
}
