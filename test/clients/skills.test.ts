import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { root } from "../support/data.ts"
import { clients, hadSeen, machineWith } from "./support/mod.ts"

const shipped = join(root, "src/harness/assets/skills")
const [, firstLine] = /^# .*\n+(.+)/m.exec(readFileSync(join(shipped, "orlop-tasks/SKILL.md"), "utf8"))

describe.each(clients)("$name", (client) => {
  it("is offered every skill, and can load one", async () => {
    const machine = await machineWith(client)
    await machine.setup()
    const session = await machine.session("Plan the work", [client.skill("orlop-tasks"), { say: "Planned." }])
    expect(readdirSync(shipped).filter((name) => !session.turns[0].text.includes(name))).toEqual([])
    expect(hadSeen(session, firstLine)).toEqual([false, true])
  })

  it("is sent a reference file only when it reads it", async () => {
    const machine = await machineWith(client)
    const { skills } = await machine.setup()
    const file = join(skills.find(({ id }) => id === "orlop-tasks").path, "references/planning.md")
    const steps = [client.skill("orlop-tasks"), client.read(file), { say: "Planned." }]
    const session = await machine.session("Plan the work", steps)
    expect(hadSeen(session, "makes the first wait for the second")).toEqual([false, false, true])
  })
})
