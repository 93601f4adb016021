// The everyday reports on real histories and on two extreme shapes, beside `node -e 0` and a loop that only parses.
import { rmSync } from "node:fs"
import { join } from "node:path"
import { bareNode, median, node, orlop, race, report, run, runWithMemory } from "./harness.mjs"
import { grownHistory, longSession, tinySessions } from "./histories.mjs"
import { sessionId } from "./workloads.mjs"

const floor = node(join(import.meta.dirname, "parse-floor.mjs"))
const ms = (value) => `${Math.round(value)} ms`

const timesNode = (place, label, command, atMost) => {
  const [bare, own] = race(place, [bareNode, command], 7)
  report(`${label} / node -e 0`, own / bare, { atMost, note: `${ms(own)} / ${ms(bare)}` })
}

const real = grownHistory(500)
const floorMs = median([0, 1, 2].map(() => run(real, floor).ms))
const first = (label, command, atMost, megabytes) => {
  const once = runWithMemory(real, command)
  report(`first ${label} / floor`, once.ms / floorMs, { atMost, note: `${ms(once.ms)} / ${ms(floorMs)}` })
  report("  peak memory", once.megabytes, { unit: "MB", atMost: megabytes })
}
first("digest", orlop("digest"), 1.5, 400)
timesNode(real, "digest again", orlop("digest"), 8)
const [profile] = race(real, [orlop("trace", "profile")], 3)
report("trace profile / floor", profile / floorMs, { atMost: 1 / 3, note: ms(profile) })
first("trace search", orlop("trace", "search", "permission denied"), 1.5)
first("trace publish", orlop("trace", "publish", join(real.folder, "published")), 4)
rmSync(real.folder, { recursive: true })

const tiny = tinySessions(20_000)
const { megabytes } = runWithMemory(tiny, orlop("trace", "materialize"))
report("first trace materialize, 20,000 files", megabytes, { unit: "MB", atMost: 400 })
const event = JSON.stringify({ session_id: sessionId(0) })
const rounds = Array.from({ length: 9 }, () => [run(tiny, bareNode), run(tiny, orlop("trace", "statusline"), event)])
const [bare, line] = [0, 1].map((at) => median(rounds.map((round) => round[at].ms)))
report("trace statusline, 20,000 files / node -e 0", line / bare, { atMost: 5, note: `${ms(line)} / ${ms(bare)}` })

timesNode(longSession(20_000), "trace show, 20,000 steps", orlop("trace", "show", sessionId(0)), 10)
