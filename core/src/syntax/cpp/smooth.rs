//! Respells, without changing their meaning, the idioms of template code that the grammar refuses:
//! `typename T::X{}` in an expression, `= {}` as a default argument, `unsigned(x)`.

use super::preprocess::{Kind, Token, closing};

/// Stands before a braced default argument or size of a launch, which the grammar reads only after a type.
pub(super) const BRACED: &str = "__stridewise_braced";

/// Names a parameter or a bit field where the grammar needs one.
const UNNAMED: &str = "__stridewise_unnamed";

/// An operator's name becomes a plain one: this, and then the bytes of its symbol in hexadecimal.
const OPERATOR: &str = "operator$";

/// Words that change no value.
const NOISE: [&str; 8] =
    ["inline", "volatile", "explicit", "virtual", "mutable", "register", "thread_local", "noexcept"];

/// Words that an expression may follow.
const BEFORE_OPERAND: [&str; 12] =
    ["return", "else", "do", "throw", "case", "sizeof", "if", "while", "and", "or", "not", "delete"];

/// Words that may stand beside the type of a parameter.
const QUALIFIERS: [&str; 9] =
    ["const", "constexpr", "struct", "class", "union", "enum", "typename", "new", "this"];

const INTEGER_WORDS: [&str; 6] = ["unsigned", "signed", "long", "short", "int", "char"];

/// The most tokens in the name of an operator or of a type.
const LOOKAHEAD: usize = 50;

pub(super) fn smooth<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut result: Vec<Token<'a>> = Vec::with_capacity(tokens.len());
    let mut open: Vec<&Token> = Vec::new();
    let mut rest = tokens;
    while let Some(token) = rest.first() {
        if let Some(length) = ignored(rest, result.last()).or_else(|| declarator(rest, &mut result)) {
            rest = &rest[length..];
            continue;
        }
        if let Some(length) = fuse(rest, &mut result).or_else(|| bracketed_throw(rest, &mut result)) {
            rest = &rest[length..];
            continue;
        }
        rest = &rest[1..];
        let in_parentheses = open.last().is_some_and(|bracket| bracket.is("("));
        if lacks_name(&result, token, rest, in_parentheses) {
            result.push(token.respelt(Kind::Word, format!("{UNNAMED}{}", result.len())));
        } else if token.kind == Kind::Quoted && ends_with_call(&result) {
            // A macro that is not read, and that ends in a message.
            result.push(token.respelt(Kind::Punctuation, "<<"));
        } else if in_parentheses && token.is_any(&[",", ")"]) {
            drop_unknown_macro(&mut result, rest);
        }
        let after_equals = result.last().is_some_and(|last| last.is("="));
        match &*token.text {
            "{" if after_equals && in_parentheses || starts_a_size_of_a_launch(&result) => {
                result.push(token.respelt(Kind::Word, BRACED));
                open.push(token);
            }
            "{" | "(" => open.push(token),
            ")" => drop(open.pop_if(|bracket| bracket.is("("))),
            "}" => match open.iter().rposition(|bracket| bracket.is("{")) {
                Some(at) => open.truncate(at),
                None => continue,
            },
            _ => {}
        }
        result.push(token.clone());
    }
    // A file that is being typed often lacks its last braces.
    if let Some(last) = tokens.last() {
        let closers = open.iter().filter(|bracket| bracket.is("{")).flat_map(|_| [";", "}", ";"]);
        result.extend(closers.map(|text| last.respelt(Kind::Punctuation, text)));
    }
    result
}

