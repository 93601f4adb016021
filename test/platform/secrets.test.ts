import { createHash, generateKeyPairSync } from "node:crypto"
import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import * as fc from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { SECRET_CLUE } from "../../src/platform/redaction/text.ts"
import { random, redactSecrets } from "../support/secrets.ts"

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
  `SG.${random(22)}.${random(43)}`,
  `ntn_12345678901${random(35)}`,
  `lin_api_${random(40)}`,
  `shpat_${random(32)}`,
  `glsa_${random(32)}_0123abcd`,
  `hvs.${random(95)}`,
  `vcp_${random(24)}`,
  `dapi${"0a".repeat(16)}`,
  `dckr_pat_${random(27)}`,
  `figd_${random(40)}`,
  `ops_${btoa(JSON.stringify({ secretKey: random(120) }))}`,
  `https://hooks.slack.com/services/T0AB1CD2E/B3FG4HI5J/${random(24)}`,
  `123456789:AA${random(33)}`,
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
  "https://api.example.com/v1/maps?q=Oslo&key=%&lang=en",
  "db:\n  password:\n    %\n  port: 5432",
  '{"auth": "%"}',
  "//registry.example.com/:_auth=%",
  "    client-key-data: %",
  "  tls.key: %",
  "kind: Secret\ndata:\n  anything: %\ntype: Opaque",
  "Authorization: ApiKey %",
  "vault-cli --auth-token % read",
  "NONCE_SALT=%",
  "API_KEY_2=%",
  "GITHUB_TOKEN_WORK=%",
  '{"SecretString": "%"}',
  "Ocp-Apim-Subscription-Key: %",
  'const apiKey: string = "%"',
  'const key = process.env.API_KEY || "%"',
  'token = os.environ.get("API_TOKEN") or "%"',
  'const apiKey =\n  "%"',
  "apiKey: `%`",
  '#define WIFI_PASSWORD "%"',
  "storePassword '%'",
  'variable "db_password" {\n  type = string\n  default = "%"\n}',
  '[["DB_PASSWORD", "%"]]',
  'requests.get(url, auth=("ada", "%"))',
  'smtp.login("ada@example.com", "%")',
  '{"user": "ada", "pass": "%"}',
  '{ user: "ada", pwd: "%" }',
  "USER=ada PASS=% ./run",
  "user: ada\npass: %\nport: 1",
  "| DB_PASSWORD | % |",
  "API_TOKEN\t%",
]

/** Places where even a weak password is known for one. */
const passwordPlaces = [
  "redis-cli -a % ping",
  "redis-cli -h cache \\\n  -p 6379 -a '%' --no-auth-warning",
  "docker exec cache redis-cli --pass % info",
  "redis-cli AUTH %",
  "redis-server --requirepass % --port 1",
  "port 1\nrequirepass %\n",
  "REDISCLI_AUTH=% redis-cli",
  "mysqldump -uroot -p% shop",
  'mongosh -u root -p "%" shop',
  "podman login -u ada -p % quay.io",
  "az login --service-principal -u app -p % --tenant t",
  "sqlcmd -S db -U sa -P % -Q go",
  "mosquitto_pub -u ada -P % -t a",
  "ldapsearch -x -D cn=admin -w % -b dc=shop",
  "unzip -P % a.zip",
  "7z a -p% a.7z",
  "sshpass -p% ssh db",
  "keytool -list -storepass % -v",
  "openssl rsa -passin pass:% -in a.pem",
  "htpasswd -bc users ada %",
  "htpasswd -nbB ada %",
  "rabbitmqctl add_user ada %",
  "smbclient //nas/a -U ada\0%",
  "sqlplus scott/%@orcl",
  "curl -su 'ada:%' https://example.com",
  "curl --user=ada:% https://example.com",
  "http -a ada:% example.com",
  "wget --http-password % example.com",
  "echo % | docker login -u ada --password-stdin",
  "echo '%' | sudo -S make install",
  "gh secret set DEPLOY --body %",
  "aws configure set aws_secret_access_key %",
  "aws ssm put-parameter --name /shop/db/password --type SecureString --value %",
  "ENV DB_PASSWORD %",
  'ConvertTo-SecureString "%" -AsPlainText',
  "machine example.com login ada password %",
  "machine example.com\n  login ada\n  password %\n",
  "machine example.com\r\n\tpassword %\r\n\tlogin ada",
  "default login ada password %",
  "db.internal:5432:shop:app:%",
  "app:%@tcp(db:3306)/shop",
  "jdbc:oracle:thin:scott/%@db:1521:orcl",
  "smtp://ada@example.com:%@mail.example.com:587",
  '{"name":"DB_PASSWORD","value":"%"}',
  '{\n  "Name": "/shop/api_key",\n  "Type": "SecureString",\n  "Value": "%"\n}',
  '{"value": "%", "key": "client_secret"}',
  "env:\n  - name: DB_PASSWORD\n    value: %\n  - name: PORT\n    value: eighty80",
  "- value: '%'\n  name: API_TOKEN",
  '{ name = "DB_PASSWORD", value = "%" }',
  "ParameterKey=DbPassword,ParameterValue=% --region x",
  '<add key="SmtpPassword" value="%" />',
  "<name>db.password</name>\n<value>%</value>",
  "<db.password>%</db.password>",
  "define('DB_PASSWORD', '%');",
  'os.environ["DB_PASSWORD"] = "%"',
  'password                = "%"',
  "password: |\n  %\nport: 1",
  "alter role app with login password '%';",
  "CREATE USER a IDENTIFIED WITH caching_sha2_password BY '%'",
  'psk="%"',
  "PASSWORD_PROD=% run",
  "DB_PW=% run",
  "DBPASS=% run",
  'password_confirmation: "%"',
  "docker login -u ada -p% quay.io",
  "twine upload -u ada -p % dist/a.whl",
  "ngrok config add-authtoken %",
  "docker login -u ada --password-stdin <<< '%'",
  "sudo -S apt update <<< %",
  "net use Z: /user:ada % /persistent:no",
  "echo % | gh secret set DEPLOY",
]

