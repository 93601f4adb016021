// Secrets given to programs as arguments.
import { isStopWord } from "../stop-words.ts"
import { following, QUOTE, type Redact, type Rule, rule, SECRET_NAME, SHORT_WORD, WORD, WORD_START } from "./rule.ts"
import { couldBePassword, looksRandom } from "./secret-values.ts"

const { raw } = String

/** The arguments on the way to the one that matters, over continued lines but not into the next command. */
const ARGUMENTS = raw`(?:\\\r?\n|\\\\\\n|(?! (?:&&|\|\|?) |; |\\n)[^\n\x60]){0,300}?`

/** Not another flag, nor what prose puts after one: `redis-cli -a to log in`. */
const isArgument = (word: string): boolean =>
  !/^[-<>|&;[(]|^(?:flag|option|argument|password|pass)s?\W?$/i.test(word) && !isStopWord(word)

const argumentOf = (programs: string, lead: string, secret = WORD): Redact =>
  following(raw`${WORD_START}(?:${programs})(?:\.exe)?(?=\s)${ARGUMENTS}\s(?:${lead})`, secret, { when: isArgument })

/** The word after a flag, which may be joined to it. */
const flagOf = (programs: string, flag: string): Rule =>
  rule(new RegExp(raw`(?:${programs})[\s".]`), argumentOf(programs, `(?:${flag})${QUOTE}?`))

const STORES = "redis-cli|redis-benchmark|valkey-cli|keydb-cli"
const MYSQL = "mysql(?:dump|admin|import|check|sh|pump)?|mariadb(?:-dump|-admin)?"
const LOGINS = "(?:docker|podman|buildah|skopeo|nerdctl|oras|crane|registry|az|oc|cf|fly) login"
/** These take a secret on their standard input. */
const READS_SECRET = "--password-stdin|--with-token|sudo -S|chpasswd|secret (?:set|put)"

export const commandRules: ReadonlyArray<Rule> = [
  flagOf(STORES, "-a +|AUTH +|auth +"),
  // With a space, these ask for the password, and the next word is something else.
  flagOf(`${MYSQL}|7z|7za|unrar`, "-p"),
  flagOf(`${LOGINS}|mongo(?:sh|dump|restore|export|import|stat)?|cqlsh|cypher-shell|twine upload`, "-p +"),
  flagOf("(?:docker|podman) login", "-p"),
  flagOf("ngrok", "(?:add-)?authtoken +"),
  flagOf("sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|zip|unzip", "-P +"),
  flagOf("ldap(?:search|add|modify|delete|passwd|whoami)|add-(?:generic|internet)-password", "-w +"),
  flagOf("ssh-keygen", "-[NP] +"),
  flagOf("keytool|jarsigner", "-(?:src|dest)?(?:store|key)pass +"),
  flagOf("openssl (?:enc|aes-\\S{1,10})", "-k +"),
  flagOf("rabbitmqctl", raw`(?:add_user|change_password|authenticate_user) \S{1,100} `),
  flagOf(
    "htpasswd",
    raw`-[a-zA-Z]{0,3}(?:n[a-zA-Z]?b|b[a-zA-Z]?n)[a-zA-Z]{0,2} \S{1,100} |-[a-mo-zA-Z]{0,3}b[a-mo-zA-Z]{0,3} \S{1,200} \S{1,100} `,
  ),
  flagOf("net use", raw`\/(?:user|USER):\S{1,100} (?![/*])`),
  flagOf("gh secret set", "(?:-b|--body)[ =]"),
  rule(/sshpass/, following(raw`${WORD_START}sshpass(?: -\w){0,3} -p ?${QUOTE}?`, WORD, { when: isArgument })),
  rule(/openssl/, argumentOf("openssl", `-pass(?:in|out|word)? +${QUOTE}?pass:`)),
  rule(/smbclient|rpcclient/, argumentOf("smbclient|rpcclient", raw`-U ?${QUOTE}?[^\s%]{1,100}%`)),
  rule(/lftp/, argumentOf("lftp", raw`-u ${QUOTE}?[^\s,]{1,100},`)),
  rule(
    /sqlplus|expdp|impdp/,
    argumentOf("sqlplus|expdp|impdp", raw`${QUOTE}?\w{1,100}\/`, raw`[^\s"'@/]{1,200}(?![^\s"'@])(?<!\.sql)`),
  ),
  rule(
    /curl|etcdctl/,
    argumentOf("curl|etcdctl", raw`(?:-[sSLkfvi]{0,5}[uU] ?|--(?:proxy-)?user[ =])${QUOTE}?[^\s:]{0,100}:`),
  ),
  rule(/ -a \S+:|--auth[ =]/, argumentOf("https?|xh", raw`(?:-a |--auth[ =])${QUOTE}?[^\s:]{1,100}:`)),
  rule(
    new RegExp(READS_SECRET.toLowerCase()),
    following(`(?:${READS_SECRET})${ARGUMENTS}<<< ?${QUOTE}?`, WORD),
    following(
      raw`${WORD_START}(?:echo|printf)(?: -n| ['"]?%s['"]?)? ${QUOTE}?`,
      raw`${SHORT_WORD}(?=${QUOTE}? ?\|[^\n|]{0,200}?(?:${READS_SECRET}))`,
    ),
  ),
  rule(/securestring/, following(`ConvertTo-SecureString (?:-String )?${QUOTE}`, WORD, { flags: "i" })),
  rule(
    /-(?:(?:require)?pass(?:word|wd|phrase)?|token|secret|(?:api|access|secret|account|auth)?key)[ "\\]/,
    // Any word may be a password, but prose has its own: `the --password flag`.
    following(
      raw`(?<![\w-])--(?:[a-z]{1,20}-){0,3}(?:require)?pass(?:word|wd|phrase)?(?<!--(?:no|ask|with|use)-[\w-]{1,40}) ${QUOTE}?`,
      WORD,
      {
        when: (word) => couldBePassword(word.replace(/[,.]$/, "")) || looksRandom(word, 6),
      },
    ),
    following(
      raw`(?<![\w-])--(?:[a-z]{1,20}-){0,3}(?:token|secret|(?:api|access|secret|account|auth)-?key) ${QUOTE}?`,
      WORD,
      {
        when: (word) => isArgument(word) && /\d/.test(word) && word.length >= 6,
      },
    ),
  ),
  rule(
    /(?:set|config|env|setx|set -g?xg?)(?: --\w+)? \S*(?:pass|pwd|secret|token|key)/,
    // `aws configure set`, `npm config set`, a Dockerfile's `ENV` and the like put a space where others put `=`.
    following(
      raw`${WORD_START}(?:(?:config|configure|secrets?) set|git config(?: --\w{1,10})?|ENV|setenv|setx|set -g?xg?) ${QUOTE}?[\w./:@-]{0,100}?${SECRET_NAME}${QUOTE}? +${QUOTE}?`,
      WORD,
      { flags: "i", when: (word) => isArgument(word) && (couldBePassword(word) || looksRandom(word, 6)) },
    ),
  ),
]
