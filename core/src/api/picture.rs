//! Which pictures a subject has, and what goes into each.

use super::Subject;
use crate::eval::{Arithmetic, Obligation, Operation};
use crate::hardware::{End, Operand, ThreadValueMap, Tiling, Transfer};
use crate::layout::{self, Algebra, Dialect, Layout, Report, Spell, Swizzled};
use crate::num::{Assignment, Input, Int};
use crate::scene::{
    Body, Camera, Choices, Controls, Inputs, Map, Picture, PictureError, Point, Theme, View, views,
};
use crate::view::{AddressSpace, Elements, Pointer, Tensor};

/// The largest drawing for a hover.
const HOVER_SIZE: Point = [620.0, 380.0];
/// The most threads in a block, beyond which mode 0 cannot stand for threads.
const MOST_THREADS: i128 = 1024;

type Drawn = Result<Picture, PictureError>;

#[doc(hidden)]
impl Subject {
    /// The ways in which it can be drawn, the most telling first.
    pub fn views(&self) -> Vec<View> {
        let obligation = &self.record.obligation;
        let mut offered = match obligation {
            Obligation::Algebra(operation) => {
                // The steps inside a partition or a tiled copy matter only if one of them went wrong.
                let matters = operation.result.is_some() || self.code.is_some();
                let is_composition = matters && composed(operation.principal()).is_some();
                let is_tiling =
                    operation.tiling.as_ref().is_some_and(|tiling| !tiling.source.has_coordinate_strides());
                let tiles = (is_tiling && operation.result.is_some()).then_some(View::Tiles);
                // The composition inside a divide is a detail, unless it is what went wrong.
                let mut views: Vec<_> =
                    tiles.into_iter().chain(is_composition.then_some(View::Composition)).collect();
                if self.code.is_some() {
                    views.reverse();
                    views.extend((!is_composition).then_some(View::Operand));
                }
                views
            }
            Obligation::Arithmetic(arithmetic) if varied(arithmetic, &self.witness).is_some() => {
                vec![View::Overflow]
            }
            Obligation::Tiling(Tiling::Copy(_)) => vec![View::Copy],
            Obligation::Tiling(Tiling::Mma(_)) => vec![View::Mma],
            Obligation::Transfer(transfer) if uses_banks(transfer) => vec![View::Banks],
            Obligation::TileAccess(_) => vec![View::Programs],
            Obligation::Block(block) if super::tile_facts::access_by(block, &self.records).is_some() => {
                vec![View::Programs]
            }
            Obligation::Tensor(tensor) if is_part(tensor) => vec![View::Slice],
            Obligation::Slicing(slicing) if slicing.parent.pointer().is_some() => vec![View::Slice],
            Obligation::Subscripting(claim)
                if self.code.is_some()
                    && claim
                        .tensor
                        .as_ref()
                        .is_some_and(|tensor| tensor.layout().rank() == claim.subscripts.len()) =>
            {
                vec![View::Slice]
            }
            Obligation::Placement(tensor) if buffer(tensor).is_some() => vec![View::Allocation],
            _ => Vec::new(),
        };
        // A finding opens on what shows it, and the banks of an access show only their own conflicts.
        let is_beside_it = offered == [View::Banks] && self.code.is_some_and(|code| code != "bank-conflict");
        let at = if is_beside_it || matches!(self.code, Some("invalid-slice" | "assumed-contiguous")) {
            0
        } else {
            offered.len()
        };
        offered.splice(at..at, self.evidence());
        offered.extend(self.held_by_threads().map(|_| View::Threads));
        if let Some(layout) = self.drawn_layout() {
            let is_plain = !layout.has_coordinate_strides();
            let threads = layout.shape().product_each().leaves().next().and_then(Int::known);
            let could_be_threads = matches!(obligation, Obligation::Layout(_))
                && layout.rank() == 2
                && layout.is_static()
                && threads.is_some_and(|threads| threads % 8 == 0 && threads <= MOST_THREADS);
            let is_swizzled = layout.swizzled().is_some_and(|outer| outer.swizzle.bits() > 0);
            offered.extend((is_plain && is_swizzled).then_some(View::Swizzle));
            offered.push(View::Map);
            offered.extend(
                (is_plain && could_be_threads && layout.swizzled().is_none()).then_some(View::Threads),
            );
        }
        offered.extend(self.has_workbench().then_some(View::Workbench));
        offered
    }

