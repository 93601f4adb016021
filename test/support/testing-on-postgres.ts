// Stands in for `orlop/testing` under `--mode postgres`, so that the systems' own tests run on PostgreSQL unchanged.
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerTest as layerOn, type TestOptions } from "../../src/hosts/testing/layer.ts"
import { scopedDatabase } from "./postgres.ts"

export * from "../../src/hosts/testing/cli.ts"

export const layerTest = (options: TestOptions = {}) =>
  // A client of a server has no store of its own.
  options.env?.ORLOP_URL
    ? layerOn(options)
    : Layer.unwrapScoped(
        Effect.map(scopedDatabase, (url) =>
          layerOn({ ...options, env: { ORLOP_BACKEND: "postgres", ORLOP_DATABASE_URL: url, ...options.env } }),
        ),
      )
