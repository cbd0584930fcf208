//! Integer constant expressions, against what g++ gave in `tools/record_cpp_constants.py`.

use serde_json::Value;
use stridewise_core::Language;

use crate::support::{analyze, repository};

/// A value is read off as the extents of a layout, one for each 16 bits, and then its size and its sign.
const PRELUDE: &str = "
    template <class T, T v> using Extents = Layout<Shape<
        Int<(uint64_t(v) & 65535) + 1>, Int<(uint64_t(v) >> 16 & 65535) + 1>,
        Int<(uint64_t(v) >> 32 & 65535) + 1>, Int<(uint64_t(v) >> 48) + 1>,
        Int<sizeof(T)>, Int<std::is_unsigned_v<T> ? 1 : 2>>, Stride<_0, _0, _0, _0, _0, _0>>;
";

struct Row {
    expression: String,
    operands: Vec<String>,
    extents: String,
}

impl Row {
    fn read(line: &str) -> Row {
        let row: Value = serde_json::from_str(line).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let value: i128 = text(&row["value"]).parse().unwrap();
        let [a, b, c, d] = [0, 16, 32, 48].map(|shift| (value >> shift & 65535) + 1);
        let sign = if row["signed"] == true { 2 } else { 1 };
        Row {
            expression: text(&row["expression"]),
            operands: row["operands"].as_array().unwrap().iter().map(text).collect(),
            extents: format!("(_{a},_{b},_{c},_{d},_{},_{sign}):(_0,_0,_0,_0,_0,_0)", row["bytes"]),
        }
    }

    fn spelt(&self, operand: impl Fn(usize) -> String) -> String {
        (0..self.operands.len())
            .fold(self.expression.clone(), |text, at| text.replace(&format!("{{{at}}}"), &operand(at)))
    }
}

/// `declare` gives the statements that define the constant `v` for a row.
fn check(declare: fn(&Row) -> String) {
    let data = std::fs::read_to_string(repository("core/tests/data/cpp_constants.jsonl")).unwrap();
    let rows: Vec<Row> = data.lines().map(Row::read).collect();
    assert!(rows.len() >= 500);
    let mut wrong = Vec::new();
    for rows in rows.chunks(50) {
        let lines = rows.iter().enumerate().map(|(at, row)| {
            format!("namespace n{at} {{ {} using Row{at} = Extents<decltype(v), v>; }}\n", declare(row))
        });
        let analysis = analyze(Language::Cpp, &format!("{PRELUDE}{}", lines.collect::<String>()));
        for (at, row) in rows.iter().enumerate() {
            let binding = analysis.bindings.iter().find(|binding| binding.name == format!("Row{at}"));
            let found = binding.map(|binding| binding.layout.clone().unwrap_or_else(|why| why.reason));
            if found.as_ref() != Some(&row.extents) {
                wrong.push(format!("{}\n    gives {found:?}, not {}", declare(row), row.extents));
            }
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn expressions_of_literals_have_the_compilers_value_and_type() {
    check(|row| format!("constexpr auto v = {};", row.spelt(|at| row.operands[at].clone())));
}

#[test]
fn expressions_of_variables_have_the_compilers_value_and_type() {
    check(|row| {
        let variables =
            row.operands.iter().enumerate().map(|(at, operand)| format!("auto x{at} = {operand}; "));
        let result = row.spelt(|at| format!("x{at}"));
        format!(
            "constexpr auto f() {{ {}return {result}; }} constexpr auto v = f();",
            variables.collect::<String>()
        )
    });
}
