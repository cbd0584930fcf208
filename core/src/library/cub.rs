//! CUB's `BlockReduce`, as far as it orders threads and uses its `TempStorage`.
//!
//! Each warp leaves its part in the storage, the block meets, and thread 0 gathers the parts. No barrier follows, so
//! whoever uses the storage next has to bring one.

use super::cpp::{Type, address_in};
use crate::eval::{Call, Fingerprint, Generic, Library, Machine, Model, Native, Outcome, Unknown, Value};
use crate::flow::Synchronisation;
use crate::hardware::banks::WARP;
use crate::layout::Layout;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{ElementType, Elements, Tensor};

pub(super) struct Cub;

/// Stands for one warp's part, whatever its type.
const PART: ElementType = ElementType::Unsigned(8);

impl Library for Cub {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        match path.strip_prefix("cub.").unwrap_or(path) {
            "cub" => Some(Value::External(path.into())),
            "BlockReduce" => Some(Value::model(Generic(Native::new("BlockReduce", instantiate)))),
            "Sum" | "Min" | "Max" | "ArgMin" | "ArgMax" if path.starts_with("cub.") => Some(
                Native::new("cub.operator", |_| Err(Unknown::because("it is one of CUB's operators"))).into(),
            ),
            _ => None,
        }
    }
}

/// The class, or with its `storage` an object.
#[derive(Debug)]
pub(super) struct BlockReduce {
    storage: Option<Value>,
}

fn instantiate(_: &mut Call) -> Outcome {
    Ok(Value::model(BlockReduce { storage: None }))
}

impl Model for BlockReduce {
    fn kind(&self) -> &'static str {
        "a reduction of CUB"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values(&self.storage);
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        Some(Ok(Value::model(BlockReduce { storage: Some(call.given(0, "storage").unwrap_or(Value::None)) })))
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        match (name, &self.storage) {
            ("TempStorage", _) => {
                let length = Err(Unknown::because("the size of CUB's storage is not modelled"));
                Some(
                    Type::Array { element: PART.into(), length, written: Some(span), is_class: true }.value(),
                )
            }
            ("Sum" | "Reduce", Some(storage)) => {
                Some(Ok(Value::from(Native::new("cub.reduce", reduce)).bound_to(storage.clone())))
            }
            _ => None,
        }
    }
}

fn reduce(call: &mut Call) -> Outcome {
    let (storage, span) = (call.required(0, "storage")?, call.span);
    let launch = call.machine.launch(IntType::U32);
    let ([x, y, z], [width, height, _]) = (&launch.thread_index, &launch.block);
    let thread = x + width * (y + height * z);
    // The part of the second warp shows the order as well as any.
    let part = address_in(call.machine, &storage).map(|it| it.recast(PART).advanced(&Elements(1.into())));
    let touch = |machine: &mut Machine, who: Int, is_store| {
        machine.choose(&who.into(), |machine, holds| {
            if let Some(part) = part.clone().filter(|_| holds) {
                machine.act_on(Tensor::new(part, Layout::unit()), is_store, span);
            }
            Value::None
        })
    };
    touch(call.machine, thread.is_equal_to(WARP), true);
    call.machine.synchronise(Synchronisation::Block, span);
    touch(call.machine, thread.is_equal_to(0), false);
    Err(Unknown::because("it is computed by all threads together"))
}
