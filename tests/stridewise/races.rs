//! Verdicts on races, against a run of every thread.

use std::fmt::Write;

use stridewise_core::Language;

use crate::support::analyze;

const THREADS: usize = 64;

/// A formula of the thread's index, as C++ and as a function.
type Formula<T> = (String, Box<dyn Fn(usize) -> T>);

enum Line {
    Access { is_write: bool, mask: Formula<bool>, index: Formula<usize> },
    Barrier,
    WarpBarrier,
}

/// Each is one to one, so that no line writes an element twice.
fn index(random: &mut fastrand::Rng) -> Formula<usize> {
    let by = [1, 2, 16, 32, 33][random.usize(..5)];
    match random.usize(..6) {
        0 => (format!("t ^ {by}"), Box::new(move |t| t ^ by)),
        1 => (format!("(t + {by}) % 64"), Box::new(move |t| (t + by) % 64)),
        2 => ("t ^ ((t >> 3) & 7)".into(), Box::new(|t| t ^ ((t >> 3) & 7))),
        3 => ("64 + t % 8 * 8 + t / 8".into(), Box::new(|t| 64 + t % 8 * 8 + t / 8)),
        _ => ("t".into(), Box::new(|t| t)),
    }
}

fn mask(random: &mut fastrand::Rng) -> Formula<bool> {
    let (limit, rest) = (random.usize(1..THREADS), random.usize(..4));
    match random.usize(..5) {
        0 => (format!("t < {limit}"), Box::new(move |t| t < limit)),
        1 => (format!("t >= {limit}"), Box::new(move |t| t >= limit)),
        2 => (format!("t % 4 == {rest}"), Box::new(move |t| t % 4 == rest)),
        _ => ("t < 64".into(), Box::new(|_| true)),
    }
}

/// The whole tile is written first and read last, so that every write counts.
fn text(lines: &[Line], rounds: usize) -> String {
    let mut text = format!(
        "__global__ void kernel(float* out) {{\n  __shared__ float tile[128];\n  int t = threadIdx.x;\n  float sum = out[t];\n  \
         tile[t] = sum + 1;\n  tile[t + 64] = sum + 2;\n  __syncthreads();\n  for (int k = 0; k < {rounds}; ++k) {{\n"
    );
    for line in lines {
        _ = match line {
            Line::Barrier => writeln!(text, "    __syncthreads();"),
            Line::WarpBarrier => writeln!(text, "    __syncwarp();"),
            Line::Access { is_write: true, mask, index } => {
                writeln!(text, "    if ({}) tile[{}] = sum * 2;", mask.0, index.0)
            }
            Line::Access { mask, index, .. } => {
                writeln!(text, "    if ({}) sum += tile[{}];", mask.0, index.0)
            }
        };
    }
    text + "  }\n  __syncthreads();\n  out[t] = sum + tile[t] + tile[t + 64];\n}\nvoid run(float* out) { kernel<<<1, 64>>>(out); }\n"
}

/// Whether some read may see either of two values.
fn has_race(lines: &[Line], rounds: usize) -> bool {
    struct Access {
        thread: usize,
        is_write: bool,
        barriers: usize,
        warp_barriers: usize,
    }
    let (mut cells, mut barriers, mut warp_barriers) = (Vec::from_iter((0..128).map(|_| Vec::new())), 0, 0);
    for line in (0..rounds).flat_map(|_| lines) {
        match line {
            Line::Barrier => barriers += 1,
            Line::WarpBarrier => warp_barriers += 1,
            Line::Access { is_write, mask, index } => {
                for thread in (0..THREADS).filter(|&thread| mask.1(thread)) {
                    cells[index.1(thread)].push(Access {
                        thread,
                        is_write: *is_write,
                        barriers,
                        warp_barriers,
                    });
                }
            }
        }
    }
    let are_unordered = |a: &Access, b: &Access| {
        a.thread != b.thread
            && a.barriers == b.barriers
            && (a.thread / 32 != b.thread / 32 || a.warp_barriers == b.warp_barriers)
    };
    cells.iter_mut().any(|accesses| {
        accesses.push(Access { thread: 0, is_write: false, barriers: usize::MAX, warp_barriers: 0 });
        accesses.iter().enumerate().filter(|(_, read)| !read.is_write).any(|(at, read)| {
            let mut earlier = accesses[..at].iter().rev().filter(|it| it.is_write);
            let last = earlier.next();
            accesses.iter().any(|other| other.is_write && are_unordered(other, read))
                || last.is_some_and(|last| earlier.any(|other| are_unordered(other, last)))
        })
    })
}

#[test]
fn a_race_is_reported_exactly_where_running_every_thread_shows_one() {
    let (mut random, mut racy) = (fastrand::Rng::with_seed(18), 0);
    const KERNELS: usize = 400;
    for _ in 0..KERNELS {
        let (count, rounds) = (random.usize(2..7), random.usize(1..4));
        let line = |_| match random.usize(..7) {
            0 | 1 => Line::Barrier,
            2 => Line::WarpBarrier,
            kind => Line::Access { is_write: kind > 4, mask: mask(&mut random), index: index(&mut random) },
        };
        let lines: Vec<Line> = (0..count).map(line).collect();
        let (text, expected) = (text(&lines, rounds), has_race(&lines, rounds));
        let found = analyze(Language::Cpp, &text).diagnostics.iter().any(|it| it.code == "data-race");
        assert_eq!(found, expected, "{text}");
        racy += usize::from(expected);
    }
    assert!((KERNELS / 5..4 * KERNELS / 5).contains(&racy), "{racy} of {KERNELS} have a race");
}
