//! One value that covers two: after a branch, or across the iterations of a loop.

use std::cell::RefCell;

use super::{Machine, Mode, Obligation, Unknown, Value};
use crate::layout::{Layout, Stride, Tree};
use crate::num::{BinOp, Input, InputKind, Int, IntType, Op, gcd};
use crate::source::Span;
use crate::view::{Elements, Pointer, Storage, Tensor};

/// Makes one integer of two that differ, if it can.
type Merge<'a> = &'a dyn Fn(&Int, &Int) -> Option<Int>;

/// A variable that a loop has had to widen this often loses all that is known of it, so that passes end.
const MAX_WIDENINGS: usize = 4;

/// How far a loop has widened one variable.
#[derive(Default)]
pub(super) struct Widened {
    pub(super) times: usize,
    /// The integers in it that stand for any value with their divisor.
    integers: Vec<Int>,
}

impl Widened {
    /// For a last widening, which keeps only the types of integers.
    pub(super) fn anything() -> Widened {
        Widened { times: MAX_WIDENINGS - 1, integers: Vec::new() }
    }
}

impl Machine<'_> {
    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub(crate) fn join(
        &mut self,
        condition: &Result<Int, Unknown>,
        then: &Value,
        otherwise: &Value,
    ) -> Value {
        let is_host = self.mode == Mode::Host;
        let decided = condition.as_ref().ok().and_then(Int::truth);
        let select = |condition: &Int, a: &Int, b: &Int| {
            // The interpreter's own integers keep their type, where a symbol such as `x.shape[0]` chooses among them.
            let is_own = |int: &Int| int.ty() == IntType::Unbounded;
            let chosen = condition.select(a, b);
            let stays_own = is_host
                && is_own(a)
                && is_own(b)
                && chosen.depends_on(|input| input.ty() == IntType::Unbounded);
            if stays_own { chosen.cast(IntType::Unbounded) } else { chosen }
        };
        let merge = |a: &Int, b: &Int| match condition {
            Ok(condition) => Some(select(condition, a, b)),
            // An unknown condition may be a compile-time one, and then two static values stay static.
            Err(_) if a.is_static() && b.is_static() => None,
            Err(_) => Some(select(&Int::opaque("?", IntType::Bool), a, b)),
        };
        let differs = || match condition {
            Ok(condition) => Unknown::because("it differs between the branches of a run-time condition")
                .made_of(condition.symbols()),
            Err(unknown) => unknown.derived(),
        };
        match decided {
            Some(holds) if !matches!((then, otherwise), (Value::Int(_), Value::Int(_))) => {
                if holds { then } else { otherwise }.clone()
            }
            _ => self.cover(then, otherwise, &merge, &differs, 0),
        }
    }

    /// What the compiler has against a variable that has these `values` where paths meet, and where to say so.
    pub(super) fn refusal_to_join(
        &self,
        name: &str,
        values: [&Value; 2],
        condition: Option<&Int>,
    ) -> Option<(Obligation, Span)> {
        let message = self.compiler?.refuses_to_join(name, values, condition)?;
        let sites = values.into_iter().filter_map(|value| value.integer()?.mention());
        Some((Obligation::Refused(message.into()), sites.max().unwrap_or(self.statement)))
    }

    /// What a variable that a loop's body takes from `before` to `after` holds in any iteration, or
    /// `None` if `before` already covers that.
    pub(super) fn widen(
        &mut self,
        name: &str,
        before: &Value,
        after: &Value,
        widened: &mut Widened,
    ) -> Option<Value> {
        if before.is_same(after) || matches!(before, Value::Unknown(_)) {
            return None;
        }
        let (is_compiled, times) = (self.mode != Mode::Host, widened.times);
        // A plain function that compiled code calls is still run by the interpreter.
        let is_interpreted = !is_compiled || self.compiler.is_none() && !self.is_in_compiled_function();
        let integers = RefCell::new(&mut widened.integers);
        let merge = |a: &Int, b: &Int| {
            let ty = match a.ty().promote(b.ty()) {
                // The interpreter's own integers never become run-time values.
                _ if is_interpreted && a.ty() == IntType::Unbounded && (!is_compiled || b.ty() == a.ty()) => {
                    return None;
                }
                IntType::Unbounded => IntType::holding(a.range().hull(b.range())),
                ty => ty,
            };
            // A widened integer only needs to lose divisors that the body does not keep.
            let is_covered = a.ty() == ty && b.divisor().checked_rem(a.divisor()) == Some(0);
            if is_covered && integers.borrow().contains(a) {
                return Some(a.clone());
            }
            let divisor = if times + 1 < MAX_WIDENINGS { gcd(a.divisor(), b.divisor()) } else { 1 };
            let wider = Input::named(name, ty).kind(InputKind::Opaque).divisible_by(divisor);
            let wider = match running_total(b).filter(|_| is_compiled) {
                Some(load) => wider.loaded_at(load).int(),
                None => wider.int(),
            };
            integers.borrow_mut().push(wider.clone());
            Some(wider)
        };
        let subject = || if name.is_empty() { "a list".into() } else { format!("`{name}`") };
        let differs = || Unknown::because(format!("{} changes from one iteration to the next", subject()));
        let wider = self.cover(before, after, &merge, &differs, 0);
        if self.is_no_wider(&wider, before) {
            return None;
        }
        widened.times += 1;
        Some(if times < MAX_WIDENINGS { wider } else { differs().into() })
    }

    /// Whether `cover` made of `before` no more than a copy.
    fn is_no_wider(&self, covering: &Value, before: &Value) -> bool {
        match (covering, before) {
            _ if covering.is_same(before) => true,
            (_, Value::Unknown(_)) => true,
            (Value::Tuple(new), Value::Tuple(old)) => {
                new.iter().zip(old.iter()).all(|(new, old)| self.is_no_wider(new, old))
            }
            (Value::List(new), Value::List(old)) => {
                self.is_no_wider(&self.contents(*new), &self.contents(*old))
            }
            (Value::Object(new), Value::Object(old)) => self.store.entries(old.fields).all(|(name, old)| {
                self.field(new.fields, name).is_some_and(|new| self.is_no_wider(new, old))
            }),
            _ => false,
        }
    }

    fn cover(
        &mut self,
        a: &Value,
        b: &Value,
        merge: Merge,
        differs: &dyn Fn() -> Unknown,
        depth: usize,
    ) -> Value {
        let covered = match (a, b) {
            _ if a.is_same(b) => Some(a.clone()),
            (Value::Int(a), Value::Int(b)) => merge(a, b).map(Value::Int),
            (Value::Unknown(_), _) | (_, Value::Unknown(_)) if self.is_surveying() => {
                self.survey_either(a, b)
            }
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => Some(Value::tuple(
                a.iter().zip(b.iter()).map(|(a, b)| self.cover(a, b, merge, differs, depth)),
            )),
            (Value::List(a), Value::List(b)) if depth == 0 => {
                let contents = self.cover(&self.contents(*a), &self.contents(*b), merge, differs, depth + 1);
                let table = self.new_table();
                self.set_contents(table, contents);
                Some(Value::List(table))
            }
            (Value::Object(a), Value::Object(b))
                if depth == 0 && std::sync::Arc::ptr_eq(&a.class, &b.class) =>
            {
                let object = self.new_object(&a.class);
                for (name, own) in self.fields(a.fields) {
                    let other = self.field(b.fields, &name).cloned().unwrap_or_else(|| own.clone());
                    let field = self.cover(&own, &other, merge, differs, depth + 1);
                    self.set_field(object.fields, name, field);
                }
                Some(Value::Object(object))
            }
            (Value::Model(model), _) => match a.integer().zip(b.integer()) {
                Some((own, other)) if a.with_integer(other.clone()).is_same(b) => {
                    merge(own, other).map(|both| a.with_integer(both))
                }
                Some((own, other)) if own.ty() == other.ty() => model
                    .covering(b)
                    .map(|rest| merge(own, other).map_or(rest.clone(), |both| rest.with_integer(both))),
                _ => model.covering(b),
            },
            (Value::Layout(a), Value::Layout(b)) => cover_layouts(a, b, merge).map(Value::Layout),
            (Value::Pointer(a), Value::Pointer(b)) => cover_pointers(a, b, merge).map(Value::from),
            (Value::Tensor(a), Value::Tensor(b)) => cover_tensors(a, b, merge).map(Value::Tensor),
            _ => None,
        };
        covered.unwrap_or_else(|| {
            let unknown =
                Value::first_unknown([a, b]).map_or_else(differs, |own| own.also_lacking(&differs()));
            let is_layout = a.subject().is_some() && b.subject().is_some();
            if is_layout { unknown.into_layout() } else { unknown }.into()
        })
    }
}

