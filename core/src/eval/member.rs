//! Reading the parts of a value: attributes, subscripts and items.

use super::limits::MAX_ITEMS;
use super::{Machine, Outcome, TableId, Unknown, Value};
use crate::num::Int;
use crate::source::Span;
use crate::syntax::submodule;

/// The entry of a list's or a dictionary's table that holds its items, as one tuple.
const ITEMS: &str = "";

impl Machine<'_> {
    pub(crate) fn attribute(&mut self, object: &Value, name: &str, span: Span) -> Value {
        if let Some(member) = self.modelled_member(object, name, span) {
            return member;
        }
        let outcome = self.find_attribute(object, name, span).unwrap_or_else(|| match object {
            // A Python package needs no file of its own, so its modules may be found where it was not.
            Value::External(path) if self.toolchain.has_packages => {
                Ok(self.module(&submodule(path.trim_start_matches(super::import::NOT_FOUND), name), span))
            }
            Value::External(path) => Ok(Value::External(format!("{path}.{name}").into())),
            Value::Unknown(unknown) => Err(self.read_part(unknown, format_args!(".{name}"))),
            Value::Object(object) => {
                Err(Unknown::input(&format!("self.{name}"), object.class.definition.span))
            }
            Value::Module(package, table) => Ok(self.submodule_of(package, *table, name, span)),
            _ => Err(Unknown::mistake(format!("{} has no known member `{name}`", object.kind()))),
        });
        let is_layout = matches!(object, Value::Unknown(unknown) if unknown.is_layout()) && name == "layout";
        let outcome = outcome.map_err(|unknown| if is_layout { unknown.into_layout() } else { unknown });
        let value = self.settle(outcome, span);
        self.or_stated_member(object, name, value)
    }

    /// A member of a package that is modelled. What it is depends on its path alone, and finding it takes long.
    fn modelled_member(&mut self, object: &Value, name: &str, span: Span) -> Option<Value> {
        let (Value::External(module), true) = (object, self.toolchain.has_packages) else { return None };
        let path = [module, ".", name].concat();
        if self.noted(&path).is_none() && self.is_modelled(module) && self.is_modelled(&path) {
            let member =
                self.library_item(&path, span).unwrap_or_else(|| Value::External(path.as_str().into()));
            self.note(path.as_str(), member);
        }
        self.noted(&path).cloned()
    }

    /// `None` if neither the user's code nor a library defines the attribute.
    pub(crate) fn find_attribute(&mut self, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        let defined = match object {
            Value::Object(object) => self.defined_member(object, name, span).map(Ok),
            Value::Class(class) => self
                .class_member(class.lineage(), name)
                .map(|member| Ok(self.bind_member(member, object, span))),
            Value::Module(module, table) => self
                .visible_in(*table, name, span, &mut Vec::new())
                .or_else(|| self.library_member(module, *table, name, span))
                .map(Ok),
            Value::External(path) => self.library_item(&format!("{path}.{name}"), span).map(Ok),
            Value::Model(model) => model.attribute(object, self, name, span),
            _ => None,
        };
        defined.or_else(|| self.ask(|library, machine| library.attribute(machine, object, name, span)))
    }

    pub(crate) fn index(&mut self, object: &Value, index: &Value, span: Span) -> Value {
        self.note_subscript(object, index, false, span);
        let outcome = self.ask(|library, machine| library.index(machine, object, index, span));
        let outcome = outcome.unwrap_or_else(|| self.index_container(object, index));
        let is_view = matches!(object, Value::Unknown(_) | Value::Tensor(_)) && keeps_a_mode(index);
        self.settle(outcome.map_err(|unknown| if is_view { unknown.into_layout() } else { unknown }), span)
    }

    fn index_container(&mut self, object: &Value, index: &Value) -> Outcome {
        match (object, index) {
            (Value::Unknown(unknown), Value::Int(at)) if at.constant().is_some() => {
                Err(self.read_part(unknown, format_args!("[{}]", at.formula())))
            }
            (Value::Dict(_), _) => {
                let entries = self.entries(object)?;
                if let Value::Unknown(input) = index {
                    self.survey_choice(input, entries.iter().map(|(key, _)| key.clone()));
                }
                let entry = entries.into_iter().find(|(key, _)| self.are_equal(key, index) == Some(true));
                let absent =
                    || index.unknown_part().unwrap_or_else(|| Unknown::because("a key is not known"));
                entry.map(|(_, value)| value).ok_or_else(absent)
            }
            (Value::Tuple(items), Value::Slice(bounds)) => Ok(Value::tuple(sliced(items, bounds)?)),
            (Value::List(_), Value::Slice(bounds)) => {
                let items = sliced(&self.items(object)?, bounds)?;
                Ok(self.new_list(items))
            }
            (Value::Tuple(items), _) => self.item_at(items, index.as_int()?),
            (Value::List(_), _) => {
                let items = self.items(object)?;
                self.item_at(&items, index.as_int()?)
            }
            _ => {
                Err(Value::first_unknown([object, index])
                    .unwrap_or_else(|| object.is_not("something to index")))
            }
        }
    }

    fn item_at(&mut self, items: &[Value], index: &Int) -> Outcome {
        if let Some(at) = index.known() {
            let outside = || Unknown::mistake(format!("there is no item {at} among {}", items.len()));
            return position(at, items.len()).map(|at| items[at].clone()).ok_or_else(outside);
        }
        let (last, others) = items.split_last().ok_or_else(|| Unknown::mistake("there are no items"))?;
        let choices = others.iter().enumerate().rev();
        Ok(choices.fold(last.clone(), |rest, (at, item)| self.join(&Ok(index.is_equal_to(at)), item, &rest)))
    }

    /// The items of a tuple, a list, a dictionary's keys, a short count, or what a library offers.
    pub(crate) fn items(&mut self, value: &Value) -> Result<Vec<Value>, Unknown> {
        let items = match value {
            Value::Tuple(items) => items.to_vec(),
            Value::List(table) => return self.items(&self.contents(*table)),
            Value::Dict(_) => self.entries(value)?.into_iter().map(|(key, _)| key).collect(),
            Value::Count(count) => {
                let length = count
                    .length()
                    .known()
                    .ok_or_else(|| Unknown::because("a range has an unknown length"))?;
                if length > MAX_ITEMS as i128 {
                    return Err(Unknown::past_limit(format!(
                        "a range has more than {MAX_ITEMS} items, the limit"
                    )));
                }
                (0..length).map(|step| Value::Int(count.at(&step.into()))).collect()
            }
            _ => self
                .ask(|library, machine| library.items(machine, value))
                .ok_or_else(|| value.is_not("a sequence"))?,
        };
        self.spend(items.len() as u64 / 8)?;
        Ok(items)
    }

    /// The keys and values of a dictionary.
    pub(crate) fn entries(&mut self, value: &Value) -> Result<Vec<(Value, Value)>, Unknown> {
        let Value::Dict(table) = value else { return Err(value.is_not("a dictionary")) };
        let pair = |entry: &Value| match entry {
            Value::Tuple(pair) if pair.len() == 2 => Ok((pair[0].clone(), pair[1].clone())),
            _ => Err(entry.is_not("a key and a value")),
        };
        self.items(&self.contents(*table))?.iter().map(pair).collect()
    }

    /// What a list or a dictionary holds: a tuple, or an unknown.
    pub(crate) fn contents(&self, table: TableId) -> Value {
        self.store.get(table, ITEMS).cloned().unwrap_or_else(|| Value::tuple([]))
    }

    pub(crate) fn set_contents(&mut self, table: TableId, contents: Value) {
        let contents = contents.within_limits().unwrap_or_else(|unknown| unknown.derived().into());
        self.store.set(table, ITEMS.into(), contents);
    }

    pub(crate) fn new_list(&mut self, items: impl IntoIterator<Item = Value>) -> Value {
        let table = self.new_table();
        self.set_contents(table, Value::tuple(items));
        Value::List(table)
    }

    pub(crate) fn new_dict(&mut self, entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let table = self.new_table();
        self.set_contents(
            table,
            Value::tuple(entries.into_iter().map(|(key, value)| Value::tuple([key, value]))),
        );
        Value::Dict(table)
    }

    /// `object[index] = value`
    pub(crate) fn store_item(&mut self, object: &Value, index: &Value, value: Value, span: Span) {
        self.note_subscript(object, index, true, span);
        if self.ask(|library, machine| library.store(machine, object, index, &value, span)).is_some() {
            return;
        }
        let (Value::List(table) | Value::Dict(table)) = object else { return };
        let contents = match object {
            Value::List(_) => self.items(object).and_then(|mut items| {
                let at = position(index.as_known()?, items.len());
                items[at.ok_or_else(|| Unknown::because("an index is outside its list"))?] = value;
                Ok(items)
            }),
            _ => self.entries(object).and_then(|mut entries| {
                index.unknown_part().map_or(Ok(()), Err)?;
                match entries.iter().position(|(key, _)| self.are_equal(key, index) == Some(true)) {
                    Some(at) => entries[at].1 = value,
                    None => entries.push((index.clone(), value)),
                }
                Ok(entries.into_iter().map(|(key, value)| Value::tuple([key, value])).collect())
            }),
        };
        self.set_contents(*table, contents.map_or_else(|unknown| unknown.derived().into(), Value::tuple));
    }
}