    /// Whether its composition is only a step on the way to what the call gives, as in `tile_to_shape`.
    pub fn composes_on_the_way(&self) -> bool {
        let Obligation::Algebra(operation) = &self.record.obligation else { return false };
        let composed = operation.principal().result().map(Layout::size);
        self.code.is_none()
            && (operation.reports.len() > 1 || composed != operation.result.as_ref().map(Layout::size))
    }

    /// One of its [`views`](Self::views). Run-time inputs take their values from `choices`, or else from a
    /// finding's counterexample or from the code.
    pub fn picture(&self, view: View, choices: &Choices) -> Drawn {
        if view == View::Workbench {
            return self.workbench()?.picture(choices);
        }
        let mut inputs = Inputs::new(Controls::new(choices), self.witness.clone());
        let picture = self.draw(view, &mut inputs)?;
        Ok(picture.with_controls(inputs.controls))
    }

    /// Its layout beside another's, with their differences. `names` are their titles.
    pub fn compared_with(&self, other: &Subject, names: [&str; 2], choices: &Choices) -> Drawn {
        let mut inputs = Inputs::new(Controls::new(choices), Assignment::default());
        let (first, second) = (self.map(&mut inputs)?, other.map(&mut inputs)?);
        if [self, other].iter().any(|subject| subject.layout().is_some_and(Layout::has_coordinate_strides)) {
            return Err(PictureError("only layouts that map to offsets can be compared".into()));
        }
        Ok(views::comparison([(names[0], &first), (names[1], &second)]).with_controls(inputs.controls))
    }

    /// A small picture of it as an SVG document, for a hover.
    pub fn svg(&self, dark: bool) -> Option<String> {
        let views = self.views();
        let view = if self.layout().is_some() && self.held_by_threads().is_none() {
            View::Map
        } else {
            *views.first()?
        };
        let picture = self.picture(view, &Choices::new()).ok()?;
        let Body::Figure(figure) = &picture.body else { return None };
        let probe = picture.first_fault.map(|spot| figure.probe(spot)).unwrap_or_default();
        let theme = if dark { Theme::DARK } else { Theme::LIGHT };
        Some(figure.draw(&Camera::default(), figure.natural_size(HOVER_SIZE), &probe, &theme).to_svg())
    }

    /// The first rows and columns of its offsets as aligned text, if the code shows all its entries.
    pub fn text_grid(&self) -> Option<String> {
        Map::new(&self.drawn_layout()?, &Assignment::default()).ok().map(|map| views::text_grid(&map))
    }

    /// The type of its elements, if it is a tensor.
    #[doc(hidden)]
    pub fn element(&self) -> Option<crate::view::ElementType> {
        if let Obligation::Tensor(tensor) = &self.record.obligation { tensor.element() } else { None }
    }

    fn drawn_layout(&self) -> Option<Layout> {
        match &self.record.obligation {
            Obligation::Layout(layout) => Some(in_elements(layout)),
            Obligation::Tensor(tensor) => Some(as_stored(tensor)),
            Obligation::Linear(linear) => linear.cute.clone(),
            _ => None,
        }
    }

    fn map(&self, inputs: &mut Inputs) -> Result<Map, PictureError> {
        let layout = self.drawn_layout().ok_or_else(|| self.lacks("layout"))?;
        let map = inputs.map(&layout)?.of_elements(self.element().map(|element| element.bits()));
        let Obligation::Tensor(tensor) = &self.record.obligation else { return Ok(map) };
        let is_shared =
            |pointer: &&Pointer| pointer.space == AddressSpace::Shared && pointer.element.is_some();
        // A pointer's offset moves under its swizzle, and is then part of the map.
        let start = tensor.pointer().filter(is_shared).and_then(|pointer| match layout == *tensor.layout() {
            true => pointer.byte_offset(),
            false => pointer.with_offset(Elements(0.into())).byte_offset(),
        });
        Ok(match start {
            Some(start) => map.in_shared_memory(inputs.value(&start.0)?),
            None => map,
        })
    }

