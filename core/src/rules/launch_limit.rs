use serde_json::json;

use super::sizes::is_data;
use super::{Context, Finding, Rule, Severity, grouped, is_dead, json_int, witness};
use crate::eval::{LaunchRequest, Obligation, Record};
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Interval, Op, Search, find_among};
use crate::view::widened;

pub(super) static RULE: Rule = Rule {
    code: "launch-limit",
    summary: "A grid, a block or a cluster is more than the GPU launches",
    explanation: "\
A block has at most 1024 threads, no more than 64 along z, and no more than the kernel's `__launch_bounds__`. \
A grid's y and z end at 65,535, and only x goes on to 2^31 - 1, or 2^24 - 1 in cuTile. Triton launches \
nothing if the product of the three wraps in 32 bits. A cluster has at most 16 blocks, and must \
divide the grid. The driver refuses any other launch, and code that does not check its status goes on with \
the output unwritten.

It is an error when the values in the code pass a limit. Where the code shows no sizes, it is a warning if \
a size of up to a million passes the limit, that size is not already spread over x, and no check rules it \
out. By itself, a size may count heads. So it has to be a tensor's first extent, or be on y and have 64 bits, or \
be the rows of a grid of two axes. Any other way to the limit with sizes of up to ten million is a hint.

Bad:

```cuda
__global__ void scale(float* data) {}

void run(float* data, int rows, int columns) {
  scale<<<dim3((columns + 255) / 256, rows), 256>>>(data);
}
```

Good:

```cuda
__global__ void scale(float* data) {}

void run(float* data, int rows) {
  scale<<<dim3(rows, 4), 256>>>(data);
}
```

Put the long axis on x, or cap the grid and loop inside the kernel. The witness has the `value`, its \
`limit`, and the `inputs` that give it.
",
    check,
};

const AXES: [&str; 3] = ["x", "y", "z"];
const MAX_THREADS: i128 = 1024;
const MAX_THREADS_ALONG_Z: i128 = 64;
const MAX_CLUSTER: i128 = 16;
/// The longest contexts and the most rows that one call is commonly given.
const ORDINARY_SIZE: i128 = 1_000_000;

/// A number of a launch, and how far it may go.
struct Limit {
    value: Int,
    most: i128,
    /// What stands before and after the value in a message.
    words: (String, &'static str),
    advice: &'static str,
    /// Whether it is the kind of number that grows with the data, should its sizes not be shown.
    grows: bool,
}

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let limits = match &record.obligation {
        Obligation::Launch(request) => match uneven_cluster(request, record) {
            Some(finding) => return Some(finding),
            None => limits(request, record),
        },
        Obligation::ThreadBound(most) => vec![Limit {
            value: product(&record.launch.as_ref()?.block.clone().map(Some))?,
            most: most.known().filter(|&most| most > 0)?,
            words: ("the block has".into(), " threads"),
            advice: "the limit is the kernel's own `__launch_bounds__`",
            grows: false,
        }],
        _ => return None,
    };
    let findings = limits.iter().filter_map(|limit| limit.breach(record, context));
    findings.reduce(|first, other| if other.severity > first.severity { other } else { first })
}

fn product(sizes: &[Option<Int>; 3]) -> Option<Int> {
    Some(Int::product(sizes.iter().map(|size| size.as_ref().map(widened)).collect::<Option<Vec<_>>>()?))
}

