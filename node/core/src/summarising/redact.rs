//! Taking secrets out of text, by their shape and by the names that they are given.
//!
//! It takes one pass and linear time, and redacting twice changes nothing more.

use std::ops::Range;

const MARK: &str = "[redacted]";

/// How services begin their keys, and the least that follows.
#[rustfmt::skip]
const PREFIXES: [(&str, usize); 42] = [
    ("sk-", 16), ("sk_live_", 10), ("sk_test_", 10), ("rk_live_", 10), ("rk_test_", 10), ("whsec_", 16),
    ("ghp_", 20), ("gho_", 20), ("ghu_", 20), ("ghs_", 20), ("ghr_", 20), ("github_pat_", 20),
    ("glpat-", 16), ("glrt-", 16), ("gldt-", 16), ("glsa_", 20),
    ("xoxb-", 10), ("xoxp-", 10), ("xoxa-", 10), ("xoxs-", 10), ("xapp-", 10),
    ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("ya29.", 20), ("GOCSPX-", 20),
    ("npm_", 30), ("pypi-", 30), ("hf_", 30), ("gsk_", 30), ("xai-", 30), ("pplx-", 30), ("r8_", 30),
    ("dop_v1_", 30), ("dckr_pat_", 20), ("shpat_", 30), ("lin_api_", 30), ("tskey-", 20), ("hvs.", 20),
    ("SG.", 40), ("AGE-SECRET-KEY-", 30), ("eyJ", 40),
];
const SHORTEST_KEY: usize = 15;
/// How the name of a secret ends, in lower case and without separators.
#[rustfmt::skip]
const NAMES: [&str; 16] = [
    "password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "apikey",
    "accesskey", "secretkey", "privatekey", "accountkey", "keybase", "authorization", "cookie",
    "pgpass",
];
/// These say as much only when they are written just so.
const EXACT_NAMES: [&str; 7] = ["_KEY", "_PASS", "_PWD", "_PAT", "_AUTH", "_auth", "-Signature"];
/// In an `Authorization` header they count in any case.
const SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "token "];
/// Below an address that begins so, the path is the secret.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
/// Values that hold no secret, whatever their name.
const BLANKS: [&str; 8] = ["true", "false", "null", "none", "nil", "undefined", "string", "str"];
/// By how much of its start a value is judged.
const REACH: usize = 256;

/// The text with `[redacted]` in place of each key, token, private key and password.
pub fn redact(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let (mut copied, mut at) = (0, 0);
    while let Some(skipped) = text.as_bytes()[at..].iter().position(|&byte| is_word(byte)) {
        at += skipped;
        // In quoted JSON, a line begins after the letter of its `\n`.
        at += usize::from(text[..at].ends_with('\\') && text[at..].starts_with(['n', 'r', 't']));
        let rest = &text[at..];
        let word = &rest[..run(rest, is_word)];
        match secret_at(rest, word) {
            Some(secret) => {
                clean.extend([&text[copied..at + secret.start], MARK]);
                copied = at + secret.end;
                at = copied;
            }
            None => at += word.len(),
        }
    }
    clean + &text[copied..]
}

/// Redacts a line that may have been cut short, in the middle of a secret that can then not be told.
pub(super) fn redact_headline(line: &str) -> String {
    let Some(cut) = line.strip_suffix('…') else { return redact(line) };
    redact(cut.trim_end_matches(|c: char| c.is_ascii_graphic()).trim_end()) + "…"
}

/// Where the secret is that begins with, or is announced by, the word at the start of `text`.
fn secret_at(text: &str, word: &str) -> Option<Range<usize>> {
    let after = &text[word.len()..];
    let found = match after.as_bytes().first() {
        Some(b':') if after.starts_with("://") => credentials(&after[3..]).map(|it| shift(it, 3)),
        Some(b' ') if word.ends_with("-----BEGIN") => private_key(after),
        Some(b' ') if word == "Bearer" => bare(&after[1..], is_random).map(|it| shift(it, 1)),
        Some(b' ' | b'=') if matches!(word, "-u" | "--user") => {
            login(&after[1..]).map(|it| shift(it, 1))
        }
        Some(b' ' | b'=' | b':' | b'"' | b'\'' | b'\\' | b'`' | b'*') => assigned(word, after),
        _ => None,
    };
    key(text, word).or(found.map(|it| shift(it, word.len())))
}

