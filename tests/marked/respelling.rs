//! Two laws of every case. How it is spelt changes no finding and no value. And an engine that has seen earlier
//! versions of it answers as a new one does.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex_lite::{Captures, Regex};
use stridewise_core::{Engine, Language, NoFiles, Options, Source};

use crate::case::Case;

const ROUNDS: u64 = 2;
/// Ends the new name of a variable. A value may hold that name, as in `i32[x.shape[1]]`.
const SUFFIX: &str = "_other";

/// A line, with the number that it had at first.
type Line = (u32, String);

/// Each finding and each value, by the first number of its line.
fn outcome(engine: &Engine, language: Language, lines: &[Line]) -> BTreeSet<(u32, String)> {
    let source = Source::new("input", language, joined(lines));
    let analysis = engine.analyze(&source, &Options::default(), &NoFiles).unwrap();
    let findings =
        analysis.diagnostics.iter().map(|it| (&it.location, format!("{:?} {}", it.severity, it.code)));
    let values = analysis
        .bindings
        .iter()
        .map(|it| (&it.location, it.layout.as_deref().unwrap_or("unknown").replace(SUFFIX, "")));
    findings.chain(values).map(|(place, what)| (lines[place.start().line as usize - 1].0, what)).collect()
}

fn joined(lines: &[Line]) -> String {
    lines.iter().flat_map(|(_, text)| [text, "\n"]).collect()
}

fn numbered(case: &Case) -> Vec<Line> {
    (1..).zip(case.text.lines().map(String::from)).collect()
}

fn difference(
    before: &BTreeSet<(u32, String)>,
    after: &BTreeSet<(u32, String)>,
    lines: &[Line],
) -> Option<String> {
    let (lost, gained): (Vec<_>, Vec<_>) =
        (before.difference(after).collect(), after.difference(before).collect());
    (before != after).then(|| format!("lost {lost:?} and gained {gained:?} in:\n{}", joined(lines)))
}

pub fn changes_by_spelling(case: &Case) -> Vec<String> {
    let before = outcome(&Engine::default(), case.language, &numbered(case));
    let round = |seed| {
        let mut speller = Speller::new(case, seed);
        let lines = speller.reordered(numbered(case));
        let lines: Vec<Line> =
            lines.into_iter().map(|(number, text)| (number, speller.respelt(&text))).collect();
        difference(&before, &outcome(&Engine::default(), case.language, &lines), &lines)
    };
    (0..ROUNDS).find_map(round).into_iter().collect()
}

pub fn stale_results(case: &Case) -> Vec<String> {
    let (engine, mut rng, mut lines) = (Engine::default(), Rng::with_seed(1), numbered(case));
    let number = Regex::new(r"\b[1-9]\d{0,3}\b").unwrap();
    outcome(&engine, case.language, &lines);
    let round = |_| {
        let with_numbers: Vec<usize> = (0..lines.len()).filter(|&at| number.is_match(&lines[at].1)).collect();
        let text = &mut lines[rng.choice(with_numbers)?].1;
        *text =
            number.replace(text, |old: &Captures| format!("{}", 2 * old[0].parse::<u32>().unwrap())).into();
        lines.insert(0, (0, String::new()));
        let fresh = outcome(&Engine::default(), case.language, &lines);
        difference(&fresh, &outcome(&engine, case.language, &lines), &lines)
    };
    (0..ROUNDS).find_map(round).into_iter().collect()
}

struct Speller {
    language: Language,
    rng: Rng,
    /// Comments, strings, words, numbers, and any other character.
    token: Regex,
    words: Vec<String>,
    /// The variables that get another name.
    locals: BTreeSet<String>,
    is_continued: bool,
}