    fn lacks(&self, what: &str) -> PictureError {
        PictureError(format!("`{}` has no {what}", self.location.text()))
    }

    fn draw(&self, view: View, inputs: &mut Inputs) -> Drawn {
        let missing = || self.lacks(&format!("{} view", view.name()));
        if !self.views().contains(&view) {
            return Err(missing());
        }
        let drawn = match (view, &self.record.obligation) {
            (View::Map, _) => Some(views::layout_map(&self.map(inputs)?, &mut inputs.controls)),
            (View::Elements, _) => Some(self.touches()?),
            (View::Limits, _) => Some(self.limits()),
            (View::Shapes, _) => Some(self.shapes()),
            (View::Sectors, _) => Some(self.sectors()?),
            (View::Threads, _) => Some(match self.held_by_threads() {
                Some((layout, rows)) => {
                    views::thread_values(&inputs.map(&layout)?, Some(rows), &mut inputs.controls)
                }
                None => views::thread_values(&self.map(inputs)?, None, &mut inputs.controls),
            }),
            (View::Swizzle, _) => views::swizzle(&self.map(inputs)?),
            (View::Composition, Obligation::Algebra(operation)) => {
                composition(operation.principal(), inputs)?
            }
            (View::Operand, Obligation::Algebra(operation)) => {
                let report = operation.principal();
                let map = inputs.map(&in_elements(operand(report)))?;
                Some(views::operand(&map, report.operation, &mut inputs.controls))
            }
            (View::Tiles, Obligation::Algebra(operation)) => tiles(operation, self.dialect, inputs)?,
            (_, Obligation::Arithmetic(arithmetic)) => overflow(arithmetic, &self.witness, inputs)?,
            (_, Obligation::Tiling(tiling)) => threads(tiling, self.dialect, inputs)?,
            (View::Programs, _) => self.programs(inputs)?,
            (View::Banks, _) => Some(self.banks(inputs)?),
            (_, Obligation::Placement(tensor)) => allocation(tensor, inputs)?,
            (_, Obligation::Slicing(slicing)) => {
                Some(section(&slicing.parent, slicing.axis, slicing.range.taken(), inputs)?)
            }
            (_, Obligation::Tensor(tensor)) => part(tensor, inputs)?,
            (_, Obligation::Subscripting(claim)) => {
                let mut outside = None;
                for (axis, subscript) in claim.subscripts.iter().enumerate() {
                    if !(0..inputs.value(&subscript.extent)?).contains(&inputs.value(&subscript.position())?)
                    {
                        outside = outside.or(Some(axis));
                    }
                }
                let axis = outside.unwrap_or(0);
                let draw = |(tensor, subscript): (&Tensor, &crate::eval::Subscript)| {
                    section(tensor, axis, [subscript.position(), 1.into(), 1.into()], inputs)
                };
                claim.tensor.as_ref().zip(claim.subscripts.get(axis)).map(draw).transpose()?
            }
            _ => None,
        };
        drawn.ok_or_else(missing)
    }

    fn banks(&self, inputs: &mut Inputs) -> Drawn {
        let (pattern, fixed) = self.worst_access().map_err(PictureError)?;
        let fixed = fixed
            .map(|(access, layout)| (format!("with the tile as {}", layout.display(self.dialect)), access));
        let fixed = fixed.as_ref().map(|(remedy, access)| (remedy.as_str(), access));
        Ok(views::banks(&pattern.worst, fixed, &mut inputs.controls))
    }
}

impl From<layout::Error> for PictureError {
    fn from(error: layout::Error) -> Self {
        Self(error.to_string())
    }
}

/// A swizzle that waits for a pointer counts bytes; pictures count elements.
fn in_elements(layout: &Layout) -> Layout {
    let recast = layout.swizzled().and_then(|outer| outer.swizzle.recast(8, outer.pointer_bits?).ok());
    recast.map_or_else(|| layout.clone(), |swizzle| layout.with_swizzle(Swizzled::new(swizzle, 0)))
}

/// A tensor's layout, with its pointer's swizzle moved onto it.
fn as_stored(tensor: &Tensor) -> Layout {
    let moved = || {
        let pointer = tensor.pointer().filter(|_| tensor.layout().swizzled().is_none())?;
        let swizzle = pointer.swizzle?.recast(8, pointer.element?.bits()).ok()?;
        Some(tensor.layout().with_swizzle(Swizzled::new(swizzle, pointer.offset().0.clone())))
    };
    moved().unwrap_or_else(|| tensor.layout().clone())
}

