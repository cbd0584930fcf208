//! What the DSL's functions take, and so which calls it certainly refuses: `make_layout((8 / 2, 2))` has a float.
//!
//! The shared model of CuTe is more liberal, since it also serves C++ and worksheets. A value of any kind but those
//! in [`Kind`] is never refused. `tools/refusals/record_dsl.py` records what the table is tested against.

use crate::eval::{Call, Machine, Obligation, Unknown, Value};
use crate::num::{InputKind, IntType};
use crate::source::Span;

/// Some kinds of value, a bit for each.
type Kind = u16;

const NONE: Kind = 1;
const INTEGER: Kind = 1 << 1;
const FLOAT: Kind = 1 << 2;
const TUPLE: Kind = 1 << 3;
const LIST: Kind = 1 << 4;
const LAYOUT: Kind = 1 << 5;
const COMPOSED: Kind = 1 << 6;
const TENSOR: Kind = 1 << 7;
const POINTER: Kind = 1 << 8;
const SWIZZLE: Kind = 1 << 9;
const TYPE: Kind = 1 << 10;
/// No kinds, but further demands: each static integer in it is above 0; a tuple holds no `None`; it holds no layout;
/// an integer is static.
const POSITIVE: Kind = 1 << 11;
const FULL: Kind = 1 << 12;
const FLAT: Kind = 1 << 13;
const STATIC: Kind = 1 << 14;

const ANY: Kind = POSITIVE - 1;
const INTEGERS: Kind = INTEGER | TUPLE;
const NUMBERS: Kind = INTEGERS | FULL | FLAT;
const SHAPE: Kind = INTEGERS | FULL | POSITIVE;
const COORDINATE: Kind = INTEGERS | NONE;
const TILER: Kind = INTEGERS | LAYOUT | POSITIVE;
const LAYOUTS: Kind = LAYOUT | COMPOSED;
const LAID_OUT: Kind = LAYOUTS | TENSOR;
const MODES: Kind = NUMBERS | STATIC | LIST | NONE;

const NAMES: [(Kind, &str); 11] = [
    (TENSOR, "a tensor"),
    (LAYOUT, "a layout"),
    (COMPOSED, "a composed layout"),
    (POINTER, "a pointer"),
    (SWIZZLE, "a swizzle"),
    (TYPE, "a numeric type"),
    (TUPLE, "a tuple"),
    (INTEGER, "an integer"),
    (LIST, "a list"),
    (FLOAT, "a float"),
    (NONE, "`None`"),
];

struct Signature {
    names: &'static [&'static str],
    parameters: &'static [(&'static str, Kind)],
    /// How many of them must be given, and how many may be given by position.
    required: usize,
    positional: usize,
}

macro_rules! signatures {
    ($($($name:literal)+ ($required:literal ..= $positional:literal) $($parameter:ident : $kind:expr),+;)*) => {
        &[$(Signature { names: &[$($name),+], parameters: &[$((stringify!($parameter), $kind)),+], required: $required, positional: $positional }),*]
    };
}

