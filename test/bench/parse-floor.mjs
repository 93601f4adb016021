// The least that any reader of transcripts written for Node must do: read every line and parse it.
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"

const folder = join(process.env.CLAUDE_CONFIG_DIR, "projects")
for (const name of readdirSync(folder, { recursive: true })) {
  if (!name.endsWith(".jsonl")) continue
  for (const line of readFileSync(join(folder, name), "utf8").split("\n")) if (line) JSON.parse(line)
}
