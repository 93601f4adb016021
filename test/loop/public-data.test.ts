import { readdirSync, readFileSync } from "node:fs"
import { basename, join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { layerTest } from "../../src/hosts/testing/mod.ts"
import { answer } from "../support/cli.ts"
import { hasPublicData, publicData } from "../support/data.ts"

const claude = publicData("transcripts/claude")

/** The strictest rule, on the raw files: the identical command fails, a file is edited, and it passes. */
const strictEpisodes = (file: string) => {
  const blocks = readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .flatMap((line) => JSON.parse(line).message?.content ?? [])
  const calls = new Map(blocks.flatMap((block) => (block.type === "tool_use" ? [[block.id, block]] : [])))
  const failing = new Map()
  return blocks.flatMap(({ type, tool_use_id, is_error }) => {
    const call = type === "tool_result" && calls.get(tool_use_id)
    if (/^(Multi)?Edit$|^Write$/.test(call?.name) && !is_error) for (const open of failing.values()) open.edited = true
    if (call?.name !== "Bash") return []
    const open = failing.get(call.input.command)
    if (is_error) failing.set(call.input.command, { ids: [...(open?.ids ?? []), tool_use_id], edited: open?.edited })
    else failing.delete(call.input.command)
    return !is_error && open?.edited
      ? { session: basename(file).slice(0, 8), command: call.input.command, ids: open.ids }
      : []
  })
}

describe.skipIf(!hasPublicData)("the public Claude Code transcripts", () => {
  it.effect("give a lesson for at least 8 of their 9 strictest episodes, and for little else", () =>
    Effect.gen(function* () {
      const files = readdirSync(claude, { recursive: true }).filter((name) => name.endsWith(".jsonl"))
      const episodes = files.flatMap((name) => strictEpisodes(join(claude, name)))
      const { lessons } = yield* answer(["learn", "--all"])
      const items = yield* Effect.forEach(lessons, ({ id, project }) =>
        answer(["graph", "inbox", "show", id, "--project", project]),
      )
      const places = items.flatMap(({ item }) => item.source_refs.map((ref) => ref.replace(/.*#/, "")))
      const found = episodes.filter(({ ids }) => ids.some((id) => places.includes(id)))
      expect(episodes).toHaveLength(9)
      expect(found.length).toBeGreaterThanOrEqual(8)
      expect(new Set(found.map(({ session }) => session))).toEqual(
        new Set(["37f83ec9", "fe869ecb", "aa5c5ada", "326189cf", "a7da6a22", "cb2e607c"]),
      )
      expect(lessons.length).toBeLessThanOrEqual(20)
      expect(lessons.filter(({ kind }) => kind === "rule").map(({ summary }) => summary)).toEqual([
        "Use pnpm, not npm.",
      ])
    }).pipe(Effect.provide(layerTest({ env: { CLAUDE_CONFIG_DIR: claude } }))),
  )
})