const SIGNATURES: &[Signature] = signatures! {
    "make_layout" (1..=1) shape: SHAPE, stride: NUMBERS | NONE;
    "make_ordered_layout" (2..=2) shape: SHAPE | FLAT, order: NUMBERS;
    "make_identity_layout" "make_identity_tensor" (1..=1) shape: SHAPE | FLAT;
    "make_layout_like" (1..=1) input: LAYOUT | TENSOR;
    "make_composed_layout" (3..=3) inner: ANY, offset: NUMBERS, outer: LAYOUT;
    "make_swizzle" (3..=3) b: INTEGER | STATIC, m: INTEGER | STATIC, s: INTEGER | STATIC;
    "make_tensor" (2..=2) iterator: POINTER | NUMBERS, layout: LAYOUTS | SHAPE;
    "make_rmem_tensor" (2..=2) layout_or_shape: LAYOUT | SHAPE, dtype: TYPE;
    "make_rmem_tensor_like" "make_fragment_like" (1..=2) src: LAID_OUT, dtype: TYPE | NONE | INTEGER;
    "composition" (2..=2) lhs: LAID_OUT, rhs: TILER;
    "logical_divide" "zipped_divide" "tiled_divide" "flat_divide" (2..=2) target: LAID_OUT, tiler: TILER;
    "logical_product" (2..=2) block: LAYOUTS, tiler: TILER | NONE;
    "zipped_product" "tiled_product" "flat_product" "blocked_product" "raked_product" (2..=2) block: LAYOUTS, tiler: LAYOUT;
    "tile_to_shape" (3..=3) atom: LAYOUTS, trg_shape: LAID_OUT | SHAPE, order: NUMBERS;
    "complement" (2..=2) input: LAYOUT, cotarget: TILER | NUMBERS;
    "right_inverse" "left_inverse" (1..=1) input: LAYOUT;
    "coalesce" (1..=1) input: LAID_OUT, target_profile: ANY;
    "filter_zeros" (1..=1) input: LAYOUT | TENSOR, target_profile: ANY;
    "max_common_layout" "max_common_vector" (2..=2) a: LAYOUT | TENSOR, b: LAYOUT | TENSOR;
    "recast_layout" (3..=3) new_type_bits: INTEGER | POSITIVE | STATIC, old_type_bits: INTEGER | POSITIVE | STATIC, src_layout: LAYOUTS;
    "recast_tensor" (2..=3) src: TENSOR, dtype: TYPE, swizzle_: ANY;
    "recast_ptr" (1..=3) ptr: POINTER, swizzle_: SWIZZLE | LAYOUTS | NONE, dtype: TYPE | NONE;
    "size" (1..=2) obj: LAID_OUT | NUMBERS, mode: MODES;
    "cosize" (1..=2) obj: LAID_OUT, mode: MODES;
    "size_in_bytes" (2..=2) dtype: TYPE, layout: LAID_OUT | NONE;
    "select" (1..=2) obj: LAYOUTS | INTEGERS, mode: MODES;
    "group_modes" (2..=3) input: LAID_OUT | INTEGERS, begin: INTEGER | STATIC, end: INTEGER | STATIC | NONE;
    "prepend" "append" (2..=3) input: LAYOUTS | COORDINATE, elem: LAYOUT | COORDINATE, up_to_rank: INTEGER | STATIC | NONE;
    "slice_" (2..=2) src: LAID_OUT | INTEGERS, coord: COORDINATE;
    "dice" (2..=2) src: LAYOUTS | INTEGERS, dicer: COORDINATE;
    "domain_offset" (2..=2) coord: COORDINATE, tensor: TENSOR;
    "crd2idx" (2..=2) coord: COORDINATE, layout: LAYOUTS | INTEGERS;
    "idx2crd" (2..=2) idx: NUMBERS, shape: NUMBERS;
    "local_tile" (3..=4) input: TENSOR, tiler: TILER, coord: COORDINATE, proj: COORDINATE;
    "local_partition" (3..=4) target: TENSOR, tiler: TILER, index: INTEGER, proj: COORDINATE;
    "ceil_div" (2..=2) input: NUMBERS, tiler: TILER;
    "shape_div" (2..=2) lhs: NUMBERS, rhs: NUMBERS;
    "product_each" (1..=1) a: NUMBERS;
    "basic_copy" (2..=2) src: TENSOR, dst: TENSOR;
    "autovec_copy" (2..=2) src: TENSOR, dst: TENSOR, l1c_evict_priority: ANY;
    "make_tiled_copy_tv" (3..=3) atom: 0, thr_layout: LAYOUT, val_layout: LAYOUT;
};

fn kind_of(value: &Value) -> Option<Kind> {
    Some(match value {
        Value::None => NONE,
        Value::Int(_) => INTEGER,
        Value::Float(_) => FLOAT,
        Value::Tuple(_) => TUPLE,
        Value::List(_) => LIST,
        Value::Layout(layout) if layout.swizzled().is_some() => COMPOSED,
        Value::Layout(_) => LAYOUT,
        Value::Tensor(_) => TENSOR,
        Value::Pointer(_) => POINTER,
        Value::Swizzle(_) => SWIZZLE,
        Value::Element(_) => TYPE,
        _ => return None,
    })
}