fn key(text: &str, word: &str) -> Option<Range<usize>> {
    if let Some(hook) = WEBHOOKS.iter().find(|hook| text.starts_with(**hook)) {
        return bare(&text[hook.len()..], |_| true).map(|it| shift(it, hook.len()));
    }
    let start = run(word, |byte| matches!(byte, b'_' | b'-' | b'.'));
    let key = word[start..].trim_end_matches('.');
    let first = key.bytes().next().filter(|_| key.len() >= SHORTEST_KEY)?;
    let (prefix, least) =
        PREFIXES.iter().find(|(it, _)| it.as_bytes()[0] == first && key.starts_with(it))?;
    let body = key.get(prefix.len()..).filter(|body| body.len() >= *least)?;
    let is_prose = !body.contains(|c: char| c.is_ascii_digit())
        && body.split(['-', '_', '.']).all(|part| part.len() < 16);
    (!is_prose).then_some(start..start + key.len())
}

/// The password in a URL's authority, or the user if that is a token.
fn credentials(text: &str) -> Option<Range<usize>> {
    let end = run(text, |byte| byte.is_ascii_graphic() && !b"/\"'<>`".contains(&byte));
    let (user, _) = text[..end].rsplit_once('@')?;
    match user.split_once(':') {
        Some((name, password)) => is_value(password).then(|| name.len() + 1..user.len()),
        None => is_random(user).then_some(0..user.len()),
    }
}

/// The password in `user:password`.
fn login(text: &str) -> Option<Range<usize>> {
    let quote = run(text, |byte| matches!(byte, b'"' | b'\''));
    let user = quote + run(&text[quote..], |byte| is_word(byte) || byte == b'@');
    let is_password = |it: &str| !it.starts_with('/') && it.parse::<u32>().is_err();
    bare(text[user..].strip_prefix(':')?, is_password).map(|it| shift(it, user + 1))
}

/// All from the end of the line that begins a private key to where its end is announced, or its text stops.
fn private_key(text: &str) -> Option<Range<usize>> {
    let label =
        run(text, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let body =
        text[label..].strip_prefix("-----").filter(|_| text[..label].contains("PRIVATE KEY"))?;
    let start = text.len() - body.len();
    let body = &body[..body.find("-----").unwrap_or(body.len())];
    let end = match text[start + body.len()..].starts_with("-----END") {
        true => body.len(),
        false => {
            body.split_inclusive(char::is_whitespace).take_while(is_of_key).map(str::len).sum()
        }
    };
    (end > 0 && body[..end].trim() != "" && !body.starts_with(MARK)).then(|| start..start + end)
}

/// Whether a word may be part of a key's text, or of the line numbers and marks that tools put before it.
fn is_of_key(word: &&str) -> bool {
    word.trim().len() >= 24 || !word.contains(char::is_alphabetic)
}

/// The value that follows the name of a secret.
fn assigned(name: &str, after: &str) -> Option<Range<usize>> {
    let is_flag = name.starts_with("--");
    let closed = after.trim_start_matches(['"', '\'', '\\', '`', '*']).trim_start_matches(' ');
    let (is_equals, value) = match ["=>", ":=", "=", ":"].iter().find(|it| closed.starts_with(**it))
    {
        Some(sign) => (*sign != ":", closed[sign.len()..].trim_start_matches([' ', '\t', '*'])),
        None => (true, after.strip_prefix(' ').filter(|it| is_flag && !it.starts_with('-'))?),
    };
    if !names_a_secret(name) || value.starts_with(['=', ':']) {
        return None;
    }
    let opened = value.trim_start_matches('\\');
    let (found, value) = match opened.chars().next().filter(|c| matches!(c, '"' | '\'' | '`')) {
        Some(quote) => {
            let inside = &opened[1..];
            let quoted = up_to_closing(inside, quote, opened.len() < value.len());
            // A key on many lines is found by its own first one.
            (is_value(quoted) && !quoted.starts_with("-----"))
                .then_some((0..quoted.len(), inside))?
        }
        None => {
            let schemeless = without_scheme(name, value);
            let rest = schemeless.unwrap_or(value);
            let is_tight = is_equals && after.len() - value.len() == 1;
            let is_upper = !name.contains(char::is_lowercase);
            let is_sure = is_tight || schemeless.is_some() || is_upper;
            // In a `.env` file, as in `SECRET_KEY=a(b;c`, no mark ends the value.
            let is_setting = is_tight && is_upper;
            let is_secret = |word: &str| {
                let ends_line = rest[word.len()..].chars().next().is_none_or(char::is_control);
                let is_plain = word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'.');
                let is_call = rest[word.len()..].starts_with('(') || word.contains("::");
                (is_setting || !is_call)
                    && !word.starts_with("-----")
                    && (is_sure || ends_line || !is_plain)
            };
            let found = match bare(rest, is_secret) {
                Some(first) if is_cookie(name, &rest[first.clone()]) => 0..cookies(rest).len(),
                Some(found) if !is_setting => found,
                None if !(is_setting && only_seems_to_open(rest)) => return None,
                _ => 0..up_to_space(rest).len(),
            };
            (found, rest)
        }
    };
    Some(shift(found, after.len() - value.len()))
}

