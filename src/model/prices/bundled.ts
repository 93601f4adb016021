import * as Effect from "effect/Effect"
import type { Table } from "./table.ts"

/** The release of the package that Orlop is built with. A test holds it to `package.json`. */
export const BUNDLED = { name: "genai-prices", version: "0.1.13", published: "2026-10-15" } as const

export const bundledTable: Effect.Effect<Table> = Effect.promise(async () => {
  const { waitForUpdate } = await import("@pydantic/genai-prices")
  return {
    // Nothing asks the package to update itself, so this is the table that it ships.
    providers: (await waitForUpdate()) ?? [],
    source: { kind: "package", reference: `${BUNDLED.name} ${BUNDLED.version}`, date: BUNDLED.published },
  }
})
