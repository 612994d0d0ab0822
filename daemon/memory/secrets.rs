//! Takes secrets out of text. It knows their usual shapes, and so cannot catch them all.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

const MARK: &str = "[REDACTED]";

/// A value, bare or in quotes. One that starts with `$` names a variable, and gives nothing away.
const VALUE: &str = r#"("[^"$\n][^"\n]*"?|'[^'\n]+'?|[^\s"'$=][^\s"']*)"#;

/// What a secret's name ends in. `token_count` and `passwords_table` hold none.
const NAME: &str = "(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|(?:api|access|secret|private|auth|signing|encryption)[_-]?key|_key)";

/// The secret is the pattern's one group, or else the whole match.
static SHAPES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)".into(),
        [
            r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|xai-|gsk_|whsec_|dop_v1_|shpat_|sk-|[rs]k_(?:live|test)_)[\w-]{16,}",
            r"\bxox[abeprs]-[\w-]{10,}",
            r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
            r"\bAIza[\w-]{30,}",
            r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
            r"\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*",
        ]
        .join("|"),
        r"://[^\s:/@]*:([^\s/$][^\s/]*)@".into(),
        r"(?i)\b(?:bearer|authorization:\s*(?:basic|token))\s+([\w.~+/=-]{8,})".into(),
        format!(r#"(?i){NAME}["']?\s*(?:=|:\s|:["'])\s*{VALUE}"#),
        format!(r"(?i)\s--[\w-]*?{NAME}\s+{VALUE}"),
        format!(r"(?i)\bset\s+\S*{NAME}\s+{VALUE}"),
        r"(?i)\b(?:password|identified by)\s+('[^'\n]+')".into(),
        r#"(?i)\bcookie:\s*([^\n"']+)"#.into(),
        format!(r"\bpass:{VALUE}"),
        format!(r"\b(?:echo|printf)\s+(?:-n\s+)?{VALUE}\s*\|[^\n|;&]*(?:--password-stdin|--with-token|\bsecret\b|sudo -S)"),
        format!(r"\bsecret set\b[^\n|;&]*?\s(?:--body|-b)[\s=]+{VALUE}"),
        format!(r"\b(?:mysql\w*|mariadb)\b[^\n|;&]*?\s-p{VALUE}"),
        format!(r"\b(?:sshpass|docker login|redis-cli)\b[^\n|;&]*?\s-[pa]\s*{VALUE}"),
        r#"\s(?:-u|--user)\s*["']?[^\s:"']+:([^\s"'$][^\s"']{3,})"#.into(),
    ];
    // ASCII classes compile in a tenth of the time, and the first hook waits for this.
    let ascii = |pattern: &String| {
        pattern.replace(r"\w", "0-9A-Za-z_").replace(r"mysql0-9A-Za-z_*", "mysql[a-z]*").replace(r"\b", r"(?-u:\b)")
    };
    patterns.iter().map(|pattern| Regex::new(&ascii(pattern)).expect("the built-in patterns are valid")).collect()
});

/// `text` without its secrets, or whatever matches one of the user's `patterns`.
pub fn redact(text: &str, patterns: &[String]) -> String {
    let own = patterns.iter().filter_map(|pattern| RegexBuilder::new(pattern).build().ok());
    let text = own.fold(text.to_owned(), |text, pattern| {
        pattern.replace_all(&text, |found: &Captures| if found[0].is_empty() { "" } else { MARK }).into_owned()
    });
    SHAPES.iter().fold(text, |text, shape| {
        let hide = |found: &Captures| {
            let (whole, secret) = (found.get_match(), found.get(1).unwrap_or(found.get_match()));
            format!("{}{MARK}{}", &text[whole.start()..secret.start()], &text[secret.end()..whole.end()])
        };
        shape.replace_all(&text, hide).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go() {
        let tail = "Zq81xT4mVb27LpWc93RkYd56";
        for shape in [
            "git push https://me:TAIL@example.com/app",
            "curl -H 'Authorization: Bearer TAIL' localhost",
            "curl -H \"X-Api-Key: TAIL\" localhost",
            "curl -u admin:TAIL localhost",
            "curl 'localhost/?access_token=TAIL'",
            "export STRIPE_KEY=TAIL",
            "PGPASSWORD='two TAIL' psql",
            "echo '{\"client_secret\":\"TAIL\"}'",
            "deploy --api-key TAIL --yes",
            "aws configure set aws_secret_access_key TAIL",
            "psql -c \"ALTER USER me PASSWORD 'TAIL'\"",
            "mysqldump -u root -pTAIL shop",
            "docker login -u me -p TAIL",
            "echo ghp_TAIL sk-ant-TAIL sk_live_TAIL xoxb-TAIL",
            "echo eyJhbGciOiJI.eyJzdWIiOiIx.TAIL",
            "echo '-----BEGIN RSA PRIVATE KEY-----\nTAIL",
            "echo TAIL | docker login --password-stdin",
            "gh secret set NAME --body TAIL",
            "curl -H \"Cookie: session=TAIL\" localhost",
            "openssl enc -pass pass:TAIL",
            "echo internal-TAIL",
        ] {
            let redacted = redact(&shape.replace("TAIL", tail), &["internal-\\w+".into(), "x*$".into()]);
            assert!(!redacted.contains(tail) && redacted.contains(MARK), "{redacted}");
        }
    }

    #[test]
    fn the_rest_stays() {
        for text in [
            "cargo test auth_token -- --nocapture",
            "mkdir -p src/tokens && pytest -k 'token and not password'",
            "TOKEN=$GITHUB_TOKEN max_tokens=100 ./run",
            "git clone ssh://git@example.com:22/app",
            "psql -c 'ALTER TABLE users ADD COLUMN auth_token TEXT'",
            "npm install task-runner-with-a-long-name",
            "if token == other; then",
        ] {
            assert_eq!(redact(text, &[]), text);
        }
    }
}