/// Whether a subscript holds a `None`, and so slices a tensor.
pub(super) fn keeps_a_mode(index: &Value) -> bool {
    match index {
        Value::Tuple(items) => items.iter().any(keeps_a_mode),
        other => matches!(other, Value::None),
    }
}

/// Negative indices count from the end.
fn position(index: i128, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i128 } else { index }).ok().filter(|&at| at < length)
}

fn sliced(items: &[Value], [start, stop, step]: &[Value; 3]) -> Result<Vec<Value>, Unknown> {
    let part = |part: &Value| if matches!(part, Value::None) { Ok(None) } else { part.as_known().map(Some) };
    let (length, step) = (items.len() as i128, part(step)?.unwrap_or(1));
    if step == 0 {
        return Err(Unknown::mistake("a slice cannot step by 0"));
    }
    let (first, last) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let clamp = |at: i128| if at < 0 { at + length } else { at }.clamp(first, last);
    let (from, to) = if step > 0 { (first, last) } else { (last, first) };
    let (from, to) = (part(start)?.map_or(from, clamp), part(stop)?.map_or(to, clamp));
    let positions = std::iter::successors(Some(from), |at| Some(at + step));
    Ok(positions
        .take_while(|at| (to - at) * step.signum() > 0)
        .map(|at| items[at as usize].clone())
        .collect())
}