/// How many tokens at the start of `tokens` are to be left out.
fn ignored(tokens: &[Token], before: Option<&Token>) -> Option<usize> {
    match tokens {
        [first, second, ..] if first.is("[") && second.is("[") => Some(closing(tokens, 0)? + 1),
        [word, open, ..] if word.is("noexcept") && open.is("(") && before?.is_any(&[")", "const", "&"]) => {
            Some(closing(tokens, 1)? + 1)
        }
        [word, next, ..] if word.is("inline") && next.is("namespace") => None,
        [word, ..] if word.kind == Kind::Word && word.is_any(&NOISE) => Some(1),
        [word, colon, ..] if colon.is(":") && word.is_any(&["public", "private", "protected"]) => Some(2),
        [colon, ..] if colon.is(":") && before?.is("enum") => {
            tokens.iter().take(LOOKAHEAD).position(|token| token.is("{"))
        }
        [equals, word, end, ..] if equals.is("=") && word.is("delete") && end.is(";") => Some(2),
        // A macro between two strings, as in `"%" PRId64 " bytes"`, or at the end of a format.
        [word, next, ..] if before.is_some_and(|it| it.kind == Kind::Quoted) && is_plain_word(word) => {
            (next.kind == Kind::Quoted || next.is_any(&[",", ")"])).then_some(1)
        }
        // It promises an instantiation in another file.
        [first, second, ..] if first.is("extern") && second.is("template") => {
            Some(tokens.iter().position(|token| token.is(";")).map_or(tokens.len(), |end| end + 1))
        }
        [word, next, ..] if word.is_any(&["template", "friend"]) && next.is_any(&["struct", "class"]) => {
            Some(1)
        }
        [word, ..] if word.is("template") && before?.is_any(&["::", ".", "->"]) => Some(1),
        // Otherwise `typename` introduces a template parameter.
        [word, name, next, ..] if word.is("typename") => {
            (name.is_any(&["::", "decltype"]) || next.is_any(&["::", "<"])).then_some(1)
        }
        _ => None,
    }
}

fn is_plain_word(token: &Token) -> bool {
    token.kind == Kind::Word && !token.is_any(&BEFORE_OPERAND) && !token.is_any(&QUALIFIERS)
}

/// Respells a declarator in brackets, and returns how many tokens that took. `R (*)(A)` becomes `R *`, since
/// the type of a function is not modelled, and `T (&name)[n] =` becomes `T &name[n] =`.
fn declarator<'a>(tokens: &[Token<'a>], result: &mut Vec<Token<'a>>) -> Option<usize> {
    match tokens {
        [open, star, close, parameters, ..]
            if open.is("(") && star.is("*") && close.is(")") && parameters.is("(") =>
        {
            let end = closing(tokens, 3)?;
            result.push(star.clone());
            Some(end + 1)
        }
        [open, ampersand, name, close, length, ..]
            if open.is("(") && ampersand.is("&") && close.is(")") && length.is("[") =>
        {
            // `find(&key)[0] = 1` reads the same, but its name has been used before.
            let is_declaration = |at: usize| {
                at >= 1 && result[at - 1].is("&") && result.get(at + 1).is_some_and(|next| next.is("["))
            };
            let is_new =
                result.iter().rposition(|earlier| earlier.text == name.text).is_none_or(is_declaration);
            (is_new && name.kind == Kind::Word && !result.last()?.is_any(&BEFORE_OPERAND)).then_some(())?;
            (result.last()?.kind == Kind::Word || result.last()?.is_any(&[">", ">>", "*"])).then_some(())?;
            result.extend([ampersand.clone(), name.clone()]);
            Some(4)
        }
        _ => None,
    }
}

/// Respells `(throw error);` as `throw;`, and returns how many tokens that took.
fn bracketed_throw<'a>(tokens: &[Token<'a>], result: &mut Vec<Token<'a>>) -> Option<usize> {
    let word = tokens.get(1).filter(|word| tokens[0].is("(") && word.is("throw"))?;
    let end = closing(tokens, 0).filter(|&end| tokens.get(end + 1).is_some_and(|next| next.is(";")))?;
    result.push(word.clone());
    Some(end + 1)
}

/// Whether `token` is the `=` of `T* = nullptr`, or the `:` of a bit field that only pads.
fn lacks_name(before: &[Token], token: &Token, rest: &[Token], in_parentheses: bool) -> bool {
    match (before, rest) {
        ([.., last], _) if token.is("=") => last.is_any(&["*", "&"]),
        ([.., start, last], [width, end, ..]) if token.is(":") && !in_parentheses => {
            let follows_type = start.is_any(&[";", "{"]) && is_plain_word(last) && !last.is("default");
            width.kind == Kind::Number && end.is_any(&[";", ","]) && (last.is(",") || follows_type)
        }
        _ => false,
    }
}

/// Whether the tokens end in `<<<` or in `<<<grid,`.
fn starts_a_size_of_a_launch(tokens: &[Token]) -> bool {
    let statement =
        tokens.iter().rev().take(LOOKAHEAD).take_while(|token| !token.is_any(&[";", ">>"])).count();
    let opens = |pair: &[Token]| pair[0].is("<<") && pair[1].is("<");
    tokens.last().is_some_and(|last| last.is_any(&["<", ","]))
        && tokens[tokens.len() - statement..].windows(2).any(opens)
}