/// A quoted value, given what follows its opening quote. That is itself escaped in quoted JSON.
fn up_to_closing(inside: &str, quote: char, is_opening_escaped: bool) -> &str {
    let mut is_escaped = false;
    let end = inside.find(|letter: char| {
        let ends = letter == '\n' || (letter == quote && (is_opening_escaped || !is_escaped));
        is_escaped = letter == '\\' && !is_escaped;
        ends
    });
    inside[..end.unwrap_or(inside.len())].trim_end_matches('\\')
}

/// An unquoted value with all its marks, but for those at its end that may close what is around it.
fn up_to_space(text: &str) -> &str {
    let end = run(text, |byte| byte > b' ' && !b"\"'`\\".contains(&byte));
    let value = match text[..end].rsplit_once([',', ';', '(']) {
        // It may name another secret, as in `TOKEN=a;PASSWORD="b"`.
        Some((value, next)) if next.ends_with(['=', ':']) => value,
        _ => &text[..end],
    };
    value.trim_end_matches([',', ';', ')'])
}

/// Whether a value begins with a mark and yet is no placeholder or structure, as `<key>` and `[1, 2]` are.
fn only_seems_to_open(text: &str) -> bool {
    let value = up_to_space(&text[..text.floor_char_boundary(REACH)]);
    value.len() >= 8
        && value.starts_with(['(', '[', '{', '<', '&'])
        && !value.starts_with(MARK)
        && !value.ends_with([']', '}', '>'])
}

fn is_cookie(name: &str, first: &str) -> bool {
    name.eq_ignore_ascii_case("cookie") && first.contains('=')
}

/// All the cookies of a header, which ends with its line or its quotes.
fn cookies(text: &str) -> &str {
    &text[..run(text, |byte| byte >= b' ' && !b"\"'`\\".contains(&byte))]
}

/// The value of `name` after its scheme, if it has one.
fn without_scheme<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let is_header = name.to_ascii_lowercase().ends_with("authorization");
    SCHEMES.iter().find_map(|scheme| {
        let (start, rest) = value.split_at_checked(scheme.len())?;
        (start == *scheme || (is_header && start.eq_ignore_ascii_case(scheme))).then_some(rest)
    })
}

fn names_a_secret(name: &str) -> bool {
    let end = &name[name.len().saturating_sub(32)..];
    let letters = end.to_ascii_lowercase().replace(['_', '-', '.'], "");
    NAMES.iter().any(|it| letters.ends_with(it)) || EXACT_NAMES.iter().any(|it| name.ends_with(it))
}

/// The unquoted value at the start of `text`, if it passes a test.
fn bare(text: &str, is_secret: impl FnOnce(&str) -> bool) -> Option<Range<usize>> {
    let belongs = |byte| byte > b' ' && !b"\"'`(),;\\".contains(&byte);
    let start = &text[..text.floor_char_boundary(REACH)];
    let word = &start[..run(start, belongs)];
    (is_value(word) && is_secret(word)).then(|| 0..run(text, belongs))
}

/// Whether it is a value at all, and no placeholder, variable or structure.
fn is_value(text: &str) -> bool {
    let is_variable = text.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_')
    });
    !text.is_empty()
        && !is_variable
        && !text.starts_with(['[', '{', '<', '&'])
        && !BLANKS.iter().any(|blank| text.eq_ignore_ascii_case(blank))
}

fn is_random(text: &str) -> bool {
    text.len() >= 16 && text.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn run(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len())
}

