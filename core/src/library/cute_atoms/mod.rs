//! Atoms, tiled copies and MMAs, TMA, and the calls that move data or obtain shared memory.
//!
//! One set of models serves every language. [`dsl`] and [`cpp`] only say which name means what, and
//! a worksheet may use either's names.

mod agreement;
mod allocator;
mod arguments;
mod barriers;
mod blackwell;
mod copy_model;
mod copying;
mod cpp;
mod dsl;
mod dsl_ops;
mod geforce;
mod hopper;
mod mma_model;
mod named_barrier;
mod pipeline;
mod pipeline_state;
mod script;
mod storage;
mod symbol;
mod tma;

pub(crate) use allocator::{claim_dynamic, claim_rest, claim_shared};
pub(crate) use copying::{fill, touch};

use self::arguments::Reading;
use self::storage::Vocabulary;
use self::symbol::Fields;
use crate::eval::{Call, Library, Machine, Native, Outcome, Value};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::{Language, Span};

pub(super) struct CuteAtoms;

const THREAD_INDEX: Native = Native::new("thread_index", |call| {
    let threads = Int::fixed(call.count(0, "threads")?);
    let index = Input::named("thread", IntType::I32).counting_below(&threads);
    Ok(index.kind(InputKind::Thread(0)).originating_at(call.span).int().into())
});

/// The functions that the DSL and C++ spell alike.
fn shared_function(name: &str) -> Option<Value> {
    Native::find(copying::FUNCTIONS, name).or_else(|| Native::find(copy_model::CONSTRUCTORS, name))
}

/// The atom and the tensor of the DSL's `TmaInfo`.
fn tma_pair(value: &Value) -> Option<Vec<Value>> {
    let info = value.as_model::<Fields>().filter(|fields| fields.class == tma::INFO)?;
    Some(info.fields.iter().take(2).map(|(_, value)| value.clone()).collect())
}

impl Library for CuteAtoms {
    fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        let Value::Native(class) = class else { return None };
        Some(value.as_model::<Fields>()?.class == class.name)
    }

    fn item(&self, machine: &mut Machine, path: &str, _: Span) -> Option<Value> {
        match machine.language() {
            Language::Python => dsl::item(path.strip_prefix("cutlass.")?),
            Language::Cpp if path == "cutlass.gemm.collective.detail.ss_smem_selector" => {
                Some(cpp::SMEM_SELECTOR.into())
            }
            Language::Cpp => {
                path.strip_prefix("cute.").and_then(|path| cpp::item(path).or_else(|| shared_function(path)))
            }
            _ if path == THREAD_INDEX.name => Some(THREAD_INDEX.into()),
            _ => {
                let path = path.strip_prefix("cute.").unwrap_or(path);
                cpp::item(path).or_else(|| dsl::item(path))
            }
        }
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        if let Value::External(path) = callee {
            barriers::note_call(path, call);
        }
        None
    }

    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        if let Some(generic) = object.as_model::<Vocabulary>() {
            return Some(generic.instantiate(index));
        }
        Some(Ok(machine.index(&Value::tuple(tma_pair(object)?), index, span)))
    }

    fn items(&self, _: &mut Machine, value: &Value) -> Option<Vec<Value>> {
        tma_pair(value)
    }
}