fn limits(request: &LaunchRequest, record: &Record) -> Vec<Limit> {
    let LaunchRequest { grid, grid_limits, block, cluster, counts_in_32_bits, .. } = request;
    let mut all = Vec::new();
    let mut add = |value: Option<Int>, most, words, advice, grows| {
        all.extend(value.map(|value| Limit { value, most, words, advice, grows }));
    };
    let (threads, fewer) = (product(block), "use a smaller block, in which each thread loops");
    let is_of_sizes = threads.as_ref().is_some_and(|it| whole_sizes(it) > 1 && it.depends_on(may_count_rows));
    add(threads, MAX_THREADS, ("the block has".into(), " threads"), fewer, is_of_sizes);
    add(block[2].clone(), MAX_THREADS_ALONG_Z, ("the block's z is".into(), ""), fewer, false);
    add(product(cluster), MAX_CLUSTER, ("the cluster has".into(), " blocks"), "8 blocks are portable", false);

    // With the rows on x, a lone size on another axis counts heads, experts or splits.
    let factors = |size: &Option<Int>| size.as_ref().map_or(0, whole_sizes);
    let is_a_matrix = grid[0].as_ref().is_some_and(|x| !x.is_shown())
        && grid[2].as_ref().is_some_and(|z| z.known() == Some(1));
    for (axis, size) in grid.iter().enumerate() {
        let advice = if axis == 0 {
            "loop inside the kernel"
        } else {
            "put it on x, or cap it and loop inside the kernel"
        };
        let has_example = grid.iter().flatten().any(|size| size.depends_on(|input| input.value().is_some()));
        let has = |test: fn(&Input) -> bool| size.as_ref().is_some_and(|size| size.depends_on(test));
        // Rows are one size, and not a sum of several. They go on z, or beside a lone size on z, only if a tensor's
        // shape says so.
        let are_rows =
            size.as_ref().is_some_and(|size| size.inputs().iter().filter(|it| is_data(it)).count() == 1)
                && if axis == 1 {
                    has(is_first_extent)
                        || has(may_count_rows) && factors(&grid[2]) != 1
                        || is_a_matrix && has(is_outer)
                } else {
                    has(is_first_extent)
                };
        let is_alone = factors(&grid[0]) == 0 && !has_example && are_rows;
        let grows = axis > 0 && (is_alone || factors(size) > 1 && has(is_outer));
        if axis > 0 || size.as_ref().is_some_and(Int::is_shown) {
            add(
                size.clone(),
                grid_limits[axis],
                (format!("the grid's {} is", AXES[axis]), ""),
                advice,
                grows,
            );
        }
    }
    if let Some(programs) = product(grid).filter(|_| *counts_in_32_bits) {
        // Sizes that the code checks one by one are meant to get as large as it lets them.
        let is_checked = |size: &Int| {
            matches!(witness(record, &[Int::fixed(ORDINARY_SIZE).is_below(size)]), Search::Impossible)
        };
        let advice =
            "the launcher counts them in 32 bits, and launches nothing unless that gives a positive number";
        if grid.iter().flatten().all(is_checked) || programs.is_shown() {
            add(Some(programs), i32::MAX.into(), ("the grid has".into(), " programs"), advice, true);
        }
    }
    all
}

fn is_outer(size: &Input) -> bool {
    is_data(size) && !size.is_inner()
}

fn is_first_extent(size: &Input) -> bool {
    is_outer(size) && size.kind() == InputKind::Extent
}

/// Whether it is a tensor's first extent, or a size that its author keeps in 64 bits. Any other may count heads.
fn may_count_rows(size: &Input) -> bool {
    is_first_extent(size) || is_outer(size) && size.ty().bits() == Some(64)
}

/// How many of the factors of `int` are hidden sizes that nothing divides.
fn whole_sizes(int: &Int) -> usize {
    match int.op() {
        Some(Op::Input(input)) => usize::from(!input.is_shown() && is_data(input)),
        Some(Op::Cast(inner)) => whole_sizes(inner),
        // The square of a size is that of a small matrix.
        Some(Op::Binary(BinOp::Mul, left, right)) if left == right => whole_sizes(left),
        Some(Op::Binary(BinOp::Mul, left, right)) => whole_sizes(left) + whole_sizes(right),
        Some(Op::Binary(BinOp::Add | BinOp::Sub, left, right)) => whole_sizes(left).max(whole_sizes(right)),
        _ => 0,
    }
}

