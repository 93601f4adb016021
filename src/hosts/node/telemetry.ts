// Spans and metrics over OTLP. Loaded only when one of the standard endpoint variables is set.

import * as OtlpMetrics from "@effect/opentelemetry/OtlpMetrics"
import * as OtlpSerialization from "@effect/opentelemetry/OtlpSerialization"
import * as OtlpTracer from "@effect/opentelemetry/OtlpTracer"
import * as FetchHttpClient from "@effect/platform/FetchHttpClient"
import * as Cause from "effect/Cause"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricLabel from "effect/MetricLabel"
import * as Predicate from "effect/Predicate"
import * as Tracer from "effect/Tracer"
import { OPERATION_ATTRIBUTE } from "../../contract/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { version, withoutEndSlash } from "../../platform/mod.ts"
import { fetchByGrpc } from "./grpc.ts"
import { makeDeltas } from "./metric-deltas.ts"

const calls = Metric.counter("orlop.operation.calls", { description: "Operations run", incremental: true })
const duration = Metric.histogram(
  "orlop.operation.duration_ms",
  MetricBoundaries.exponential({ start: 0.5, factor: 2, count: 18 }),
  "How long an operation took, in milliseconds",
)

const outcomeOf = (exit: Exit.Exit<unknown, unknown>): string => {
  if (Exit.isSuccess(exit)) return "ok"
  if (Cause.isInterruptedOnly(exit.cause)) return "interrupted"
  const error = Cause.squash(exit.cause)
  return Predicate.hasProperty(error, "_tag") ? String(error._tag) : "unexpected"
}

/**
 * Exports the spans of operations, and counts them. Libraries' spans, log lines and errors' messages quote URLs, paths
 * and users' text, so none of those is sent.
 */
const measuring = (exporting: Tracer.Tracer, discarding: Tracer.Tracer): Tracer.Tracer =>
  Tracer.make({
    context: exporting.context,
    span: (...given) => {
      const [name, , , , startTime, , options] = given
      if (options?.attributes?.[OPERATION_ATTRIBUTE] === undefined) return discarding.span(...given)
      const span = exporting.span(...given)
      const end = span.end.bind(span)
      span.event = () => {}
      span.end = (endTime, exit) => {
        const outcome = outcomeOf(exit)
        const labels = [MetricLabel.make("operation", name), MetricLabel.make("outcome", outcome)]
        calls.unsafeUpdate(1, labels)
        duration.unsafeUpdate(Number(endTime - startTime) / 1e6, labels)
        span.attribute("orlop.outcome", outcome)
        end(endTime, outcome === "ok" || outcome === "interrupted" ? Exit.void : Exit.fail(outcome))
      }
      return span
    },
  })

/** `name=value,…` with each value percent-encoded, as headers and resource attributes are written. */
const pairsIn = (text = ""): Readonly<Record<string, string>> =>
  Object.fromEntries(
    Array.from(text.matchAll(/([^=,\s]+)\s*=([^,]*)/g), ([, name = "", value = ""]) => [
      name,
      Either.getOrElse(
        Either.try(() => decodeURIComponent(value)),
        () => value,
      ).trim(),
    ]),
  )

/** The library would read the resource attributes again, without decoding them, and name the service twice. */
const withoutVariables = Layer.setConfigProvider(ConfigProvider.fromMap(new Map()))

const inDeltas = Layer.effect(
  OtlpSerialization.OtlpSerialization,
  Effect.map(OtlpSerialization.OtlpSerialization, (plain) => {
    const deltasIn = makeDeltas()
    return { ...plain, metrics: (data: unknown) => plain.metrics(deltasIn(data)) }
  }),
)

const GRPC_METHODS = {
  traces: "opentelemetry.proto.collector.trace.v1.TraceService/Export",
  metrics: "opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
}

const overGrpc = Layer.provide(FetchHttpClient.layer, Layer.succeed(FetchHttpClient.Fetch, fetchByGrpc))

/** A gRPC endpoint may be a bare host and port, and any path in it is unused. */
const grpcOrigin = (endpoint: string, insecure = ""): string =>
  endpoint.includes("://")
    ? endpoint.replace(/(?<=\/\/[^/]*)\/.*/, "")
    : `${insecure.toLowerCase() === "true" ? "http" : "https"}://${endpoint}`

/** One signal's exporter as the `OTEL_*` variables describe it, if they ask for one. */
const exporterIn = (env: Environment, signal: "traces" | "metrics") => {
  const own = (name: string) => env[`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_${name}`] || undefined
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT
  const protocol = (own("PROTOCOL") ?? env.OTEL_EXPORTER_OTLP_PROTOCOL)?.trim().toLowerCase()
  const isGrpc = protocol === "grpc"
  const endpoint = own("ENDPOINT") ?? (isGrpc ? base : base && `${withoutEndSlash(base)}/v1/${signal}`)
  const isOff =
    env.OTEL_SDK_DISABLED?.toLowerCase() === "true" ||
    !(env[`OTEL_${signal.toUpperCase()}_EXPORTER`] || "otlp").includes("otlp")
  if (!endpoint || isOff) return undefined
  const url = isGrpc
    ? `${grpcOrigin(endpoint, own("INSECURE") ?? env.OTEL_EXPORTER_OTLP_INSECURE)}/${GRPC_METHODS[signal]}`
    : endpoint
  const format = isGrpc || protocol === "http/protobuf" ? OtlpSerialization.layerProtobuf : OtlpSerialization.layerJson
  const wantsDeltas = /^(delta|lowmemory)$/i.test(own("TEMPORALITY_PREFERENCE")?.trim() ?? "")
  const serialization = wantsDeltas ? Layer.provide(inDeltas, format) : format
  // Each process counts from zero, so it needs series of its own: in a shared one, its count would replace the others'.
  const instance = signal === "metrics" && { "service.instance.id": crypto.randomUUID() }
  const {
    "service.name": name,
    "service.version": serviceVersion = version,
    ...attributes
  } = pairsIn(env.OTEL_RESOURCE_ATTRIBUTES)
  return {
    sending: Layer.mergeAll(serialization, isGrpc ? Layer.fresh(overGrpc) : FetchHttpClient.layer, withoutVariables),
    options: {
      url,
      headers: pairsIn(own("HEADERS") ?? env.OTEL_EXPORTER_OTLP_HEADERS),
      resource: {
        serviceName: env.OTEL_SERVICE_NAME || name || "orlop",
        serviceVersion,
        attributes: { ...instance, ...attributes },
      },
      exportInterval:
        Number(signal === "traces" ? env.OTEL_BSP_SCHEDULE_DELAY : env.OTEL_METRIC_EXPORT_INTERVAL) || undefined,
      // A collector that is down may cost a command this much.
      shutdownTimeout: "500 millis",
    },
  } as const
}

export const layerTelemetry = (env: Environment): Layer.Layer<never> => {
  const [traces, metrics] = [exporterIn(env, "traces"), exporterIn(env, "metrics")]
  const tracer = traces ? Effect.provide(OtlpTracer.make(traces.options), traces.sending) : Effect.tracer
  return Layer.merge(
    Layer.unwrapScoped(Effect.map(Effect.zipWith(tracer, Effect.tracer, measuring), Layer.setTracer)),
    metrics ? Layer.provide(OtlpMetrics.layer(metrics.options), metrics.sending) : Layer.empty,
  )
}
