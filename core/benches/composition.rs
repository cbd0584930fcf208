//! Times a composition with its proof: against `compose` of PyPI's tensor-layouts on the same pairs, and
//! on a domain of 2^40 points against one of 2^4.
//!
//! `cargo bench -p stridewise-core --bench composition`, with `PYTHON` naming an interpreter that has
//! tensor-layouts. Each figure is the best of many rounds, and includes building and dropping the report.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use stridewise_core::layout::{Algebra, Dialect, Layout};

const PAIRS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/composition.jsonl");
const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peer_compose.py");

type Pair = (Layout, Layout);
/// The operands of a composition whose domain is about n×n.
type Family = fn(i64) -> String;

fn pair(operands: &str) -> Result<Pair, Box<dyn Error>> {
    let (outer, inner) = operands.split_once(", ").ok_or("expected two layouts")?;
    Ok((outer.parse()?, inner.parse()?))
}

fn recorded_pairs() -> Result<Vec<Pair>, Box<dyn Error>> {
    let read = |line: &str| {
        let row: serde_json::Value = serde_json::from_str(line)?;
        let call = row["expr"].as_str().and_then(|call| call.strip_prefix("composition(")?.strip_suffix(')'));
        pair(call.ok_or("expected a composition")?)
    };
    std::fs::read_to_string(PAIRS)?.lines().map(read).collect()
}

/// Microseconds for one pair.
fn time(dialect: Dialect, pairs: &[Pair]) -> f64 {
    let round = |_| {
        let start = Instant::now();
        for (outer, inner) in pairs {
            let mut algebra = Algebra::new(dialect);
            black_box((algebra.composition(black_box(outer), black_box(inner)).ok(), algebra));
        }
        start.elapsed().as_secs_f64() * 1e6 / pairs.len() as f64
    };
    (0..500).map(round).fold(f64::INFINITY, f64::min)
}

fn peer_time() -> Result<f64, Box<dyn Error>> {
    let python = std::env::var_os("PYTHON").unwrap_or("python3".into());
    let output = Command::new(python).args([PEER, PAIRS]).output()?;
    if !output.status.success() {
        return Err(format!("tensor-layouts did not run: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (pairs, peer) = (recorded_pairs()?, peer_time()?);
    println!("{} pairs; tensor-layouts, with no proof: {peer:.1} µs each", pairs.len());
    for dialect in [Dialect::Exact, Dialect::Cpp, Dialect::Dsl] {
        let own = time(dialect, &pairs);
        println!("  {:<6} {own:.2} µs, {:.0} times as fast", format!("{dialect:?}"), peer / own);
    }

    println!("n×n points: n = 2^2 against n = 2^20");
    let families: [(&str, Family); 3] = [
        ("proved", |n| format!("({n},{n}):(1,{}), ({n},{n}):({n},1)", n + 1)),
        ("wrong at the last index", |n| format!("({},2):(1,{}), ({n},{n}):(1,1)", 2 * n - 2, 2 * n)),
        ("wrong stride", |n| format!("({n},{}):(1,{}), {}:3", 4 * n, n + 1, (n + 2) / 3 * n * 2)),
    ];
    for (name, operands) in families {
        let small = time(Dialect::Cpp, &vec![pair(&operands(1 << 2))?; 200]);
        let large = time(Dialect::Cpp, &vec![pair(&operands(1 << 20))?; 200]);
        println!("  {name:<24} {small:.2} µs and {large:.2} µs, a ratio of {:.2}", large / small);
    }
    Ok(())
}
