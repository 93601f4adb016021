/** The Agent Trajectory Interchange Format, v1.0 to v1.8. Rules that span several fields are in validate.ts. */
import * as Schema from "effect/Schema"
import { recordOf } from "../../platform/mod.ts"

export const LATEST_ATIF_VERSION = "ATIF-v1.8"

/** ATIF lets a writer spell an absent field as null. Decoding drops it. */
const optional = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

const FreeForm = recordOf(Schema.Unknown)
const extra = optional(FreeForm)
const text = optional(Schema.String)
const Whole = Schema.Number.pipe(Schema.filter(Number.isInteger, { description: "a whole number" }))
const Count = Whole.pipe(Schema.nonNegative({ description: "0 or more" }))

const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?$/

const isTimestamp = (value: string): boolean => {
  const day = ISO_8601.exec(value)?.[1]
  // Date rolls 30 February over into March, where it should refuse it.
  return day !== undefined && !Number.isNaN(Date.parse(value)) && new Date(day).toJSON()?.startsWith(day) === true
}

const Timestamp = Schema.String.pipe(
  Schema.filter(isTimestamp, { description: "an ISO 8601 time such as 2026-01-31T09:30:00Z" }),
)

const AUDIO_ALIASES = new Map([
  ["audio/mp3", "audio/mpeg"],
  ["audio/mpga", "audio/mpeg"],
  ["audio/x-mpeg", "audio/mpeg"],
  ["audio/x-wav", "audio/wav"],
  ["audio/wave", "audio/wav"],
  ["audio/vnd.wave", "audio/wav"],
  ["audio/m4a", "audio/mp4"],
  ["audio/x-m4a", "audio/mp4"],
  ["audio/x-aac", "audio/aac"],
  ["audio/x-flac", "audio/flac"],
  ["audio/x-aiff", "audio/aiff"],
])

const AudioType = Schema.transform(
  Schema.String,
  Schema.Literal(
    "audio/wav",
    "audio/mpeg",
    "audio/mp4",
    "audio/aac",
    "audio/ogg",
    "audio/flac",
    "audio/webm",
    "audio/aiff",
  ),
  {
    strict: false,
    decode: (written) => {
      const type = written.trim().toLowerCase()
      return AUDIO_ALIASES.get(type) ?? type
    },
    encode: (type) => type,
  },
)

const ImageSource = Schema.Struct({
  media_type: Schema.Literal("image/jpeg", "image/png", "image/gif", "image/webp"),
  path: Schema.String,
})

const AudioSource = Schema.Struct({
  media_type: AudioType,
  path: Schema.String,
  duration_sec: optional(Schema.Number.pipe(Schema.nonNegative({ description: "0 or more" }))),
})

const absent = optional(Schema.Undefined)

const ContentPart = Schema.Union(
  Schema.Struct({ type: Schema.Literal("text"), text: Schema.String, source: absent }),
  Schema.Struct({ type: Schema.Literal("image"), source: ImageSource, text: absent }),
  Schema.Struct({ type: Schema.Literal("audio"), source: AudioSource, text: absent }),
)

const Content = Schema.Union(Schema.String, Schema.Array(ContentPart))

const ToolCall = Schema.Struct({
  tool_call_id: Schema.String,
  function_name: Schema.String,
  arguments: FreeForm,
  extra,
})

const SubagentRef = Schema.Struct({ trajectory_id: text, trajectory_path: text, session_id: text, extra })

const ObservationResult = Schema.Struct({
  source_call_id: text,
  content: optional(Content),
  subagent_trajectory_ref: optional(Schema.Array(SubagentRef)),
  extra,
})

const Metrics = Schema.Struct({
  /** All input, cached tokens included. */
  prompt_tokens: optional(Whole),
  /** All output, reasoning included. */
  completion_tokens: optional(Whole),
  cached_tokens: optional(Whole),
  cost_usd: optional(Schema.Number),
  prompt_token_ids: optional(Schema.Array(Whole)),
  completion_token_ids: optional(Schema.Array(Whole)),
  logprobs: optional(Schema.Array(Schema.Number)),
  extra,
})

const Step = Schema.Struct({
  step_id: Whole,
  timestamp: optional(Timestamp),
  source: Schema.Literal("system", "user", "agent"),
  model_name: text,
  reasoning_effort: optional(Schema.Union(Schema.String, Schema.Number)),
  message: Content,
  reasoning_content: text,
  tool_calls: optional(Schema.Array(ToolCall)),
  observation: optional(Schema.Struct({ results: Schema.Array(ObservationResult) })),
  metrics: optional(Metrics),
  is_copied_context: optional(Schema.Boolean),
  llm_call_count: optional(Count),
  extra,
})

const Agent = Schema.Struct({
  name: Schema.String,
  version: Schema.String,
  model_name: text,
  tool_definitions: optional(Schema.Array(FreeForm)),
  extra,
})

const FinalMetrics = Schema.Struct({
  total_prompt_tokens: optional(Whole),
  total_completion_tokens: optional(Whole),
  total_cached_tokens: optional(Whole),
  total_cost_usd: optional(Schema.Number),
  total_steps: optional(Count),
  extra,
})

const ownFields = {
  schema_version: Schema.optionalWith(
    Schema.Literal(...([0, 1, 2, 3, 4, 5, 6, 7, 8] as const).map((minor) => `ATIF-v1.${minor}` as const)),
    { nullable: true, default: () => LATEST_ATIF_VERSION },
  ),
  session_id: text,
  trajectory_id: text,
  agent: Agent,
  steps: Schema.Array(Step).pipe(Schema.minItems(1, { description: "a list of at least one step" })),
  notes: text,
  final_metrics: optional(FinalMetrics),
  continued_trajectory_ref: text,
  extra,
}

export interface Trajectory extends Schema.Struct.Type<typeof ownFields> {
  readonly subagent_trajectories?: ReadonlyArray<Trajectory>
}

interface TrajectoryJson extends Schema.Struct.Encoded<typeof ownFields> {
  readonly subagent_trajectories?: ReadonlyArray<TrajectoryJson> | null
}

export const Trajectory: Schema.Schema<Trajectory, TrajectoryJson> = Schema.Struct({
  ...ownFields,
  subagent_trajectories: optional(Schema.Array(Schema.suspend(() => Trajectory))),
}).annotations({ identifier: "Trajectory" })
