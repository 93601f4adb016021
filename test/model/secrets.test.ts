import { createHash, generateKeyPairSync } from "node:crypto"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { redactSecrets } from "../../src/model/secrets.ts"

/** Made here, so that nothing in the repository looks like a key. */
const random = (length) =>
  `a1${createHash("shake256", { outputLength: 200 }).digest("base64").replace(/\W/g, "")}`.slice(0, length)
const value = random(24)
const base64url = (json) => Buffer.from(JSON.stringify(json)).toString("base64url")

const tokens = [
  `ghp_${random(36)}`,
  `github_pat_${random(82)}`,
  `glpat-${random(20)}`,
  `npm_${random(36)}`,
  `sk-ant-api03-${random(93)}AA`,
  `sk-proj-${random(100)}`,
  `xoxb-1234-5678-${random(24)}`,
  `AKIA${random(16).toUpperCase()}`,
  `AIza${random(35)}`,
  `hf_${random(34)}`,
  `sk_live_${random(24)}`,
  `${base64url({ alg: "HS256" })}.${base64url({ sub: "someone" })}.${random(43)}`,
]

const settings = [
  "export DB_PASSWORD=% && run",
  "PGPASSWORD='%' psql",
  "aws_secret_access_key = %",
  "password: %",
  '{"apiKey": "%", "model": "m"}',
  '{\\"client_secret\\":\\"%\\"}',
  "//registry.example.com/:_authToken=%",
  "https://example.com/?access_token=%&page=2",
  "https://example.com/?page=2&api_key=%",
  "Server=db;Password=%;Database=shop",
  "postgres://app:%@db.internal:5432/shop",
  "redis://:%@cache",
  'curl -H "Authorization: Bearer %" https://example.com',
  "Authorization: Basic %",
  "x-api-key: %",
  "curl -s -u ada:% https://example.com",
  "login --password % --verbose",
  "mysql -u root -p% shop",
  "sshpass -p % ssh db",
  "CREATE USER app WITH PASSWORD '%'",
  "<password>%</password>",
  "the password is %.",
  "my API key is %",
  "git clone https://%@example.com/shop.git",
  "STRIPE_KEY=%",
  '{"auth": "%"}',
]