fn shift(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_what_is_around_them_stays() {
        let random = "Zx81Qm4Tb7Lw2Rc9Vn5Hk3Jd6Fs0Gp1Ya8Ue4Io7B";
        for (before, secret, after) in [
            ("use ", &*format!("sk-ant-api03-{random}"), "."),
            ("(", &format!("ghp_{random}"), ")"),
            ("é", &format!("AKIA{}", "Q7".repeat(8)), "é"),
            ("jwt ", &format!("eyJ{random}.{random}.{random}"), " ok"),
            ("one\\n", &format!("glpat-{random}"), "\\ntwo"),
            ("...", &format!("xoxb-{random}"), "..."),
            ("TOKEN=", &random.repeat(20), " next"),
            ("postgres://app:", "p@ss:w0rd", "@db.example/main"),
            ("https://", random, "@example.com/repo.git"),
            ("https://hooks.slack.com/services/", "T01/B02/x9Y", " "),
            ("export DB_PASSWORD=", "swordfish", " && run"),
            ("SECRET_KEY=", "x7(k;2,m)q", "\nDEBUG=1"),
            ("(TOKEN=", "abc", "), and"),
            ("AWS_SECRET_ACCESS_KEY = ", "wJalr/K7MD+bPx", "\nREGION=eu"),
            ("STRIPE_KEY='", "two words", "'"),
            ("{\"apiKey\": \"", "abc", "\", \"a\": 1}"),
            ("{\"password\": \"", "a\\\"b", "\"}"),
            ("{\\\"client_secret\\\":\\\"", "abc", "\\\"}"),
            ("  password: ", "swordfish", "\n  user: app"),
            ("**Password**: ", "hunter2", " for now"),
            ("-H 'Authorization: Bearer ", "abc.def", "'"),
            ("Authorization: Token ", "abc", " along"),
            ("authorization: bearer ", "abc", " along"),
            ("send Bearer ", random, " along"),
            ("mysql --password ", "hunter2", " db"),
            ("curl -u me:", "hunter2", " host"),
            ("curl --user=me:", "hunter2", " host"),
            ("-H 'Cookie: ", "theme=dark; session=abc", "' host"),
            ("SECRET_KEY=", "(k2m#q9z-1", "\nDEBUG=1"),
            ("SECRET_KEY=", "&k2m#q9z-1", "\nDEBUG=1"),
            ("/cb?access_token=", "abc123", " "),
            ("-----BEGIN RSA PRIVATE KEY-----", "\nMIIE\nab==\n", "-----END RSA PRIVATE KEY-----"),
            ("KEY_SECRET=\"-----BEGIN PRIVATE KEY-----", "\nMIIE\n", "-----END PRIVATE KEY-----\""),
            ("-----BEGIN OPENSSH PRIVATE KEY-----", &format!("\n2 {random}\n"), "cut here"),
        ] {
            let clean = format!("{before}{MARK}{after}");
            assert_eq!(redact(&format!("{before}{secret}{after}")), clean);
            assert_eq!(redact(&clean), clean);
        }
    }

    #[test]
    fn one_secret_does_not_swallow_the_name_of_the_next() {
        assert_eq!(redact("TOKEN=a;PASSWORD='b'"), "TOKEN=[redacted];PASSWORD='[redacted]'");
    }

    #[test]
    fn code_and_prose_stay() {
        for text in [
            "the token: it expires, and the password is wrong",
            "let token = next_token(input); if token == other {}",
            "max_tokens=4096 password: String, API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }}",
            "API_KEY=<your-api-key> TOKEN={{token}} SECRET=[1, 2]",
            "let token: Token = next; login(password=ask(user))",
            "Token::Word, sk-learn-is-a-python-library, task-1234567890123456789",
            "commit 3f786850e387550fdab836ed7e6dc881de23001b of ssh://git@example.com:22/a",
            "ASIA_PACIFIC_REGION_NAMES, the signature: u32",
            "docker run -u 1000:1000 http://localhost:8080/a@b",
            "-----BEGIN CERTIFICATE-----\nMIIE\n-----END CERTIFICATE-----",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_secret_that_was_cut_in_two_goes_too() {
        assert_eq!(redact_headline("clone https://me:hunt…"), "clone…");
    }

    #[test]
    fn no_mix_of_the_marks_that_it_looks_for_is_a_trouble() {
        #[rustfmt::skip]
        let pieces = [
            "token", "=", ":", "://", "@", " ", "\"", "\\", "é", "-u", "Bearer", "sk-", "ya29.", "\n",
            "-----BEGIN PRIVATE KEY-----", "-----END",
        ];
        for number in 0..1usize << 16 {
            let text: String = (0..4).map(|place| pieces[number >> (4 * place) & 15]).collect();
            let clean = redact(&text);
            assert!(clean.contains(MARK) || clean == text, "{text:?}");
            assert_eq!(redact(&clean), clean, "{text:?}");
        }
    }
}