/// Where the last term of `sum` is loaded. A total of lengths from memory is an index from memory too.
fn running_total(sum: &Int) -> Option<Span> {
    match sum.op()? {
        Op::Binary(BinOp::Add, _, term) | Op::Select(_, term, _) | Op::Cast(term) => running_total(term),
        Op::Input(input) => input.origin().filter(|_| input.is_loaded()),
        _ => None,
    }
}

/// Layouts of one type to the toolchain, which differ only in their run-time entries.
fn cover_layouts(a: &Layout, b: &Layout, merge: Merge) -> Option<Layout> {
    if a == b {
        return Some(a.clone());
    }
    (a.modes().is_congruent(b.modes()) && a.swizzled() == b.swizzled()).then_some(())?;
    let entry = |a: &Int, b: &Int| {
        if a == b { Some(a.clone()) } else { merge(a, b).filter(|_| !a.is_static() && !b.is_static()) }
    };
    let mut others = b.modes().leaves();
    let modes = a.modes().try_expand(&mut |own| {
        let other = others.next().filter(|other| other.stride.basis == own.stride.basis).ok_or(())?;
        let mut mode = own.clone();
        mode.extent = entry(&own.extent, &other.extent).ok_or(())?;
        mode.stride = Stride::new(entry(&own.stride.scale, &other.stride.scale).ok_or(())?, own.stride.basis);
        Ok::<_, ()>(Tree::Leaf(mode))
    });
    a.with_modes(modes.ok()?).ok()
}