impl Limit {
    fn breach(&self, record: &Record, context: &Context) -> Option<Finding> {
        let value = &self.value;
        let mut hidden: Vec<Input> = value.inputs().into_iter().filter(|input| !input.is_shown()).collect();
        // The search keeps small what comes first, and it is the batch that grows, not the heads.
        hidden.sort_by_key(|size| !size.is_inner());
        let is_size = |it: &Input| is_data(it) && it.origin().is_some();
        if value.range().hi() <= self.most || !hidden.iter().all(is_size) {
            return None;
        }
        let passes = [Int::fixed(self.most).is_below(value)];
        if hidden.is_empty() {
            let severity = if record.has_opaque_guard() { Severity::Hint } else { Severity::Error };
            return self.finding(severity, witness(record, &passes).found()?, record, context);
        }
        let conditions = [&record.conditions()[..], &passes].concat();
        let between = |(least, most)| {
            let range =
                |size: &Input| Some((size.clone(), size.range().intersect(Interval::new(least, most))?));
            find_among(&conditions, &hidden.iter().map(range).collect::<Option<Vec<_>>>()?).found()
        };
        // Factors of like size make a better example than 1 and 65,536.
        let ordinary = [(32, 65_535), (1, 65_535), (1, ORDINARY_SIZE)].into_iter().find_map(between);
        let is_likely = self.grows && ordinary.is_some() && !record.has_opaque_guard();
        let severity = if is_likely { Severity::Warning } else { Severity::Hint };
        let at = ordinary.or_else(|| between((1, 10 * ORDINARY_SIZE))).filter(|_| !is_dead(record))?;
        self.finding(severity, at, record, context)
    }

    fn finding(
        &self,
        severity: Severity,
        at: Assignment,
        record: &Record,
        context: &Context,
    ) -> Option<Finding> {
        let (reached, (subject, unit)) = (self.value.evaluate(&at)?, &self.words);
        let inputs: Vec<_> =
            self.value.inputs().into_iter().filter_map(|it| Some((at.get(&it)?, it))).collect();
        let example = inputs.iter().map(|(value, input)| format!("`{}` = {}", input.name(), grouped(*value)));
        let example = example.collect::<Vec<_>>().join(", ");
        let when = if example.is_empty() { String::new() } else { format!(" when {example}") };
        let message =
            format!("{subject} {}{unit}{when}, and the limit is {}", grouped(reached), grouped(self.most));
        let mut finding = Finding::new(severity, record.span, message);
        finding.label = "this launch fails".into();
        finding.notes.push(self.advice.into());
        let written = written_at(&self.value).filter(|span| !record.span.contains(*span));
        finding.related.extend(
            written.map(|span| (span, format!("`{}` is {}", context.snippet(span), grouped(reached)))),
        );
        finding.cause = written;
        let inputs = inputs.iter().map(|(value, input)| (input.name().to_owned(), json_int(*value)));
        let inputs: serde_json::Map<_, _> = inputs.collect();
        finding.witness =
            Some(json!({ "value": json_int(reached), "limit": json_int(self.most), "inputs": inputs }));
        finding.at = at;
        Some(finding)
    }
}

fn written_at(int: &Int) -> Option<crate::source::Span> {
    match int.op() {
        Some(Op::Cast(inner)) => written_at(inner).or(int.mention()),
        _ => int.mention(),
    }
}

fn uneven_cluster(request: &LaunchRequest, record: &Record) -> Option<Finding> {
    let known = |size: &Option<Int>| size.as_ref()?.known().filter(|&size| size > 0);
    let (axis, blocks, each) = (0..3).find_map(|axis| {
        let (blocks, each) = (known(&request.grid[axis])?, known(&request.cluster[axis])?);
        (blocks % each != 0).then_some((AXES[axis], blocks, each))
    })?;
    let message = format!("the grid's {axis} is {}, which clusters of {each} do not divide", grouped(blocks));
    let severity = if record.has_opaque_guard() { Severity::Hint } else { Severity::Error };
    let mut finding = Finding::new(severity, record.span, message);
    finding.notes.push("round the grid up to a multiple of the cluster".into());
    finding.witness = Some(json!({ "value": json_int(blocks), "cluster": json_int(each) }));
    (!is_dead(record)).then_some(finding)
}
