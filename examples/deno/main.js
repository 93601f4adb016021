import { layerSqlite } from "orlop/deno"
import { createWorker } from "orlop/worker"

const env = Deno.env.toObject()
const { fetch } = createWorker({ storage: layerSqlite("data/orlop.db"), env })

Deno.serve({ hostname: env.LISTEN_HOST ?? "127.0.0.1", port: Number(env.PORT ?? 7433) }, fetch)