fn spelt(kinds: Kind) -> String {
    let names: Vec<&str> =
        NAMES.iter().filter(|(kind, _)| kinds & kind != 0).map(|(_, name)| *name).collect();
    match &names[..] {
        [] => "an atom".into(),
        [only] => (*only).into(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// What is wrong with the items of a tuple, or with an integer itself.
fn flaw_inside(value: &Value, wanted: Kind) -> Option<String> {
    match value {
        Value::Tuple(items) => items.iter().find_map(|item| match item {
            Value::Float(_) => Some("holds a float, where only integers can stand".into()),
            Value::Layout(_) if wanted & FLAT != 0 => {
                Some("holds a layout, where only integers can stand".into())
            }
            Value::None | Value::List(_) if wanted & FULL != 0 => {
                Some(format!("holds {}, where only integers can stand", item.kind()))
            }
            _ => flaw_inside(item, wanted),
        }),
        Value::Int(int)
            if wanted & STATIC != 0
                && !int.is_static()
                && int.ty() != IntType::Unbounded
                && int.depends_on(|input| {
                    input.kind() != InputKind::Loop && input.kind() != InputKind::Opaque
                }) =>
        {
            Some("is a run-time value, and must be a constant".into())
        }
        Value::Int(int) if wanted & POSITIVE != 0 => int
            .static_value()
            .filter(|&extent| extent <= 0)
            .map(|extent| format!("holds {extent}, and must be above 0")),
        _ => None,
    }
}

fn flaw(call: &Call, Signature { parameters, required, positional, .. }: &Signature) -> Option<String> {
    let arguments = &call.arguments;
    if arguments.positional.len() > *positional {
        return Some(format!(
            "it takes {positional} of its arguments by position, and is given {}",
            arguments.positional.len()
        ));
    }
    let is_known =
        |name: &str| ["loc", "ip"].contains(&name) || parameters.iter().any(|(own, _)| *own == name);
    if let Some((name, _)) = arguments.keywords.iter().find(|(name, _)| !is_known(name)) {
        return Some(format!("it has no parameter `{name}`"));
    }
    parameters.iter().enumerate().find_map(|(at, &(name, wanted))| {
        let Some(value) = call.given(at, name) else {
            return (at < *required).then(|| format!("`{name}` is not given"));
        };
        match kind_of(&value)? {
            found if found & wanted == 0 => {
                Some(format!("`{name}` is {}, and must be {}", spelt(found), spelt(wanted)))
            }
            _ => flaw_inside(&value, wanted).filter(|_| wanted != ANY).map(|flaw| format!("`{name}` {flaw}")),
        }
    })
}

/// Records that the DSL refuses the code at `span`.
pub(in crate::library) fn refuse(machine: &mut Machine, what: &str, why: &str, span: Span) -> Unknown {
    let message = format!("the DSL refuses {what}: {why}");
    machine.oblige(Obligation::Refused(message.as_str().into()), span);
    Unknown::because(message)
}

pub(super) fn check(call: &mut Call) -> Result<(), Unknown> {
    static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<&str, &Signature>> =
        std::sync::LazyLock::new(|| {
            SIGNATURES.iter().rev().flat_map(|own| own.names.iter().map(move |name| (*name, own))).collect()
        });
    let Some(signature) = BY_NAME.get(call.name) else { return Ok(()) };
    // Lists and other libraries' objects have methods of these names, whose first argument was not written.
    let is_method = call.written(0).is_none()
        && call
            .arguments
            .positional
            .first()
            .is_some_and(|first| kind_of(first).is_none_or(|kind| kind == LIST));
    let imports_dsl = || call.machine.files.get(call.span.file).index().imports("cutlass");
    let is_torch = call
        .arguments
        .positional
        .first()
        .is_some_and(|first| first.as_model::<crate::library::torch::Array>().is_some());
    match flaw(call, signature).filter(|_| !is_method && !is_torch && imports_dsl()) {
        Some(flaw) => Err(refuse(call.machine, &format!("this call of `{}`", call.name), &flaw, call.span)),
        None => Ok(()),
    }
}

pub(super) fn check_subscript(machine: &mut Machine, index: &Value, span: Span) -> Result<(), Unknown> {
    match flaw_inside(&Value::tuple([index.clone()]), COORDINATE) {
        Some(flaw) => Err(refuse(machine, "this subscript", &format!("it {flaw}"), span)),
        None => Ok(()),
    }
}