fn composed(report: &Report) -> Option<(&Layout, &Layout)> {
    let layout::Subject::Composition { outer, inner } = &report.subject else { return None };
    (!outer.has_coordinate_strides() && !inner.has_coordinate_strides()).then_some((outer, inner))
}

/// The layout to blame for a step that has no picture of its own.
fn operand(report: &Report) -> &Layout {
    use layout::Subject::*;
    match &report.subject {
        Composition { inner, .. } if inner.has_coordinate_strides() => inner,
        Composition { outer: layout, .. }
        | Complement { layout, .. }
        | LeftInverse(layout)
        | RightInverse(layout)
        | CommonLayout(layout, _)
        | Recast { layout, .. }
        | TileToShape { block: layout, .. }
        | SwizzledSlice { layout, .. } => layout,
    }
}

fn composition(report: &Report, inputs: &mut Inputs) -> Result<Option<Picture>, PictureError> {
    let Some((outer, inner)) = composed(report) else { return Ok(None) };
    let (a, b) = (inputs.map(outer)?, inputs.map(inner)?);
    // A wrong answer is the thing to see, even in the dialect that would not give it.
    let result = report.toolchain.as_ref().ok().or(report.lawful.as_ref());
    let result = result.map(|result| inputs.map(&result.plain())).transpose()?;
    let witness = report.refutation().and_then(|refutation| refutation.witness).map(|witness| witness.index);
    Ok(Some(views::composition(&a, &b, result.as_ref(), witness).with_steps(report.steps())))
}

fn tiles(
    operation: &Operation,
    dialect: Dialect,
    inputs: &mut Inputs,
) -> Result<Option<Picture>, PictureError> {
    let (Some(tiling), Some(result)) = (&operation.tiling, &operation.result) else { return Ok(None) };
    let (mut algebra, source) = (Algebra::new(dialect), tiling.source.plain());
    let zipped = if tiling.is_product {
        algebra.zipped_product(&source, &tiling.tiler)
    } else {
        algebra.zipped_divide(&source, &tiling.tiler)
    }?;
    let tile = zipped.get(&[0])?.shape().product_each();
    inputs.sample_at_least(tile.leaves().filter_map(Int::known).max().unwrap_or(1));
    let [source, result, zipped] = [inputs.map(&source)?, inputs.map(&result.plain())?, inputs.map(&zipped)?];
    let steps = operation.reports.iter().flat_map(|report| report.steps()).collect();
    Ok(Some(views::tiles(&source, &result, &zipped, &mut inputs.controls).with_steps(steps)))
}

/// The input to plot against: the one that adds most to the value at the counterexample or at its largest.
fn varied(arithmetic: &Arithmetic, witness: &Assignment) -> Option<Input> {
    let inputs = arithmetic.value.inputs();
    let at = inputs.iter().fold(Assignment::default(), |at, input| {
        at.with(input, witness.get(input).unwrap_or(input.range().hi().min(1 << 31)))
    });
    let rest = |input: &Input| {
        arithmetic.value.evaluate(&at.clone().with(input, 0)).map_or(i128::MAX, i128::saturating_abs)
    };
    inputs.iter().min_by_key(|input| (rest(input), input.kind())).cloned()
}

fn overflow(
    arithmetic: &Arithmetic,
    witness: &Assignment,
    inputs: &mut Inputs,
) -> Result<Option<Picture>, PictureError> {
    let Some(input) = varied(arithmetic, witness) else { return Ok(None) };
    let (least, most) = inputs.range(&input);
    inputs.fix(&input, witness.get(&input).unwrap_or(least));
    inputs.value(&arithmetic.value)?;
    let range = (least, input.value().unwrap_or(most).max(least));
    Ok(Some(views::overflow(
        (arithmetic.purpose.noun(), &arithmetic.value),
        &input,
        range,
        inputs.assignment(),
    )))
}

