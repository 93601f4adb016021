// Secrets known by their own shape.
import { lazyPattern, REDACTED, type Rule, rule, WORD_START } from "./rule.ts"

/** A key is redacted to its end line or, in an excerpt that has none, for as long as its body lasts. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-(?!----)){40,20000}-----END [A-Z ]{0,40}-----|(?:\s|\\[rn]){1,40}[A-Za-z\d+/]{20}[A-Za-z\d+/=\\\r\n]*)/g

export const privateKeys: Rule = rule(/private key/, (text) => text.replace(PRIVATE_KEY, REDACTED))

/** Those that secretlint does not look for, or finds only at one exact length. */
const token = lazyPattern(
  `${WORD_START}(?:${[
    /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
    /AIza[\w-]{35}/,
    /(?:ya29\.|GOCSPX-|pypi-AgE|github_pat_|AGE-SECRET-KEY-1|ATATT3|glpat-|xox[abpor]-|dckr_pat_)[\w-]{20,}/,
    /(?:gh[pousr]|[sr]k_(?:live|test)|whsec|hf|gsk|orlop|do[opr]_v1|sbp|npm|lin_api|shp(?:at|ss|ca|pa))_[A-Za-z\d]{20,}/,
    /sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{20,}/,
    /(?:sk|xai|pplx)-[A-Za-z\d]{20,}/,
    /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
    /(?:bot)?\d{8,10}:AA[\w-]{33}/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "g",
)

export const redactTokens = (text: string): string => text.replace(token(), REDACTED)

/** How every token begins, here and in `vendors.ts`. Most text has none, and is spared loading their patterns. */
export const TOKEN_CLUE: RegExp = new RegExp(
  String.raw`(?:${[
    /AKIA|ASIA|AIza|ya29\.|GOCSPX-|pypi-AgE|AGE-SECRET|ATATT3|eyJ|\d:AA|SG\.|hv[sbr]\.|dapi|hooks\.slack\.com/,
    /(?:gh[pousr]|_pat|k_live|k_test|whsec|hf|gsk|orlop|_v1|sbp|npm|lin_api|shp..|ntn|glc|glsa|ops|vc[piark]|figd)_/,
    /(?:(?:^|[^a-z]|\\[nt])sk|xai|pplx|glpat|xox.|xapp)-/,
  ]
    .map(({ source }) => source)
    .join("|")})[\w.+/-]{16}|_authToken=|x-oauth-basic`,
)
