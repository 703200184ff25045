//! Invented prose and source code, already escaped for a JSON string.
//!
//! It is composed once. Transcripts copy stretches of it, which is what makes them quick to write.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use super::random::Random;

pub static TEXT: LazyLock<Text> = LazyLock::new(Text::compose);

pub struct Text {
    /// Sentences in ASCII that need no escapes.
    prose: String,
    /// Random letters and digits, as in ids and signatures.
    noise: String,
    code: Listing,
    /// The same code with line numbers, as an agent reads it.
    numbered: Listing,
}

#[derive(Default)]
struct Listing {
    text: String,
    line_starts: Vec<usize>,
}

const PROSE_BYTES: usize = 1 << 20;
const NOISE_BYTES: usize = 2 << 20;
const CODE_LINES: usize = 100_000;
const LINES_PER_FILE: usize = 200;
const NAMES_PER_FILE: usize = 50;
const INVENTED_WORDS: usize = 20_000;

const COMMON_WORDS: &str = "the to and a is in of that it for with this not on so now test file \
    from as when be are error we but if by only one has change will can should path then value \
    before after each run check return new still which because case use read first call result \
    request branch config server client update remove create handle function package instead \
    already without default commit message response context option target source missing";
const ONSETS: &str = "b c d f g h l m n p r s t v w br ch cl cr fl gr pl pr sh sp st th tr";
const RHYMES: &str = "a e i o an ar at ed el en er es et ic in ing ion it ock on or ount ull ust";

/// Each `$` is a name, each `~` a word and each `#` a number.
const CODE_SHAPES: &[&str] = &[
    r"}",
    r"\t}",
    r"\t\t}",
    r"",
    r"\tlet $ = self.$($, &$)?;",
    r"\tif $.is_empty() {",
    r"\t\treturn Err(Error::new($));",
    r"pub fn $(&self, $: &str, $: usize) -> Result<()> {",
    r"\t// ~ ~ ~ ~ ~ ~ ~ ~ ~.",
    r"/// ~ ~ ~ `$` ~ ~ ~ — ~ ~ ~.",
    r#"\t\tlog::warn!(\"~ ~ ~: {}\", $);"#,
    r"\tfor $ in &self.$ {",
    r"\t\t$.push($.clone());",
    r"\tassert_eq!($.len(), #);",
    r"\t\t$: $,",
    r"\tOk($)",
];

impl Text {
    /// Whole words, a little over `bytes` long.
    pub fn prose(&self, random: &mut Random, bytes: usize) -> &str {
        let word_end = |from: usize| from + self.prose[from..].find(' ').expect("a space ends it");
        let start = word_end(random.below(PROSE_BYTES - bytes - 200)) + 1;
        &self.prose[start..word_end(start + bytes)]
    }

    /// Exactly `bytes` letters and digits that do not compress.
    pub fn noise(&self, random: &mut Random, bytes: usize) -> &str {
        &self.noise[random.below(NOISE_BYTES - bytes)..][..bytes]
    }

    /// Any line at which an excerpt may begin.
    pub fn any_line(&self, random: &mut Random) -> usize {
        random.below(CODE_LINES * 9 / 10)
    }

    /// The lines from `first` that make about `bytes` of code.
    pub fn excerpt(&self, first: usize, bytes: usize) -> Range<usize> {
        let lines = 1 + bytes * CODE_LINES / self.code.text.len();
        first..(first + lines).min(CODE_LINES)
    }

    pub fn code(&self, lines: &Range<usize>) -> &str {
        self.code.lines(lines)
    }

    pub fn numbered(&self, lines: &Range<usize>) -> &str {
        self.numbered.lines(lines)
    }

    fn compose() -> Self {
        let random = &mut Random::new(0);
        let words = vocabulary(random);
        let (mut code, mut numbered) = (Listing::default(), Listing::default());
        let mut names = Vec::new();
        for index in 0..=CODE_LINES {
            if index % LINES_PER_FILE == 0 {
                let name =
                    |_| format!("{}_{}", random.pick_common(&words), random.pick_common(&words));
                names = (0..NAMES_PER_FILE).map(name).collect();
            }
            let line = code_line(random, &words, &names);
            code.push(format_args!("{line}"));
            numbered.push(format_args!(r"{}\t{line}", 1 + index % 1000));
        }
        Self { prose: prose(random, &words), noise: noise(random), code, numbered }
    }
}

impl Listing {
    fn push(&mut self, line: std::fmt::Arguments<'_>) {
        self.line_starts.push(self.text.len());
        write!(self.text, r"{line}\n").expect("a string takes any text");
    }

    fn lines(&self, lines: &Range<usize>) -> &str {
        &self.text[self.line_starts[lines.start]..self.line_starts[lines.end]]
    }
}

fn vocabulary(random: &mut Random) -> Vec<String> {
    let [onsets, rhymes] = [ONSETS, RHYMES].map(|list| list.split(' ').collect::<Vec<_>>());
    let invented = (0..INVENTED_WORDS).map(|rank| {
        let syllables = if rank < 2000 { 2 } else { 3 };
        (0..syllables).flat_map(|_| [*random.pick(&onsets), *random.pick(&rhymes)]).collect()
    });
    COMMON_WORDS.split(' ').map(str::to_owned).chain(invented).collect()
}

fn code_line(random: &mut Random, words: &[String], names: &[String]) -> String {
    let mut line = String::with_capacity(128);
    for character in random.pick(CODE_SHAPES).chars() {
        match character {
            '$' => line.push_str(random.pick_common::<String>(names)),
            '~' => line.push_str(random.pick_common::<String>(words)),
            '#' => line.push_str(&random.below(5000).to_string()),
            other => line.push(other),
        }
    }
    line
}

fn prose(random: &mut Random, words: &[String]) -> String {
    let mut prose = String::new();
    while prose.len() < PROSE_BYTES {
        prose.push_str(random.pick_common::<String>(words));
        prose.push_str(if random.chance(0.08) { ". " } else { " " });
    }
    prose
}

fn noise(random: &mut Random) -> String {
    const ALPHABET: &[u8; 62] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let mut noise = vec![0; NOISE_BYTES];
    for letter in &mut noise {
        *letter = ALPHABET[random.below(ALPHABET.len())];
    }
    String::from_utf8(noise).expect("the alphabet is ASCII")
}
