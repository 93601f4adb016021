import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Machine } from "../../platform/mod.ts"
import { Settings, type SettingsError } from "../../project/mod.ts"
import type { Ids } from "../../store/mod.ts"
import type { InvalidPriceTable, PriceTableUnavailable } from "../errors.ts"
import { pricesSetting, pricesUrl } from "../settings.ts"
import { bundledTable } from "./bundled.ts"
import type { PriceList, PriceSource } from "./price.ts"

export interface LoadedPrices extends PriceList {
  /** The package's table that is asked first. */
  readonly table: PriceSource
  /** The path of a fetched table that cannot be read, and so is not used. */
  readonly damaged: string | undefined
}

export class Prices extends Context.Tag("orlop/Prices")<
  Prices,
  {
    /** Never uses the network. */
    readonly load: Effect.Effect<LoadedPrices, SettingsError>
    /** Fetches the package's current table, for every later `load`. */
    readonly update: Effect.Effect<
      void,
      PriceTableUnavailable | InvalidPriceTable | SettingsError,
      FileSystem | Path | Ids
    >
  }
>() {
  static readonly layer: Layer.Layer<Prices, never, Settings | Machine | FileSystem | Path> = Layer.effect(
    this,
    Effect.gen(function* () {
      const [settings, fs, { home }, { join }] = yield* Effect.all([Settings, FileSystem, Machine, Path])
      const path = join(home, "prices.json")

      const saved = Effect.matchEffect(fs.readFileString(path), {
        onSuccess: (text) => Effect.promise(async () => (await import("./saved.ts")).savedTable(text)),
        onFailure: (error) =>
          Effect.succeed(error._tag === "SystemError" && error.reason === "NotFound" ? "absent" : "damaged"),
      })

      return {
        load: Effect.gen(function* () {
          const own = yield* settings.get(pricesSetting)
          const { priceFinder } = yield* Effect.promise(() => import("./price-list.ts"))
          const [bundled, state] = [yield* bundledTable, yield* saved]
          const fetched = typeof state === "string" ? undefined : state
          return {
            priceOf: priceFinder(fetched ? [fetched, bundled] : [bundled], own),
            fetchedSteps: fetched?.steps ?? [],
            table: (fetched ?? bundled).source,
            damaged: state === "damaged" ? path : undefined,
          }
        }),
        update: Effect.gen(function* () {
          const { fetchTable } = yield* Effect.promise(() => import("./download.ts"))
          yield* fetchTable(yield* settings.get(pricesUrl), path)
        }),
      }
    }),
  )
}

export const loadPrices = Effect.flatMap(Prices, ({ load }) => load)
