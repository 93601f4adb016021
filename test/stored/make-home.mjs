// Makes NAME.tar.gz, a small home with all four systems in it and the git remote that it shares a project through,
// and NAME.json, what it answered.
// Run it once for a release that changes a stored format: node test/stored/make-home.mjs 0.3.0
import { execFileSync } from "node:child_process"
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const root = join(import.meta.dirname, "../..")
const target = join(import.meta.dirname, process.argv[2])
// Stored rows hold paths, so the folder has a name that says nothing of its maker.
const folder = "/tmp/orlop-stored-home"
const env = {
  PATH: process.env.PATH,
  TZ: "UTC",
  HOME: folder,
  ORLOP_HOME: join(folder, "orlop"),
  CLAUDE_CONFIG_DIR: join(folder, "claude"),
  CODEX_HOME: join(folder, "codex"),
}

const orlopIn = (cwd, argv) =>
  JSON.parse(execFileSync(process.execPath, [join(root, "dist/orlop.cjs"), "--json", ...argv], { cwd, env }))
const orlop = (...argv) => orlopIn(folder, argv)
const words = (line) => line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""))

mkdirSync(folder)
cpSync(join(root, "examples/transcripts"), folder, { recursive: true })
for (const line of [
  "project create shop --use",
  "config set trace.query_memory_mb 512",
  "task add 'Round totals' --criterion 'Cents are integers' --label money",
  "task add 'Show totals' --after shop-1",
  "task claim shop-1 --as first",
  "task note shop-1 'Half way' --as first",
  "task check shop-1 0 --as first",
  "task done shop-1 --as first",
  "record --type fix --summary 'Start the database' --symptom 'connect ECONNREFUSED' --scope service:orders",
  "record --type decision --summary 'Money is in cents' --rationale 'Floats drift'",
  "trace materialize",
  "trace embed --all",
  "trace analyze --structural-only",
  "trace search database --mode lexical",
  "learn --all",
  `engine setup --plugin engine.reference-world --target engine.reference-world.warehouse --entity warehouse:bin:reserve
    --capability warehouse.transfer-bin --template warehouse.reserve-minimum --params '{"minimum_count":4}' --activate`,
  "engine autonomy mode delegated",
  "engine run --once",
  "key create reader --role read",
]) {
  orlop(...words(line))
}

const repository = join(folder, "cafe")
for (const line of [
  "init --quiet --bare --template= remote.git",
  "init --quiet --template= --initial-branch=main cafe",
  "-C cafe config user.name Orlop",
  "-C cafe config user.email orlop@example.invalid",
  "-C cafe commit --quiet --allow-empty --message Begin",
  `-C cafe remote add origin ${folder}/remote.git`,
])
  execFileSync("git", words(line), { cwd: folder, env })
orlop("config", "set", "engine.agents", JSON.stringify({ echo: { command: ["sh", "-c", "echo tea > menu"] } }))
for (const line of [
  "task add 'Write the menu' --verify 'grep tea menu'",
  "run --agent echo --max-usd 1 --yes",
  "task land cafe-1",
  "task add 'Print the menu' --after cafe-1",
  "record --type policy --summary 'Prices include tax' --strength hard",
  "sync init --yes",
]) {
  orlopIn(repository, words(line))
}

// None of these answers depends on the time, the prices or the ranking of the day.
const questions = [
  "project list",
  "config get trace.query_memory_mb",
  "task list",
  "task log",
  "task log --project cafe",
  "graph history --project cafe",
  "graph history",
  "learn list --project bookshop",
  "engine log",
  "key list",
  "trace query 'select session_id, agent, started_at, step_count from sessions order by 1'",
  "trace query 'select count(*) as steps, sum(prompt_tokens) as tokens, md5(string_agg(message order by uuid)) as text from steps'",
  "trace query 'select count(*) as results, md5(string_agg(content order by tool_use_id)) as text from tool_results'",
  "trace query 'select count(*) as vectors from message_embeddings'",
].map(words)
const answers = questions.map((argv) => ({ argv, answer: orlop(...argv) }))

const lasting = (field, value) => (field === "request_id" ? undefined : value)
writeFileSync(`${target}.json`, `${JSON.stringify(answers, lasting, 2)}\n`)
execFileSync("tar", [
  "czf",
  `${target}.tar.gz`,
  "--owner=0",
  "--group=0",
  "--exclude=code-cache",
  "-C",
  folder,
  "orlop",
  "remote.git",
])
rmSync(folder, { recursive: true })
