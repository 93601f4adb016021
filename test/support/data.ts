import { existsSync } from "node:fs"
import { join, resolve } from "node:path"

export const root = resolve(import.meta.dirname, "../..")

const folder = process.env.ORLOP_TEST_DATA ?? join(root, "../shared/data")

/** Whether the public data sets are here. Tests that read them use `describe.skipIf(!hasPublicData)`. */
export const hasPublicData = existsSync(folder)

if (!hasPublicData && process.env.ORLOP_TEST_REQUIRE_DATA) throw new Error(`the public test data is not at ${folder}`)

export const publicData = (...path: Array<string>) => join(folder, ...path)