fn cover_pointers(a: &Pointer, b: &Pointer, merge: Merge) -> Option<Pointer> {
    // Nothing is read through a null pointer.
    if a.allocation.is_null || b.allocation.is_null {
        return Some(if a.allocation.is_null { b } else { a }.clone());
    }
    ((a.element, a.space, a.swizzle) == (b.element, b.space, b.swizzle)).then_some(())?;
    let offset = merge(&a.offset().0, &b.offset().0);
    if let Some(offset) = offset.filter(|_| a.with_offset(b.offset().clone()) == *b) {
        return Some(a.with_offset(Elements(offset)));
    }
    let is_anonymous = a.allocation.size.is_none() && a.offset().0.constant() == Some(0);
    let alignment = a.alignment().min(b.alignment());
    if is_anonymous && a.alignment() == alignment {
        return Some(a.clone());
    }
    Some(Pointer::outside(a.space, a.element).aligned(alignment).swizzled(a.swizzle))
}

fn cover_tensors(a: &Tensor, b: &Tensor, merge: Merge) -> Option<Tensor> {
    let layout = cover_layouts(a.layout(), b.layout(), merge)?;
    let storage = match (a.storage(), b.storage()) {
        (own, other) if own == other => own.clone(),
        (Storage::Memory(a), Storage::Memory(b)) => Storage::Memory(cover_pointers(a, b, merge)?),
        (Storage::Coordinates(a), Storage::Coordinates(b)) if a.is_congruent(b) => {
            let mut others = b.leaves();
            let origin = a.try_expand(&mut |own| {
                let other = others.next().ok_or(())?;
                if own == other { Ok(own.clone()) } else { merge(own, other).ok_or(()) }.map(Tree::Leaf)
            });
            Storage::Coordinates(origin.ok()?)
        }
        _ => return None,
    };
    Some(if a.root() == b.root() {
        a.derived(storage, layout).with_picks(Vec::new())
    } else {
        Tensor::over(storage, layout)
    })
}