/// Whether the tokens end in `name(...)`.
fn ends_with_call(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let opens = |token: &Token| {
        depth += token.nesting();
        depth >= 0
    };
    tokens.last().is_some_and(|last| last.is(")"))
        && matches!(tokens.iter().rposition(opens), Some(open @ 1..) if is_plain_word(&tokens[open - 1]))
}

/// Of the last two words of a parameter such as `int n MORE_PARAMETERS` or `float* RESTRICT p`, one is a macro
/// that is not read. The other is the name, which the function goes on to use.
fn drop_unknown_macro(tokens: &mut Vec<Token>, rest: &[Token]) {
    let [.., ty, first, second] = tokens.as_slice() else { return };
    if is_plain_word(first) && is_plain_word(second) && (is_plain_word(ty) || ty.is_any(&["*", "&"])) {
        let is_name = |word: &Token| rest.iter().any(|later| later.text == word.text);
        let from_end = if is_name(second) && !is_name(first) { 2 } else { 1 };
        tokens.remove(tokens.len() - from_end);
    }
}

/// Writes an integer type, `decltype(auto)` or an operator's name as one word, and returns how many tokens that took.
fn fuse<'a>(tokens: &[Token<'a>], result: &mut Vec<Token<'a>>) -> Option<usize> {
    let first = tokens.first().filter(|token| token.kind == Kind::Word)?;
    let (length, name) = if matches!(tokens, [_, _, inner, _, ..] if first.is("decltype") && inner.is("auto"))
    {
        (4, "auto".to_owned())
    } else if first.is("operator") {
        let length = 2 + tokens.iter().skip(2).take(LOOKAHEAD).position(|token| token.is_any(&["(", ";"]))?;
        let length = if tokens[1].is("(") { 3 } else { length };
        let symbol = tokens.get(1..length)?.iter().take_while(|_| tokens[1].kind == Kind::Punctuation);
        let bytes: String =
            symbol.flat_map(|token| token.text.bytes()).map(|byte| format!("{byte:02x}")).collect();
        let is_integer = tokens[1..length]
            .iter()
            .any(|word| word.text.contains("int") || word.is_any(&["unsigned", "long", "size_t"]));
        match (bytes.is_empty(), is_integer && !tokens[length - 1].is_any(&["*", "&"])) {
            (true, true) => {
                // A conversion is a function with that result.
                result.extend(smooth(&tokens[1..length]));
                (length, OPERATOR.to_owned())
            }
            (true, false) => (length, format!("{OPERATOR}conversion")),
            (false, _) => (length, format!("{OPERATOR}{bytes}")),
        }
    } else {
        let length = tokens.iter().take_while(|token| token.is_any(&INTEGER_WORDS)).count();
        let has = |word| tokens[..length].iter().any(|token| token.is(word));
        if first.is("friend") {
            // It is defined in its class but has no object.
            return fuse_as(&tokens[..1], "static".into(), result);
        } else if length == 0 || length == 1 && first.is_any(&["int", "char"]) {
            return None;
        } else if tokens.get(length).is_some_and(|next| next.is_any(&["double", "__int128"])) {
            return fuse_as(&tokens[..=length], "__int128".into(), result);
        }
        let bits = [("char", 8), ("short", 16), ("long", 64)]
            .iter()
            .find(|(word, _)| has(word))
            .map_or(32, |it| it.1);
        (length, format!("{}int{bits}_t", if has("unsigned") { "u" } else { "" }))
    };
    fuse_as(&tokens[..length], name, result)
}

/// The name that `word` has in the user's text if it is an operator's. A conversion to an integer is `operator`.
pub(super) fn operator_name(word: &str) -> Option<String> {
    let digits = word.strip_prefix(OPERATOR)?;
    let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok().map(char::from);
    Some(format!("operator{}", (0..digits.len()).step_by(2).map(byte).collect::<Option<String>>()?))
}

fn fuse_as<'a>(tokens: &[Token<'a>], name: String, result: &mut Vec<Token<'a>>) -> Option<usize> {
    result.push(Token { end: tokens.last()?.end, ..tokens.first()?.respelt(Kind::Word, name) });
    Some(tokens.len())
}
