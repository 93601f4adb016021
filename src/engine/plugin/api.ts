// `orlop/plugin`: the types that a plugin is written against. A plugin needs nothing of Orlop at run time.
import type { Values } from "../rules/fields.ts"
import type { Projection } from "../rules/projection.ts"
import type {
  Condition,
  DesiredEffect,
  EngineEvent,
  Goal,
  ObservedEffect,
  Receipt,
  Request,
  Selector,
  Signal,
} from "../rules/records.ts"
import type { Entity, Observation, Report as ReportSchema, WorldView } from "../rules/world-records.ts"
import type { Capability, ManifestFile } from "./manifest.ts"
import type * as Protocol from "./protocol.ts"

export type {
  Condition,
  DesiredEffect,
  EngineEvent,
  Entity,
  Observation,
  ObservedEffect,
  Projection,
  Receipt,
  Request,
  Selector,
  Signal,
  Values,
  WorldView,
}

/** `orlop-plugin.json`. */
export type Manifest = typeof ManifestFile.Encoded
export type Report = typeof ReportSchema.Encoded
export type Concretized = Protocol.Concretized
export type Advice = Protocol.Advice
export type GoalDraft = typeof Protocol.GoalDraft.Encoded
export type RoutineDraft = typeof Protocol.RoutineDraft.Encoded
export type StrategyDecision = Protocol.StrategyDecision

type Answer<A> = A | PromiseLike<A>

/** JSON values that only this plugin sees, kept in Orlop's store. Each `set` is atomic and durable. */
export interface PluginStore {
  get(key: string): Promise<unknown>
  set(key: string, value: unknown): Promise<void>
}

export interface PluginContext {
  readonly store: PluginStore
}

export interface Role {
  readonly id: string
}

export interface FamilyRole extends Role {
  readonly families: ReadonlyArray<string>
}

export interface Provider extends Role {
  readonly target_id: string
  readonly poll_seconds: number
  readonly freshness_seconds: number
  /** The families that the target offers. */
  discover(): Answer<ReadonlyArray<string>>
  observe(): Answer<Report>
  /** Call `changed` to prompt an observation. Returns the function that ends the subscription. */
  subscribe?(changed: () => void): Answer<() => void>
}

export interface Controller extends FamilyRole {
  concretize(input: {
    /** `nonce` is new for each proposal: a fit idempotency key where the work has no identity of its own. */
    readonly proposal: Omit<Request, "idempotency_key" | "deadline_at"> & { readonly nonce: string }
    readonly world: WorldView
  }): Answer<Concretized>
}

/** It answers a repeated idempotency key with the first result. */
export interface Executor extends FamilyRole {
  dispatch(request: Request): Answer<Receipt>
  poll(handle: string, request: Request): Answer<Receipt>
  cancel(handle: string, request: Request): Answer<Receipt>
}

export interface Oracle extends FamilyRole {
  reconcile(input: {
    readonly request: Request
    /** Null when the engine stopped before it had one. */
    readonly receipt: Receipt | null
    readonly before: WorldView
    readonly after: WorldView
  }): Answer<ObservedEffect>
}

/** What a brain is shown. */
export interface Briefing {
  readonly goal: Pick<Goal, "id" | "version" | "intent" | "mode" | "preferences">
  /** The unmet effect, with preferences filled into its parameters. */
  readonly effect: DesiredEffect
  readonly entity_id: string
  readonly results: ReadonlyArray<{
    readonly effect_id: string
    readonly truth: boolean | null
    readonly reason: string
    readonly evidence: ReadonlyArray<string>
  }>
  readonly capability: Pick<Capability, "family" | "description" | "effect_schema" | "limits" | "risk_class">
  readonly world: Projection
}

export interface Specialist extends FamilyRole {
  advise(briefing: Briefing): Answer<Advice>
}

export interface Strategy extends Role {
  evaluate(input: {
    readonly entity_ids: ReadonlyArray<string>
    readonly limits: Values
    readonly world: Projection
    /** By context plugin. */
    readonly context: Readonly<Record<string, Projection>>
    /** The live goals that it may drive. Those that it did not set itself have no `enrollment_id`. */
    readonly goals: ReadonlyArray<Pick<Goal, "id" | "intent" | "desired_effects" | "preferences" | "enrollment_id">>
  }): Answer<StrategyDecision>
}

export interface GoalCompiler extends Role {
  readonly templates: ReadonlyArray<string>
  compile(input: {
    readonly template: string
    readonly entity_id: string
    readonly parameters: Values
  }): Answer<GoalDraft>
}

export interface RoutineCompiler extends Role {
  readonly templates: ReadonlyArray<string>
  compile(input: {
    readonly template: string
    readonly entity_id: string
    readonly pattern: Values
  }): Answer<RoutineDraft>
}

export interface ExperienceProvider extends Role {
  read(cursor: string | null, limit: number): Answer<typeof Protocol.SignalPage.Encoded>
}

export interface LifecycleObserver extends Role {
  /** Committed events, in order and at least once. */
  notify(events: ReadonlyArray<EngineEvent>): Answer<void>
}

export interface Plugin {
  readonly providers?: ReadonlyArray<Provider>
  readonly controllers?: ReadonlyArray<Controller>
  readonly executors?: ReadonlyArray<Executor>
  readonly oracles?: ReadonlyArray<Oracle>
  readonly specialists?: ReadonlyArray<Specialist>
  readonly strategies?: ReadonlyArray<Strategy>
  readonly goal_compilers?: ReadonlyArray<GoalCompiler>
  readonly routine_compilers?: ReadonlyArray<RoutineCompiler>
  readonly experience_providers?: ReadonlyArray<ExperienceProvider>
  readonly lifecycle_observers?: ReadonlyArray<LifecycleObserver>
  /** Settings that change what a family does. They join its fingerprint, so a change ends its mandates. */
  readonly configuration?: Readonly<Record<string, unknown>>
}

/** The default export of a plugin's entry. It does no I/O. */
export type PluginFactory = (context: PluginContext) => Plugin

/** The value of one property of one entity. */
export const observed = (world: WorldView, entityId: string, property: string): unknown =>
  world.observations.find((each) => each.entity_id === entityId && each.property === property)?.value
