//! The enumerations that choose among instructions, and objects that only hold values.

use super::arguments::Reading;
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::hardware::Major;
use crate::layout::Dialect;
use crate::num::Int;
use crate::source::Span;

/// An enumeration: its name, and its members with their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Family(&'static str, &'static [(&'static str, i128)]);

pub(super) const MAJOR: Family = Family("OperandMajorMode", &[("K", 0), ("MN", 1)]);
pub(super) const ORDER: Family = Family("LayoutEnum", &[("ROW_MAJOR", 0), ("COL_MAJOR", 1)]);
pub(super) const SOURCE: Family = Family("OperandSource", &[("SMEM", 0), ("RMEM", 1), ("TMEM", 2)]);
pub(super) const GROUP: Family = Family("CtaGroup", &[("ONE", 1), ("TWO", 2)]);
pub(super) const PACK: Family = Family("Pack", &[("NONE", 0), ("PACK_16b_IN_32b", 1)]);
pub(super) const UNPACK: Family = Family("Unpack", &[("NONE", 0), ("UNPACK_32b_IN_16b", 1)]);
pub(super) const REPEAT: Family = Family(
    "Repetition",
    &[("x1", 1), ("x2", 2), ("x4", 4), ("x8", 8), ("x16", 16), ("x32", 32), ("x64", 64), ("x128", 128)],
);
pub(super) const ATOM_KIND: Family = Family(
    "SmemLayoutAtomKind",
    &[
        ("MN_INTER", 1),
        ("MN_SW32", 2),
        ("MN_SW64", 3),
        ("MN_SW128", 4),
        ("MN_SW128_32B", 5),
        ("K_INTER", 6),
        ("K_SW32", 7),
        ("K_SW64", 8),
        ("K_SW128", 9),
    ],
);

impl Family {
    pub(super) fn named(name: &str) -> Option<Value> {
        let all = [MAJOR, ORDER, SOURCE, GROUP, PACK, UNPACK, REPEAT, ATOM_KIND];
        all.into_iter().find(|family| family.0 == name).map(Value::model)
    }

    pub(super) fn member(self, value: i128) -> Outcome {
        let member = self.find(|_, own| own == value);
        member.ok_or_else(|| Unknown::mistake(format!("`{}` has no member {value}", self.0)))
    }

    pub(super) fn find(self, wanted: impl Fn(&str, i128) -> bool) -> Option<Value> {
        let &(name, value) = self.1.iter().find(|&&(name, value)| wanted(name, value))?;
        Some(Value::model(Symbol { family: self, name, value }))
    }

    /// The member of this enumeration that `value` is.
    pub(super) fn read(self, value: &Value) -> Result<Symbol, Unknown> {
        let symbol = value.as_model::<Symbol>().filter(|symbol| symbol.family.0 == self.0);
        symbol.copied().ok_or_else(|| value.is_not(&format!("a member of `{}`", self.0)))
    }
}

impl Model for Family {
    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Family>().is_some_and(|other| other.0 == self.0)
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.0);
    }

    fn kind(&self) -> &'static str {
        "an enumeration"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "from_tensor" if self.0 == ORDER.0 => {
                Some(Ok(Native::new("from_tensor", order_of_tensor).into()))
            }
            _ => self.find(|own, _| own == name).map(Ok),
        }
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        Some(call.required(0, "value").and_then(|value| {
            match &value {
                Value::Text(text) => self
                    .find(|name, _| name.eq_ignore_ascii_case(text))
                    .ok_or_else(|| value.is_not("a member's name")),
                Value::Model(_) => self.read(&value).map(|_| value.clone()),
                _ => self.member(value.as_known()?),
            }
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Symbol {
    family: Family,
    pub(super) name: &'static str,
    pub(super) value: i128,
}

impl Model for Symbol {
    fn kind(&self) -> &'static str {
        "a member of an enumeration"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((self.family.0, self.name));
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let method = |run| Some(Ok(Value::from(Native::new("major mode", run)).bound_to(this.clone())));
        match (name, self.family.0 == ORDER.0) {
            ("name", _) => Some(Ok(Value::Text(self.name.into()))),
            ("value", true) => Some(Ok(Value::Text(self.name.to_lowercase().into()))),
            ("value", _) if [REPEAT.0, GROUP.0].contains(&self.family.0) => Some(Ok(Value::int(self.value))),
            ("mma_major_mode" | "sm90_mma_major_mode", true) => {
                method(|call| MAJOR.member(call.major(0, "self")? as i128))
            }
            ("is_k_major_a" | "is_k_major_b" | "is_n_major_c", true) => {
                method(|call| Ok((call.major(0, "self")? == Major::K).into()))
            }
            ("is_m_major_a" | "is_n_major_b" | "is_m_major_c", true) => {
                method(|call| Ok((call.major(0, "self")? == Major::Mn).into()))
            }
            _ => self.family.find(|own, _| own == name).map(Ok),
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn show(&self, _: Dialect) -> Option<String> {
        Some(format!("{}.{}", self.family.0, self.name))
    }
}

/// The contiguous mode that a major mode or a `LayoutEnum` stands for.
pub(super) fn major(value: &Value) -> Result<Major, Unknown> {
    let symbol = MAJOR.read(value).or_else(|_| ORDER.read(value))?;
    Ok(if symbol.value == 0 { Major::K } else { Major::Mn })
}

/// The leading mode is the first that has a stride of 1 and an extent that is not.
fn order_of_tensor(call: &mut Call) -> Outcome {
    let tensor = call.tensor(0, "tensor")?;
    let leads = |mode: &crate::layout::Mode| {
        mode.stride.as_int().and_then(Int::static_value) == Some(1) && !mode.is_unit()
    };
    match tensor.layout().modes().items().iter().position(|mode| mode.leaves().any(leads)) {
        Some(0) => ORDER.member(1),
        Some(1) => ORDER.member(0),
        _ => Err(Unknown::mistake("neither of the tensor's first two modes has a static stride of 1")),
    }
}

/// An object that is read for its fields, such as the description of an instruction.
#[derive(Debug)]
pub(super) struct Fields {
    pub(super) class: &'static str,
    pub(super) fields: Vec<(&'static str, Value)>,
}

impl Fields {
    /// The call's arguments, by these names. Those left out are absent.
    pub(super) fn of_call(call: &Call, names: &[&'static str]) -> Fields {
        let given = |(at, name): (usize, &&'static str)| Some((*name, call.optional(at, name)?));
        Fields { class: call.name, fields: names.iter().enumerate().filter_map(given).collect() }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    pub(super) fn need(&self, name: &str) -> Result<&Value, Unknown> {
        self.get(name)
            .ok_or_else(|| Unknown::mistake(format!("`{}` needs its argument `{name}`", self.class)))
    }

    /// Gives a field its value if it has none.
    pub(super) fn or_else(&mut self, name: &'static str, value: impl Into<Option<Value>>) {
        if self.get(name).is_none() {
            self.fields.extend(value.into().map(|value| (name, value)));
        }
    }
}

impl Model for Fields {
    fn kind(&self) -> &'static str {
        "the description of an instruction"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.class);
        for (name, value) in &self.fields {
            into.data(name);
            into.value(value);
        }
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        self.get(name).cloned().map(Ok)
    }
}
