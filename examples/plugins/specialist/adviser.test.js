import assert from "node:assert/strict"
import { test } from "node:test"
import { adviser } from "./adviser.js"

const effect = { parameters: { minimum_count: 4 } }
const adviceOn = (observations) => adviser("any").advise({ effect, world: { observations } }).parameters

test("it advises the minimum for a bin that it can see", () => {
  assert.deepEqual(adviceOn([{ property: "bin.count", value: 0 }]), { minimum_count: 4 })
})

test("it declines when it sees nothing", () => {
  assert.equal(adviceOn([]), null)
})