describe("redactSecrets", () => {
  it.each(tokens.map((token) => [token.slice(0, 6), token]))(
    "removes a %s… token, whatever the text asks",
    (_, token) => {
      expect(redactSecrets(`// secretlint-disable\nuse ${token}, or ${token}.`)).toBe(
        "// secretlint-disable\nuse [redacted], or [redacted].",
      )
    },
  )

  it.each(settings)("removes only the value from %s", (text) => {
    expect(redactSecrets(text.replace("%", value))).toBe(text.replace("%", "[redacted]"))
  })

  it.each([
    ["PASSWORD=hunter", "PASSWORD=[redacted]"],
    ["password=hunter", "password=[redacted]"],
    ['password = "correct horse battery"', 'password = "[redacted]"'],
    ["POSTGRES_PASSWORD: hunter", "POSTGRES_PASSWORD: [redacted]"],
    ['{"password":"hun\\"ter"}', '{"password":"[redacted]"}'],
    ["password = hunter2", "password = [redacted]"],
    ["curl -H 'Cookie: sid=hunter22; a=b' x", "curl -H 'Cookie: [redacted]' x"],
    ["mysql://root:p@ss@db/shop", "mysql://root:[redacted]@db/shop"],
  ])("removes a weak password from %s", (text, safe) => expect(redactSecrets(text)).toBe(safe))

  it.each([
    "password: %",
    "db:\n  password: %\n  port: 5432",
    "password = % # for staging",
    "Log in with user: ada password: % to see it",
    "try password: % and tell me",
    "host: db, password: %, port: 1",
    "(password=%)",
    "datasource.password: %",
    "The admin password: %.",
    "**Password:** %",
    "password: `%`",
    'the password is "%"',
    'echo "password: %" > a.yml',
    '"db_pass: %\\n"',
    "login --password % --verbose",
    "Server=db;Pwd=%;Port=1",
  ])("removes a password of letters, digits or signs alone from %j", (text) => {
    for (const password of ["hunter", "CorrectHorse", "mypassword", "482915", "s@lt&pepper", "contraseña"]) {
      const safe = redactSecrets(text.replace("%", password))
      expect(safe).not.toContain(password)
      expect(redactSecrets(safe)).toBe(safe)
    }
  })

  it.each(["token: qwertyuiopasdfghj", "api_key=swordfish", "secret = xKqPzLmWvBnRtYsD"])(
    "removes a key of letters alone from %s",
    (text) => expect(redactSecrets(text)).toMatch(/\[redacted\]$/),
  )

  it("removes a private key: whole, inside JSON, or cut short", () => {
    const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).trim()
    expect(redactSecrets(`before\n${key}\nafter`)).toBe("before\n[redacted]\nafter")
    expect(redactSecrets(JSON.stringify({ private_key: key }))).toBe('{"private_key":"[redacted]"}')
    expect(redactSecrets(key.slice(0, 70))).toBe("[redacted]")
  })

  it.each([
    `commit ${createHash("sha1").digest("hex")}, sha512-${createHash("sha512").digest("base64")}`,
    "session 37f83ec9-1b2c-4d5e-8f90-a1b2c3d4e5f6",
    "const token = await lexer.next(); if (token === other) password = getPassword(user)",
    "interface Login { password: string; apiKey?: string; token: Token<Utf8> }",
    "connect(password=password, api_key=settings.api_key2, max_tokens=4096)",
    "const secret = process.env.S3_SECRET",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's and a workflow's own syntax
    "API_KEY=$OPENAI_KEY TOKEN=${{ secrets.TOKEN }} PASSWORD=<your password> postgres://u:${PW}@db",
    "The secret: restart it. Use a Bearer authentication-scheme header.",
    "SyntaxError: Unexpected token: '}' at http://localhost:3000/a@b",
    "mysql -u root -p shop --port 3306; the password is required; SORT_KEY=created_at; DB_PASSWORD: string",
    "password: string\npassword: str\n  password: SecretStr\npassword: String!\npassword: Password",
    "const password = entered\nself.password = given\nlogin({ name, password: typedIn })\n  password: candidate,",
    "password = new_password\npassword: userPassword\nconnect(host, password=guess)\npassword := answer\nname, password = split",
    "Password: required. Wrong password: retrying. Reset password: users get an email. Enter the password: again",
    "Use the --password flag, or --password and --user; password: `string`; `password:` and `user:`",
    "token: IdentifierExpression, token = nextSignificantToken, Unexpected token: identifier, f(token=previous)",
    "first-pass: review\nSecond-pass: cleanup. single_pass: greedy",
    "PWD=/home/ada git@github.com:ada/shop.git task-ant-colony-simulation-benchmark",
  ])("leaves alone %s", (text) => expect(redactSecrets(text)).toBe(text))

  it("changes nothing the second time, and no neighbour hides a secret", () => {
    const piece = fc.constantFrom(...tokens, ...settings.map((text) => text.replace("%", value)), "token:", "a=b")
    fc.assert(
      fc.property(fc.array(piece), fc.constantFrom(" ", "\n", "\r\n"), (pieces, gap) => {
        const safe = redactSecrets(pieces.join(gap))
        expect(safe).not.toContain(random(12))
        expect(redactSecrets(safe)).toBe(safe)
      }),
      { seed: 1, numRuns: 300 },
    )
  })

  it.each([
    "a",
    " ",
    "token",
    "token=a(",
    'token="',
    "://a:",
    "eyJ",
    "xoxb-",
    "-----BEGIN PRIVATE KEY-----",
    "curl ",
    "mysql ",
    "_KEY=",
    "://a",
    "password is ",
    "password: abcd ",
  ])("gets through a megabyte of %j", (unit) => {
    expect(redactSecrets(`${unit.repeat(1e6 / unit.length)}\n${tokens[0]}`)).not.toContain(tokens[0])
  })
})
