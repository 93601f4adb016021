// The home that every fault meets: a repository with tasks, memory, transcripts, lessons and an engine goal.
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll } from "vitest"
import { root } from "../support/data.ts"
import { makeMachine } from "./machine.ts"

export const WAREHOUSE =
  "--plugin engine.reference-world --target engine.reference-world.warehouse --entity warehouse:bin:reserve --capability warehouse.transfer-bin"

const owned = (service: string) => ({
  op: "assert_claim",
  subject: { key: `service:${service}` },
  predicate: "OWNED_BY",
  object: "team:media",
  truth: "source_observation",
  evidence: [{ source_ref: "CODEOWNERS", authority: "repository_metadata" }],
  description: `The media team owns the ${service} service`,
})

/** Gives the ids for the capitals in a command line. */
export const setScene = async ({ orlop, shell, write, cwd }) => {
  shell(
    `cp -R "$1"/examples/transcripts/* disk
    for file in disk/claude/projects/*/*; do sed "s#/srv/bookshop#$2#g" "$file" > edited; mv edited "$file"; done
    mv disk/claude/projects/*/7ceafd8b* later.jsonl
    git init -q --template= -b main "$2"
    git -C "$2" -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m Start`,
    root,
    cwd,
  )
  write("batch.json", { operations: ["thumbs", "uploads", "video"].map(owned) })
  write(
    "plan.yaml",
    "plan: pay\ntasks:\n  - { key: api, title: Endpoint }\n  - { key: form, title: Form, after: [api] }\n",
  )
  mkdirSync(join(cwd, "tidy"))
  write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy the code before a commit.\n---\nSee the notes.\n")
  write("tidy/NOTES.md", "Remove what is unused.\n")
  for (const line of [
    "project create other",
    "task add 'Round totals' --criterion 'Cents are integers' --label money",
    "task add 'Show totals' --after shop-1 --verify true",
    "task add 'Print receipts'",
    "task claim shop-1 --as ada --lease 1d",
    "task note shop-1 'Half way, @bo' --as ada",
    "config set trace.query_memory_mb 512",
    "learn",
    "trace search database --mode lexical",
    `engine setup ${WAREHOUSE} --template warehouse.reserve-minimum --params {"minimum_count":4} --activate`,
    "key create reader --role read",
    "ledger ingest",
  ])
    await orlop(line)
  const fix = await orlop("record --type fix --summary 'Start the database' --symptom 'connect ECONNREFUSED'")
  const { item } = await orlop("graph inbox add --summary 'Media owns thumbs' --file batch.json")
  const [lesson] = (await orlop("learn list")).lessons
  write("trajectory.json", { ...(await orlop("trace export 5f066051")), session_id: "imported" })
  // One transcript is left for the next pass to find.
  shell("mv later.jsonl disk/claude/projects/-srv-bookshop/7ceafd8b-4090-48b4-ac3a-2bc4d4e0b089.jsonl")
  return { CLAIM: fix.claim_keys[0], ENTITY: fix.entity_key, ITEM: item.id, LESSON: lesson.id }
}

/** A machine for one file's tests, saved as "scene". `ids` are for the capitals in a command line. */
export const useScene = () => {
  const scene = { machine: undefined, ids: undefined }
  beforeAll(async () => {
    scene.machine = makeMachine()
    scene.ids = await setScene(scene.machine)
    scene.machine.save("scene")
  }, 600_000)
  afterAll(() => scene.machine.remove())
  return scene
}
