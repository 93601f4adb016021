import { bareNode, machine, orlop, race, report, run } from "./harness.mjs"

const place = machine()
run(place, orlop("project", "create", "shop"))
const [floor, list] = race(place, [bareNode, orlop("project", "list", "--json")], 41)
report("project list --json / node -e 0", list / floor, {
  atMost: 4,
  note: `${list.toFixed(0)} ms / ${floor.toFixed(0)} ms`,
})