impl Speller {
    fn new(case: &Case, seed: u64) -> Speller {
        let all = |pattern: &str| -> BTreeSet<String> {
            let pattern = Regex::new(pattern).unwrap();
            pattern.captures_iter(&case.text).map(|found| found[1].to_lowercase()).collect()
        };
        let bound = match case.language {
            Language::Python => r"(?m)^    +(\w+) = ",
            Language::Cpp => r"(?m)^ +(?:const |constexpr )?(?:auto|int|long|float|Tensor) (\w+) ?[=\[]",
            Language::Fortran => r":: *(\w+)",
            _ => r"(?m)^(\w+) = ",
        };
        // Members, keywords of calls, and names in strings or in directives must keep their spelling.
        let mut fixed = all(r"(?:\.|->|\w::|%|global\) )(\w+)");
        fixed.extend(all(r"[(,]\s*(\w+) ?=[^=]"));
        fixed.extend(all(r"\b(\w+)[(<]").into_iter().filter(|_| case.language != Language::Fortran));
        let quoted = all(r#"("[^"\n]*"|'[^'\n]*'|stridewise:.*|(?:import|define|implicit|\$cuf) .*)"#);
        fixed.extend(
            quoted
                .iter()
                .flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'))
                .map(String::from),
        );
        let comment = case.language.line_comment();
        Speller {
            language: case.language,
            rng: Rng::with_seed(seed),
            token: Regex::new(&format!(r#"{comment}.*|/\*.*|"[^"]*"?|'[^']*'?|\d[\w.']*|\w+|."#)).unwrap(),
            words: Regex::new(r"\w+").unwrap().find_iter(&case.text).map(|it| it.as_str().into()).collect(),
            locals: &all(bound) - &fixed,
            is_continued: false,
        }
    }

    fn respelt(&mut self, line: &str) -> String {
        let is_directive = self.is_continued || (self.language != Language::Python && line.starts_with('#'));
        self.is_continued = line.ends_with('\\');
        let tokens: Vec<&str> = self.token.find_iter(line).map(|token| token.as_str()).collect();
        let (mut text, mut before) = (String::new(), "");
        for (at, &token) in tokens.iter().enumerate() {
            // A macro may paste its argument to another token.
            let is_macro = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
            let is_pasted = at.checked_sub(2).is_some_and(|callee| is_macro(&tokens[callee]));
            let is_operand = ["=", "+", "[", "(", ","].contains(&before) && !is_directive && !is_pasted;
            let is_number =
                token.bytes().all(|byte| byte.is_ascii_digit()) && tokens.get(at + 1) != Some(&"*");
            // In a worksheet `(4)` is a tuple.
            if is_operand && is_number && self.language != Language::Worksheet && self.rng.bool() {
                text += &format!("({token})");
            } else if self.locals.contains(&token.to_lowercase()) {
                text += &format!("{token}{SUFFIX}");
            } else {
                text += token;
            }
            if [",", "{"].contains(&token) && !is_directive && self.rng.bool() {
                text += if self.language == Language::Cpp { " /* 1, } */ " } else { "  " };
            }
            before = if token == " " { before } else { token };
        }
        let comment = self.language.line_comment();
        if !is_directive && !self.is_continued && !line.contains(comment) && self.rng.bool() {
            let words = self.rng.choose_multiple(self.words.iter().map(String::as_str), 3);
            text += &format!("  {comment} see {}()", words.join("."));
        }
        text
    }

    /// Swaps neighbouring functions of which neither names the other.
    fn reordered(&mut self, lines: Vec<Line>) -> Vec<Line> {
        let function = Regex::new(match self.language {
            Language::Python => r"\A(?:@.*\n)*def (\w+).*\n(?:[ )].*\n|\n)*\z",
            Language::Cpp => r"\A(?:(?://|template).*\n)*\w[\w *&]* (\w+)\(.*\n(?:(?: .*\n|\n)*\}\n)?\n*\z",
            Language::Fortran => {
                r"\A(?:attributes\(\w+\) )?subroutine (\w+).*\n(?: .*\n|\n)*end subroutine.*\n+\z"
            }
            _ => return lines,
        });
        let function = function.unwrap();
        let starts = |last: &Line, next: &Line| last.1.is_empty() && next.1.starts_with(|c| c != ' ');
        let mut chunks: Vec<&[Line]> = lines.chunk_by(|last, next| !starts(last, next)).collect();
        for at in 1..chunks.len() {
            let [first, second] = [at - 1, at].map(|at| joined(chunks[at]));
            let is_free =
                |own: &str, other: &str| function.captures(own).is_some_and(|it| !other.contains(&it[1]));
            if is_free(&first, &second) && is_free(&second, &first) && self.rng.bool() {
                chunks.swap(at - 1, at);
            }
        }
        chunks.concat()
    }
}
