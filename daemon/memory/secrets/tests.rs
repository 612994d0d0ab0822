//! In a case, `«…»` goes round each secret. `TAIL` and `¦` keep a scanner from taking this file for a leak.

use super::*;

const TAIL: &str = concat!("Zq81xT4m", "Vb27LpWc", "93RkYd56");

fn spell(case: &str) -> String {
    case.replace("LINE", "TAILTAIL+/TAIL").replace("TAIL", TAIL).replace('¦', "")
}

/// Exactly the marked parts go, and a second pass finds nothing.
#[track_caller]
fn check(redact: impl Fn(&str) -> Option<String>, cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases.iter().map(|case| spell(case)) {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(place, part)| if place % 2 == 1 { MARK } else { part }).collect();
        let found = redact(&case.replace(['«', '»'], ""));
        if found != case.contains('«').then(|| expected.clone()) || redact(&expected).is_some() {
            wrong.push(format!("{case:?} gives {found:?}, then {:?}", redact(&expected)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn text(text: &str) -> Option<String> {
    Redactor::default().text(text).map(|redacted| redacted.text)
}

#[test]
fn keys_go_wherever_they_stand() {
    check(
        text,
        &[
            "Rotated «gh¦p_TAIL». Then «github_¦pat_11AB_TAIL», «gl¦pat-TAIL» and «xo¦xb-1234-TAIL».",
            "«sk-¦ant-api03-TAIL-x_y» «sk-¦TAIL» «sk_¦live_TAIL» «np¦m_TAIL» «h¦f_TAIL» «S¦G.TAIL.TAIL»",
            "«AK¦IAQ7RT2MXW4ZLP9BNC» «AI¦zaSyTAIL-abcdefgh» «gh¦p_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa»",
            "用«sk-¦TAIL»调用",
            r"one\n«gh¦p_TAIL» two%20«gh¦p_TAIL»",
            "Sent «ey¦JhbGciOiJI.eyJzdWIiOiIx.TAIL». Cut: «ey¦JhbGciOiJI.eyJzdWIi»",
            "https://hooks.sla¦ck.com/services/«T01/B02/TAIL»",
        ],
    );
}

#[test]
fn private_keys_go_whole_or_cut_off() {
    let cases = [
        "Key:\n«BEGIN\nLINE\nAb==\nEND»\nRotate it.",
        "«BEGIN\nLINE\nLINE\nAb3»\n\nThe rest was cut.",
        "«BEGIN\nLINE\nAb3»…[truncated]",
        "«BEGIN\nMIIEow»",
        "«BEGIN LINE LINE» is in the log",
        "+  «BEGIN\n+  LINE\n+  LINE»",
        "«BEGIN\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D4E5F60718293A4B5C6D7E8F9\n\nLINE\nLINE»",
        r#"{"pem": "«BEGIN\nLINE\nAb==\nEND»\n"}"#,
        r#"{"pem": "«BEGIN\nLINE\nAb3»"#,
        "The log ends with «LINE\nLINE\nAb==\nEND»",
        "A file that starts with BEGIN is PKCS#1, and ends with END.",
        "BEGIN\n...\nEND",
        "-----BEGIN PUBLIC KEY-----\nLINE\n-----END PUBLIC KEY-----",
    ];
    let armor = |case: &str, word: &str| case.replace(word, &format!("-----{word} RSA PRIV¦ATE KEY-----"));
    let cases =
        cases.map(|case| if case.contains("PUBLIC") { case.into() } else { armor(&armor(case, "BEGIN"), "END") });
    check(text, &cases.each_ref().map(String::as_str));
}

#[test]
fn credentials_go_from_urls_and_headers() {
    check(
        text,
        &[
            "postgres:/¦/app:«swordfish»@db:5432/shop and redis:/¦/:«p@ss/w0rd»@cache",
            "https:/¦/«TAIL»@example.com/app.git, amqp:/¦/me@corp.com:«hunter2»@mq",
            "https://example.com/?access_token=«TAIL»&page=2",
            "Authorization: Bearer «TAIL.a-b»",
            "It sends bearer «abc123def456», or Basic «YWRtaW46¦aHVudGVyMg==».",
            "Cookie: «theme=dark; session=TAIL»\nHost: a",
            "Run `mysql -u root -p«hunter2»` or `curl -u admin:«swordfish» localhost`",
        ],
    );
}

#[test]
fn assigned_secrets_go() {
    check(
        text,
        &[
            "export DB_PASSWORD=«swordfish» STRIPE_KEY=«TAIL» SECRET_KEY_BASE=«0a1b2c3d»",
            "Set password=«swordfish» and SLACK_TOKEN=«abcdefghij» there",
            "password: \"«my dog 123»\", pwd = '«pässwörd»'",
            "PGPASSWORD='«two TAIL»' psql",
            "DB_PASS=«a;b&c'd#1!» ./run",
            r#"{"clientSecret": "«a\"b1cdef»", "user": "me"}"#,
            r#"{\"password\":\"«swordfish»\"}"#,
            "db:\n  password: «swordfish»\n  api-key: «abc123def»\n  port: 5432",
            "secret: |\n  «TAIL\n  more»\nport: 1",
            "- name: DB_PASSWORD\n  value: \"«swordfish»\"",
            "password = \"«correct horse battery staple»\"",
            "passphrase: «correct horse battery staple»",
            "password = \"«unclosed TAIL»",
            "const API_TOKEN: &str = \"«abcdefgh»\"; token := \"«abc123xyz»\"",
            "os.environ['API_KEY'] = '«abcdefgh»'; getenv(\"API_KEY\", \"«TAIL»\"); db.setPassword(\"«swordfish»\")",
            "Server=db;Password=«swordfish»;User Id=me",
            "<password>«swordfish»</password>",
            "api_key = \"«3f2b8c1e-9d4a-4c6b-8e2f-1a7d5c9b0e43»\"",
            "aws_secret_access_key = «/TAIL+TAIL»",
            "The password is «hunter2». The API key is `«abc123def»`. **Password:** «P@ssword»",
            "deploy --password «hunter2» --token=«abc123xyz»",
            "数据库密码是«hunter2»，密钥：«abc123def»。口令改为“«swordfish»”，密码为 «883921»",
        ],
    );
}

#[test]
fn talk_about_secrets_stays() {
    check(
        text,
        &[
            "Dropped users.auth_token; token: revoking needs a write",
            "password = os.environ[\"X\"]\nsecret = settings.oauth2.secret\ntoken = sha256(seed)",
            "api_key: str\npassword: String,\npassword: Option<Vec<u8>>\ntoken: u64\npassword: required",
            "TOKEN=${TOKEN} PASSWORD=$DB_PASSWORD SECRET=$(cat f) api_key: {{ vault.key }} token=${{ secrets.T }}",
            "API_KEY=your-api-key-here PASSWORD=<password> SECRET=changeme TOKEN=xxxxxxxx PASSWORD=******** API_KEY=sk-...",
            "gh¦p_xxxxxxxxxxxxxxxxxxxxxxxx sk-¦ant-your-key-goes-right-here",
            "connect(password=password, token=access_token2) if password == other1",
            "max_tokens=100000 token_count: 12345678 PASSWORD_FILE=/run/secrets/db PWD=/home/me2",
            "Fixed the token in 9fceb02d0ae598e95dc970b74767f19372d61af8",
            "idempotency_key: 3f2b8c1e-9d4a-4c6b-8e2f-1a7d5c9b0e43, public_key = \"TAIL\"",
            "The password is hashed. Password: argon2id. The secret is AES-256. The token is RS256-signed.",
            "input(\"Password: \") or {\"password\": \"Enter your password\", \"api_key\": \"OPENAI_API_KEY\"}",
            "Bearer authentication, basic functionality, Authorization: Bearer <token>, bearer YOUR_ACCESS_TOKEN",
            "ssh://git@example.com:22/a https://host:8080/@me postgres://user:password@host redis://:${PASS}@host",
            "npm_config_registry_url hf_hub_download_timeout task-runner-with-a-long-name sk-learn-compatible-estimators",
            "token = \"identifier\"; secret: my-tls-cert; private_key = \"certs/server.pem\"",
            "fn_token: Token![fn], private_key: Ed25519PrivateKey, next_token: TAIL, arn:aws:sm:1:secret:db-a1b2c3",
            r#"{"progressToken":1,"progress":2}"#,
            "密码是必填项，密码为 bcrypt 哈希，密钥：AES-256，令牌是 JWT",
        ],
    );
}

#[test]
fn a_name_shows_its_value_to_be_a_secret() {
    for (name, case) in [
        ("db.password", "«swordfish»"),
        ("apiKey", "«abcdefgh»"),
        ("数据库密码", "«hunter2»"),
        ("Authorization", "«Token abc123xyz»"),
        ("Cookie", "«id=TAIL»"),
        ("note", "use «gh¦p_TAIL» for now"),
        ("password", "hashed with argon2"),
        ("password", "bcrypt"),
        ("password", "bcrypt cost 12"),
        ("auth_token", "15 minutes"),
        ("api_key", "${API_KEY}"),
        ("token_ttl", "3600s"),
        ("commit", "9fceb02d0ae598e95dc970b74767f19372d61af8"),
    ] {
        check(|value| Redactor::default().named(name, value).map(|redacted| redacted.text), &[case]);
    }
}

#[test]
fn commands_lose_whatever_stands_in_the_place_of_a_secret() {
    check(
        |command| Some(Redactor::default().command(command)).filter(|clean| clean != command),
        &[
            "git push https:/¦/me:«password»@example.com/app",
            "curl -H \"X-Api-Key: «word»\" -H \"Cookie: «a=b»\" -u admin:«word» localhost",
            "export STRIPE_KEY=«word»",
            "deploy --api-key «word» --yes",
            "aws configure set aws_secret_access_key «word»",
            "psql -c \"ALTER USER me PASSWORD «'a b'»\"",
            "mysqldump -u root -p«x» shop",
            "docker login -u me -p «word»",
            "echo «word» | docker login --password-stdin",
            "gh secret set NAME --body «word»",
            "openssl enc -pass pass:«word»",
            "cargo test auth_token -- --nocapture",
            "mkdir -p src/tokens && pytest -k 'token and not password'",
            "TOKEN=$GITHUB_TOKEN max_tokens=100 ./run",
            "psql -c 'ALTER TABLE users ADD COLUMN auth_token TEXT'",
            "if token == other; then",
        ],
    );
}

#[test]
fn the_users_patterns_apply_but_never_to_a_mark() {
    let redactor = Redactor::new(&["corp-[0-9]+", "x*$", "[A-Z]{6}"].map(String::from)).unwrap();
    check(|text| redactor.text(text).map(|redacted| redacted.text), &["Ask «corp-4711» or «ABCDEF».", "corp-wide"]);
    assert_eq!(Redactor::new(&["(".into()]).unwrap_err(), "\"(\" is not a regular expression: unclosed group");
}

#[test]
fn each_kind_is_named_once() {
    let redacted = Redactor::default().text(&spell("TOKEN=gh¦p_TAIL gh¦o_TAIL password: hunter2")).unwrap();
    assert_eq!(redacted.kinds, ["GitHub token", "password"]);
}

#[test]
fn any_jumble_is_clean_after_one_redaction() {
    let pieces = spell(
        "password~token~API_KEY~密码~是~=~: ~ ~\n~\"~'~\\~é~…~://~@~:~TAIL~gh¦p_~eyJ~.~Bearer ~cookie:~[REDACTED]~[~\
         -----BEGIN PRIV¦ATE KEY-----~-----END PRIV¦ATE KEY-----~mysql -p~|~<~>~x1~corp-1",
    );
    let pieces: Vec<&str> = pieces.split('~').collect();
    let redactor = Redactor::new(&[r"corp-\S+".into()]).unwrap();
    let mut state = 1usize;
    for _ in 0..5000 {
        let mut piece = || {
            state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
            pieces[(state >> 16) % pieces.len()]
        };
        let jumble: String = (0..12).map(|_| piece()).collect();
        let clean = redactor.text(&jumble).map_or(jumble.clone(), |redacted| redacted.text);
        assert_eq!(redactor.text(&clean), None, "{jumble:?}");
        let command = redactor.command(&jumble);
        assert_eq!(redactor.command(&command), command, "{jumble:?}");
    }
}