fn threads(tiling: &Tiling, dialect: Dialect, inputs: &mut Inputs) -> Result<Option<Picture>, PictureError> {
    let mut algebra = Algebra::new(dialect);
    let mut drawn = |map: Option<ThreadValueMap>| {
        let map = map.ok_or_else(|| PictureError("its thread-value layout is not wholly known".into()))?;
        Ok::<_, PictureError>((inputs.map(&map.layout)?, [map.rows, map.columns]))
    };
    Ok(Some(match tiling {
        Tiling::Copy(copy) => {
            let (source, shape) = drawn(copy.map(&mut algebra, End::Source))?;
            let (destination, _) = drawn(copy.map(&mut algebra, End::Destination))?;
            views::copy(&source, &destination, shape, &mut inputs.controls)
        }
        Tiling::Mma(mma) => {
            let (a, [m, k]) = drawn(mma.map(&mut algebra, Operand::A))?;
            let (b, [n, _]) = drawn(mma.map(&mut algebra, Operand::B))?;
            let (c, _) = drawn(mma.map(&mut algebra, Operand::C))?;
            views::mma([&a, &b, &c], [m, n, k], &mut inputs.controls)
        }
    }))
}

fn uses_banks(transfer: &Transfer) -> bool {
    transfer.streams().any(|(_, stream)| stream.tensor.space() == Some(AddressSpace::Shared))
}

/// The bits in an element, the bytes before the tensor, and the bytes in its buffer.
fn buffer(tensor: &Tensor) -> Option<(u32, Int, &Int)> {
    let pointer = tensor.pointer()?;
    Some((pointer.element?.bits(), pointer.byte_offset()?.0, &pointer.allocation.size.as_ref()?.0))
}

fn allocation(tensor: &Tensor, inputs: &mut Inputs) -> Result<Option<Picture>, PictureError> {
    let Some((bits, start, size)) = buffer(tensor) else { return Ok(None) };
    let layout = as_stored(tensor);
    let map = inputs.map(&layout)?.of_elements(Some(bits));
    // A pointer's offset moves under its swizzle.
    let start = if layout == *tensor.layout() { inputs.value(&start)? } else { 0 };
    Ok(Some(views::allocation(&map, bits, start, inputs.value(size)?, &size.formula())))
}

fn section(parent: &Tensor, axis: usize, [start, count, step]: [Int; 3], inputs: &mut Inputs) -> Drawn {
    let bits = parent.element().map(|element| element.bits());
    let whole = inputs.map(parent.layout())?;
    let [start, count, step] = [inputs.value(&start)?, inputs.value(&count)?, inputs.value(&step)?];
    let view = parent.section(axis, &start.into(), &count.into(), &step.into())?;
    Ok(views::slice_along(&whole, &inputs.map(view.layout())?.of_elements(bits), axis, start, step))
}

/// Whether a tensor shows only some of the one that was first laid over its pointer.
fn is_part(tensor: &Tensor) -> bool {
    let root = tensor.root();
    let is_smaller = tensor.layout().rank() < root.layout().rank()
        || tensor.layout().size().at_most(&(root.layout().size() - 1)) == Some(true);
    let has_moved =
        tensor.pointer().zip(root.pointer()).is_some_and(|(own, first)| own.offset() != first.offset());
    tensor.pointer().is_some()
        && tensor.element() == root.element()
        && (tensor.sliced_from().is_some() || is_smaller || has_moved)
}

fn part(tensor: &Tensor, inputs: &mut Inputs) -> Result<Option<Picture>, PictureError> {
    if let Some(slice) = tensor.sliced_from() {
        let taken = [slice.start.clone(), slice.count.clone(), slice.step.clone()];
        return section(&slice.parent, slice.axis, taken, inputs).map(Some);
    }
    let root = tensor.root();
    let Some((own, first)) = tensor.pointer().zip(root.pointer()) else { return Ok(None) };
    inputs.sample_at_least(
        tensor.layout().shape().product_each().leaves().filter_map(Int::known).max().unwrap_or(1),
    );
    let (parent, view) = (inputs.map(root.layout())?, inputs.map(tensor.layout())?);
    let base = inputs.offset(&own.offset().0)? - inputs.value(&first.offset().0)?;
    Ok(Some(views::slice_at(
        &parent,
        &view.of_elements(tensor.element().map(|element| element.bits())),
        base,
    )))
}
