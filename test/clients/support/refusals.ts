// How each provider answers once a limit is hit, as steps for the scripted model.

const anthropic = (status, type, message, headers = {}) => ({
  status,
  headers,
  body: { type: "error", error: { type, message } },
})
const openAi = (error, headers = {}) => ({ status: 429, headers, body: { error } })
const google = (message, details) => ({
  status: 429,
  body: { error: { code: 429, message, status: "RESOURCE_EXHAUSTED", details } },
})
const rpc = (type, fields) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields })

const NO_QUOTA = "You exceeded your current quota, please check your plan and billing details."
const noCredit = openAi({ type: "insufficient_quota", code: "insufficient_quota", message: NO_QUOTA })
const tooFast = openAi({
  type: "tokens",
  code: "rate_limit_exceeded",
  message: "Rate limit reached for the model on tokens per min (TPM): Limit 30000, Used 29000. Please try again in 2s.",
})

/** By client. A `plan` is a subscription's allowance, which comes back at `resetsAt`. */
export const refusalsUntil = (resetsAt: number) => {
  const [epoch, seconds] = [resetsAt / 1000, Math.round((resetsAt - Date.now()) / 1000)]
  const overRate = "This request would exceed your account's rate limit. Please try again later."
  return {
    claude: {
      plan: anthropic(429, "rate_limit_error", overRate, {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": String(epoch),
        "retry-after": String(seconds),
      }),
      credit: anthropic(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
      spend: anthropic(
        400,
        "invalid_request_error",
        "You have reached your specified API usage limits. You will regain access on 2099-01-01 at 00:00 UTC.",
      ),
      rate: anthropic(429, "rate_limit_error", overRate),
    },
    codex: {
      plan: openAi({
        type: "usage_limit_reached",
        message: "The usage limit has been reached",
        plan_type: "plus",
        resets_at: epoch,
      }),
      credit: noCredit,
      rate: tooFast,
    },
    opencode: {
      plan: openAi(
        { type: "GoUsageLimitError", message: "5-hour usage limit reached. Resets in 2hr 0min." },
        { "retry-after": String(seconds) },
      ),
      credit: noCredit,
      rate: tooFast,
    },
    gemini: {
      plan: google("You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.", [
        rpc("ErrorInfo", { reason: "QUOTA_EXHAUSTED", domain: "cloudcode-pa.googleapis.com" }),
        rpc("RetryInfo", { retryDelay: `${seconds}s` }),
      ]),
      credit: google(NO_QUOTA, [
        rpc("QuotaFailure", { violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }),
      ]),
      rate: google("Resource has been exhausted (e.g. check quota).", []),
    },
  }
}
