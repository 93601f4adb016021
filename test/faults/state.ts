// Everything that a machine holds, as lines that two runs of one command agree on.
import { createHash } from "node:crypto"
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join, relative } from "node:path"
import { gunzipSync } from "node:zlib"
import Sqlite from "better-sqlite3"

/** Locks, logs and caches, the files of git, and the sample transcripts. */
const NOT_DATA =
  /(^|\/)(locks?|code-cache|checkouts|orlop\/hooks|(mirror)?\.git|daemon|ui-tickets|projects|sessions)$|\.(lock|log)$|-(wal|shm)$|segments\/saved-|hook-faults|setup\.json\..*tmp/
/** Full-text indexes, whose bytes depend on their history. */
const INDEX_TABLE = /_(data|idx|docsize|config|content)$|^sqlite_/

/** Without times, random ids, secrets, ports and durations. */
export const steady = (text: string) =>
  text
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|\b1\d{12}\b/g, "TIME")
    .replace(/orlop_[\w-]{20,}|whsec_[\w-]+/g, "SECRET")
    .replace(/(?<![0-9a-f])[0-9a-f]{8,}/g, "ID")
    .replace(/127\.0\.0\.1:\d+/g, "ADDRESS")
    .replace(/(_ms|_seconds|"ms)(\\*": ?)[\d.]+/g, "$1$2N")

const digest = (bytes) => `#${createHash("sha256").update(bytes).digest("base64url").slice(0, 7)}`

/** Read from a copy, so that the command that runs next is the first to meet what a crash left. */
const rowsOf = (file: string, scratch: string) => {
  const copy = join(scratch, "copy.db")
  for (const suffix of ["", "-wal", "-shm"]) rmSync(copy + suffix, { force: true })
  for (const suffix of ["", "-wal"]) if (existsSync(file + suffix)) copyFileSync(file + suffix, copy + suffix)
  const database = new Sqlite(copy)
  try {
    const check = database.pragma("quick_check", { simple: true })
    const tables = database.prepare("select name from sqlite_master where type = 'table' and rootpage > 0").pluck()
    const cell = (value) => (Buffer.isBuffer(value) ? digest(value) : value)
    const rows = tables
      .all()
      .filter((name) => !INDEX_TABLE.test(name))
      .flatMap((name) =>
        Array.from(
          database.prepare(`select * from "${name}"`).raw().iterate(),
          (row) => `${name} ${row.map(cell).join("|")}`,
        ),
      )
    return check === "ok" ? rows : [...rows, check]
  } catch (error) {
    return [error.message]
  } finally {
    database.close()
  }
}

const contentOf = (file: string, scratch: string) => {
  if (/\.(db|sqlite)$/.test(file)) return rowsOf(file, scratch)
  const bytes = readFileSync(file)
  if (file.endsWith(".parquet")) return [bytes.subarray(-4).toString() === "PAR1" ? "whole" : "cut short"]
  if (file.endsWith(".tgz")) {
    try {
      return [gunzipSync(bytes).length > 0 ? "whole" : "empty"]
    } catch {
      return ["cut short"]
    }
  }
  // Setup's receipt may go on listing a folder that it has removed, until it is next written.
  const text = steady(
    file.endsWith("setup.json") ? bytes.toString().replace(/"folders": \[.*?\]/s, "") : bytes.toString(),
  )
  return [text.length < 300 ? text : digest([...text].sort().join(""))]
}

const filesUnder = (folder: string) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    return NOT_DATA.test(path) ? [] : entry.isDirectory() ? filesUnder(path) : [path]
  })

/** A pass that is killed has used up the numbers of its jobs, from which pieces and segments take theirs. */
const unnumbered = (line: string) =>
  /^orlop\/trace[^:]*(\.db|\.sqlite|\.parquet):/.test(line)
    ? line
        .replace(/\b\d+-(?=\d+[|.])/g, "JOB-")
        .replace(/\b\d{7,9}\b/g, (id) => (Number(id) % 2 ** 20 < 1000 ? `PIECE${Number(id) % 2 ** 20}` : id))
        .replace(/(: state )\d+(.*\|ID\|)\d+/, "$1JOB$2SAVES")
    : line

export const stateOf = ({ folder, env }): Array<string> =>
  filesUnder(folder)
    .flatMap((file) =>
      contentOf(file, env.TMPDIR).map((line) => unnumbered(steady(`${relative(folder, file)}: ${line}`))),
    )
    .sort()

/** The lines that only one side has, marked - and +. */
export const difference = (wanted: Array<string>, found: Array<string>) => {
  const counts = new Map<string, number>()
  for (const line of wanted) counts.set(line, (counts.get(line) ?? 0) - 1)
  for (const line of found) counts.set(line, (counts.get(line) ?? 0) + 1)
  return [...counts].filter(([, count]) => count !== 0).map(([line, count]) => `${count < 0 ? "-" : "+"} ${line}`)
}
