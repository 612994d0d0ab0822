//! Secrets among the arguments of a shell command, known by their place.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;

use super::Secret;
use super::name::Holds;
use super::value::{self, Form};

/// A value, bare or in quotes. One that starts with `$` names a variable, and gives nothing away.
const VALUE: &str = r#"("[^"$\n][^"\n]*"?|'[^'\n]+'?|[^\s"'`$=][^\s"'`]*)"#;

const NAME: &str = "(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|(?:api|access|secret|private|auth|signing|encryption)[_-]?key|_key)";

/// Programs that take a password in a place of their own: the words that announce each, and a pattern with one group.
pub const PROGRAMS: [(&str, &str); 7] = [
    ("identified", r"(?i)\bidentified (?:with \w+ )?by\s+('[^'\n]+')"),
    ("pass:", r"\s-pass\w*\s+pass:VALUE"),
    (
        "echo printf",
        r"\b(?:echo|printf)\s+(?:-n\s+)?VALUE\s*\|[^\n|;&]*(?:--password-stdin|--with-token|\bsecret\b|sudo -S)",
    ),
    ("secret", r"\bsecret set\b[^\n|;&]*?\s(?:--body|-b)[\s=]+VALUE"),
    ("mysql mariadb", r"\b(?:mysql\w*|mariadb)\b[^\n|;&]*?\s-pVALUE"),
    ("sshpass login redis-cli", r"\b(?:(?:sshpass|docker login)\b[^\n|;&]*?\s-p|redis-cli\b[^\n|;&]*?\s-a)\s*VALUE"),
    ("curl", r#"\bcurl\b(?:[^\n|;]|\\\n)*?\s(?:-u|--user)[\s=]*["']?[^\s:"']+:([^\s"'`$][^\s"'`]{3,})"#),
];

/// Shapes that would take ordinary words out of a sentence, and so apply only to what is known to be a command.
static ARGUMENTS: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    [
        r"://[^\s:/@]*:([^\s/$][^\s/]*)@",
        r"(?i)\b(?:bearer|authorization:\s*(?:basic|token))\s+([\w.~+/=-]{8,})",
        r#"(?i)NAME["']?\s*(?:=|:\s|:["'])\s*VALUE"#,
        r"(?i)(?:\s--[\w-]*?|\bset\s+\S*)NAME\s+VALUE",
        r"(?i)\bpassword\s+('[^'\n]+')",
        r#"(?i)\bcookie:\s*([^\s"'][^\n"']*)"#,
        r"\bpass:VALUE",
        r#"\s(?:-u|--user)\s*["']?[^\s:"']+:([^\s"'$][^\s"']{3,})"#,
    ]
    .map(compile)
});

/// ASCII classes compile in a tenth of the time, and the first hook waits for this.
fn compile(pattern: &str) -> Regex {
    let pattern = format!("(?-u){}", pattern.replace("VALUE", VALUE).replace("NAME", NAME));
    Regex::new(&pattern).expect("the built-in patterns are valid")
}

fn program(place: usize) -> &'static Regex {
    static COMPILED: [OnceLock<Regex>; PROGRAMS.len()] = [const { OnceLock::new() }; PROGRAMS.len()];
    COMPILED[place].get_or_init(|| compile(PROGRAMS[place].1))
}

fn matches(text: &str, pattern: &Regex) -> impl Iterator<Item = Secret> {
    pattern.captures_iter(text.as_bytes()).filter_map(|found| {
        let span = found.get(1)?.range();
        let value = text.get(span.clone())?.trim_matches(['"', '\'']);
        (value != super::MARK).then_some(Secret { span, kind: "password" })
    })
}

/// The passwords given to one of the [`PROGRAMS`] in a text that quotes a command.
pub fn quoted(text: &str, place: usize) -> impl Iterator<Item = Secret> {
    matches(text, program(place)).filter(|secret| {
        value::is_secret(text[secret.span.clone()].trim_matches(['"', '\'']), Holds::Password, Form::Literal)
    })
}

/// Whatever stands in the place of a secret in `command`, however it looks.
pub fn arguments(command: &str) -> impl Iterator<Item = Secret> {
    (0..PROGRAMS.len()).map(program).chain(&*ARGUMENTS).flat_map(|pattern| matches(command, pattern))
}