const filled = (place: string, secret: string): string => place.replace("%", () => secret).replace("\0", "%")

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

  it.each(passwordPlaces)("removes only the password from %j, also where JSON has escaped it", (line) => {
    const place = `before\n${line}`
    for (const password of ["hunter", "Tr0ub4dor", "s3c+r3t!x", value]) {
      const [text, safe] = [filled(place, password), filled(place, "[redacted]")]
      expect(redactSecrets(text)).toBe(safe)
      expect(redactSecrets(safe)).toBe(safe)
      expect(redactSecrets(JSON.stringify(text))).toBe(JSON.stringify(safe))
      expect(redactSecrets(JSON.stringify(JSON.stringify(text)))).not.toContain(password)
    }
  })

  it.each(["p@ss", "pa/ss", "p@s/s@x", "/ss", "ss/", "@ss", "ss@", "a#b?c", "12/ab", "a:b@c.de/f"])(
    "removes all of a URL's password %s",
    (password) => {
      for (const url of ["postgres://app:%@db:5432/shop?user=a@b.c", "amqp://app:%@10.0.0.1,redis://cache/a@b"])
        expect(redactSecrets(filled(url, password))).toBe(filled(url, "[redacted]"))
    },
  )

  it("gives a query's filter a clue to every secret", () => {
    const texts = [...tokens, ...[...settings, ...passwordPlaces].map((place) => filled(place, value))]
    for (const text of texts)
      for (const cell of [text, JSON.stringify(text)]) expect(cell).toMatch(new RegExp(SECRET_CLUE, "i"))
  })

  it("has a clue for each of secretlint's rules: one that an upgrade adds needs its prefix in TOKEN_CLUE", () =>
    expect(rules).toHaveLength(25))

  it("sees through colours", () => {
    expect(redactSecrets(`\x1b[1m${tokens[0]}\x1b[0m`)).toBe("[redacted]")
    expect(redactSecrets("\x1b[31mPASS\x1b[0mWORD=\x1b[2mhunter")).toBe("PASSWORD=[redacted]")
    expect(redactSecrets("\x1b[31m1 failed\x1b[0m")).toBe("\x1b[31m1 failed\x1b[0m")
  })

  it.each([
    [`APP_KEY=base64:${random(20)}+/${random(21)}=`, "APP_KEY=[redacted]"],
    ["https://ada:p@s/s@example.com/@scope/pkg@1.2", "https://ada:[redacted]@example.com/@scope/pkg@1.2"],
    ["redis-cli -a 'correct horse' ping", "redis-cli -a '[redacted]' ping"],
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
    "if not password:\n    return\npassword:\n  type: string\ntoken:\n  sha256\n/list?key=created_at",
    'docker login --password-stdin <<< "$TOKEN"; net use Z: /user:ada /persistent:no',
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
    "https://registry.example.com:4873/@scope/pkg ssh://git@example.com:ada/shop@v2 file://C:/Users/a@b",
    "use redis-cli -a to log in; redis-cli ping && ls -a src; docker login && mkdir -p build; zip -r a.zip -p",
    "psql --no-password shop1db; curl -u $USER:$TOKEN x; the default password policy; login with password reset",
    "env:\n- name: DB_PASSWORD\n  valueFrom: a1b2c3d4\n- name: HOST\n  value: db1.internal\n- name: API_TOKEN\n  value: $TOKEN",
    '<input name="password" value={password} /> { name: "token", value: form.token }',
    "see code:auth-token:src/v2.ts and claim:infra:config:api:DB_PASSWORD:USES:service:api2",
    'ask("Password:", "again"); {summary: "set password=", name: "x"}',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's own syntax
    ': "${APP_PASSWORD:?Set it}"; --pass: #34d399;',
    "first-pass: review\nSecond-pass: cleanup. single_pass: greedy",
    "Reset password: 2FA-enabled users cannot. Fix token: base64url decoding. Rotate secret: stripe-webhook-v2",
    "Password: argon2id\nSecret: SEC-1234 follow-up\nExpired token: src/auth/oauth2.ts:142\nAPI key: sha256-hashed",
    '--- PASS: TestParse2 (0.00s)\nPASS=12 FAIL=0\n{"pwd": "/srv/app2", "pass": "second"}\npass: 12 of 15',
    '["password", "address1", "city"]; ("password", "required"); the token "utf8mb4" is unknown',
    "TOKEN_ADDRESS=0x6B175474E89094C44Da98b954EedeAC495271d0F SECRET_NAME=prod-database-credentials-2026",
    "| API_TOKEN | required | PASSWORD_MIN_LENGTH=12 | bypass=route66",
    "API_KEY=test JWT_SECRET=dummy-secret REQUIRE_TOKEN=0 SHOW_PASSWORD=yes npm test",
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
    "://a:@",
    "://",
    "redis-cli ",
    "redis-cli -a '",
    "name=token ",
    "value=",
    'value="',
    "machine a login a password",
    "kind: Secret data:\n a: b\n",
    "a:5432:",
    "a:@tcp",
    "--a-key",
    "echo sudo -S",
    'token" {',
    "token || '",
    "token_a=TOKEN_",
    "token_",
    "pass: 'a",
    "secret: a/a/",
    "\\",
  ])("gets through a megabyte of %j", (unit) => {
    expect(redactSecrets(`${unit.repeat(1e6 / unit.length)}\n${tokens[0]}`)).not.toContain(tokens[0])
  })
})
